"""Fusing contours and the distances between them, against SimpleITK and geometry."""

import numpy as np
import pytest
import SimpleITK as sitk

from mammoview.imaging.fusion import hausdorff_95, majority_contour, staple, staple_contour
from mammoview.imaging.masks import fill
from mammoview.imaging.polygons import hausdorff, overlap
from mammoview.model.contour import Contour
from mammoview.model.errors import MammoviewError
from tests.making import circle, star

CONTOURS = [circle(40, (80, 80)), star(38, 0.2, 5, (84, 78)), star(46, 0.1, 3, (76, 85)), circle(25, (95, 70))]


def itk_image(mask):
    return sitk.GetImageFromArray(mask.astype("u1"))


@pytest.mark.parametrize("readers", [2, 3, 4])
def test_staple_is_simpleitks(readers):
    masks = np.array([fill(contour, (160, 160)) for contour in CONTOURS[:readers]])
    expected = sitk.GetArrayFromImage(sitk.STAPLE([itk_image(mask) for mask in masks], 1.0))
    assert np.abs(staple(masks) - expected).max() < 1e-3
    assert ((staple(masks) > 0.5) == (expected > 0.5)).all()


def test_staple_heeds_a_stray_reader_less():
    assert overlap(staple_contour([circle(40), circle(40.5), circle(20, (25, 0))]), circle(40)) > 0.98


def test_the_hausdorff_distance_is_simpleitks():
    first, second = CONTOURS[0], CONTOURS[2]
    distance = sitk.HausdorffDistanceImageFilter()
    distance.Execute(*(itk_image(fill(contour, (160, 160))) for contour in (first, second)))
    assert hausdorff(first, second) == pytest.approx(distance.GetHausdorffDistance(), abs=0.7)


def test_the_95th_percentile_passes_over_one_spicule():
    points = circle(103).points.copy()
    points[0] *= 1.1
    assert hausdorff(circle(100), Contour(points)) == pytest.approx(13.3, abs=0.1)
    assert hausdorff_95(circle(100), Contour(points)) == pytest.approx(3, abs=0.05)


@pytest.mark.parametrize(("radii", "expected"), [((10, 14), 12), ((10, 11, 20), 11), ((10, 12, 16, 30), 14)])
def test_the_majority_is_the_middle_contour_or_runs_midway(radii, expected):
    fused = majority_contour([circle(radius, (50, 60)) for radius in radii])
    assert hausdorff(fused, circle(expected, (50, 60))) < 0.25


@pytest.mark.parametrize("fuse", [majority_contour, staple_contour])
def test_contours_that_do_not_meet_are_not_fused(fuse):
    with pytest.raises(MammoviewError, match="no part"):
        fuse([circle(5), circle(5, (30, 0))])
