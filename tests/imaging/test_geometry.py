"""Masks, areas and affine fits."""

import numpy as np
import pytest
from hypothesis import given
from skimage.draw import polygon2mask

from mammoview.imaging import affine
from mammoview.imaging.masks import fill, trace
from mammoview.imaging.polygons import clipped, hausdorff, overlap, simple
from mammoview.model.contour import Box, Contour
from mammoview.model.errors import MammoviewError
from tests.making import circle, stars


@given(stars())
def test_filling_agrees_with_scikit_image_also_at_the_edge(contour):
    contour = Contour(contour.points + 0.01234)
    assert np.array_equal(fill(contour, (80, 90)), polygon2mask((80, 90), contour.points[:, ::-1]))


@given(stars())
def test_a_mask_survives_tracing_and_filling(contour):
    mask = fill(Contour(contour.points + 40), (160, 160))
    assert np.array_equal(fill(trace(mask), mask.shape), mask)


def test_a_figure_of_eight_becomes_its_larger_loop():
    assert simple(Contour([(0, 0), (30, 30), (30, -10), (0, 10)])).area == pytest.approx(480)


def test_overlap_distance_and_clipping_have_known_values():
    assert overlap(circle(10), circle(20)) == pytest.approx(0.4, abs=1e-3)
    assert hausdorff(circle(10), circle(10, (3, 0))) == pytest.approx(3, abs=0.01)
    assert clipped(circle(10), Box(0, -50, 50, 50)).area == pytest.approx(np.pi * 50, rel=1e-3)


@pytest.mark.parametrize("mirrored", [False, True])
def test_a_similarity_is_recovered(mirrored):
    flip = -1 if mirrored else 1
    truth = np.array([[1.2 * flip, -0.5, 7], [0.5 * flip, 1.2, -3]])
    points = np.random.default_rng(0).random((5, 2))
    assert affine.fit_similarity(points, affine.apply(truth, points), mirrored=mirrored) == pytest.approx(truth)


def test_points_that_all_coincide_have_no_similarity():
    with pytest.raises(MammoviewError, match="no shift, rotation and scale"):
        affine.fit_similarity(np.ones((3, 2)), np.eye(3, 2))
