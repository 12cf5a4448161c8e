"""Spicules follow the pixels, can be changed by hand, and are no part of a mass's size."""

import cv2
import numpy as np
import pytest

from mammoview.detection import correction
from mammoview.detection.segment import segment
from mammoview.detection.spicules import with_spicules
from mammoview.features.measure import measure
from mammoview.imaging.polygons import area_of, contour_of, distance_to, hausdorff
from mammoview.model.contour import Contour
from mammoview.model.errors import MammoviewError
from mammoview.model.spacing import Spacing
from mammoview.phantoms.cases import Phantom
from mammoview.phantoms.noise import blurred, clouds
from tests import making
from tests.making import circle

SPACING = Spacing(0.1, 0.1)
MIDDLE = np.array([300.0, 300.0])
CORE = circle(100, MIDDLE)


def spoke(angle, reach):
    return MIDDLE + reach * np.array([np.cos(angle), np.sin(angle)])


def disc_with_lines(angles, strength):
    """A soft 20 mm disc in mottled tissue, with bright lines of 8 mm that leave it at those angles."""
    lines = np.zeros((600, 600), np.float32)
    for angle in angles:
        cv2.line(lines, spoke(angle, 90).astype(int), spoke(angle, 180).astype(int), strength, 5)
    disc = cv2.circle(np.zeros_like(lines), MIDDLE.astype(int), 100, 600, cv2.FILLED)
    mottle = clouds(np.random.default_rng(0), lines.shape, 40, 4, 0.8)
    pixels = 2000 + blurred(disc, 12) + blurred(lines, 2) + 30 * mottle
    return Phantom(pixels.astype(np.uint16), 0.1, "L", "CC", []).image().tissue


def spiky(core, angles, reach, half_width=0.12):
    area = area_of(core.points)
    for angle in angles:
        area |= area_of(np.array([spoke(angle - half_width, 95), spoke(angle, reach), spoke(angle + half_width, 95)]))
    return contour_of(area)


def test_spicules_grow_with_their_lines_and_only_on_them():
    angles = np.arange(14) * 2 * np.pi / 14
    traced = [with_spicules(disc_with_lines(angles, strength), CORE) for strength in range(0, 105, 5)]
    dimensions = [measure(contour, SPACING)["fd_ruler_1d"] for contour in traced]
    assert dimensions[0] < 1.03
    assert min(dimensions[10:]) > 1.1
    lengths = [hausdorff(contour, CORE) for contour in traced]
    assert np.diff(lengths).min() > -0.5
    assert np.diff(lengths).max() < 0.25 * lengths[-1]
    assert all(traced[-1].contains(spoke(angle, 120)) for angle in angles)
    assert not any(traced[-1].contains(spoke(angle + np.pi / 14, 108)) for angle in angles)


def test_a_vessel_that_passes_by_is_no_spicule():
    assert hausdorff(with_spicules(disc_with_lines([0.5, 0.5 + np.pi], 200), CORE), CORE) < 10


@pytest.mark.parametrize("seed", range(4))
def test_a_phantoms_spicules_are_found_and_its_smooth_mass_stays_smooth(seed):
    image = making.phantom(seed).image()
    (smooth, _), (spiculated, _) = making.phantom(seed).masses

    def dimension(contour):
        return measure(contour, image.spacing)["fd_ruler_1d"]

    assert dimension(segment(image.tissue, smooth.box.grown(8))) == pytest.approx(dimension(smooth), abs=0.06)
    assert dimension(segment(image.tissue, spiculated.box.grown(8))) > 1.2


@pytest.mark.parametrize("count", [1, 2, 7, 16])
def test_the_size_of_a_drawn_outline_leaves_out_its_spicules(count):
    measures = measure(spiky(CORE, np.arange(count) * 2 * np.pi / count, 170), SPACING)
    assert measures["diameter_mm"] == pytest.approx(20, rel=0.05)
    assert measures["perpendicular_mm"] == pytest.approx(20, rel=0.05)
    assert measures["area_mm2"] > np.pi * 100


@pytest.mark.parametrize("aspect", [1, 2, 3, 4])
def test_an_oval_is_all_core(aspect):
    measures = measure(Contour(circle(100).points * (aspect, 1)), SPACING)
    assert measures["diameter_mm"] == pytest.approx(20 * aspect, rel=0.01)


def test_a_long_arm_too_wide_for_a_spicule_is_measured():
    arm = area_of(np.array([(0, -30), (400, -30), (400, 30), (0, 30)]))
    assert measure(contour_of(area_of(circle(100).points) | arm), SPACING)["diameter_mm"] == pytest.approx(50, rel=0.01)


def test_taking_spicules_off_and_on_does_not_wear_the_mass_down(phantom):
    image = phantom.image()
    first = segment(image.tissue, tuple(phantom.masses[1][0].centroid))
    contour = first
    for _ in range(4):
        contour = correction.spicules_toggled(image.tissue, contour)
    before, after = (measure(one, image.spacing)["diameter_mm"] for one in (first, contour))
    assert after == pytest.approx(before, rel=0.025)


def test_two_lobes_on_a_narrow_neck_are_measured_whole():
    neck = area_of(np.array([(0, -10), (300, -10), (300, 10), (0, 10)]))
    both = contour_of(area_of(circle(100).points) | neck | area_of(circle(70, (300, 0)).points))
    assert measure(both, SPACING)["diameter_mm"] == pytest.approx(47, rel=0.01)


@pytest.mark.parametrize("reaches", [(80, 130, 160), (160, 130, 80), (115, 160), (100, 160)])
def test_a_spicule_is_added_from_either_end_and_removed_by_a_click(reaches):
    start = spiky(CORE, [3.0], 150)
    added = correction.with_spicule(start, np.array([spoke(1.0, reach) for reach in reaches]), SPACING)
    assert distance_to(added, spoke(1.0, 160)) < 1
    assert added.contains(spoke(1.0, 130))
    assert measure(added, SPACING)["diameter_mm"] == pytest.approx(measure(start, SPACING)["diameter_mm"], abs=0.2)
    removed = correction.without_spicule(added, spoke(1.02, 140), SPACING)
    assert hausdorff(removed, start) < 4


def test_a_stroke_or_click_that_means_no_spicule_says_so():
    with pytest.raises(MammoviewError, match="outwards"):
        correction.with_spicule(CORE, np.array([spoke(0, 10), spoke(0, 60)]), SPACING)
    with pytest.raises(MammoviewError, match="no spicule here"):
        correction.without_spicule(CORE, spoke(0, 101), SPACING)
    with pytest.raises(MammoviewError, match="shows none"):
        correction.spicules_toggled(disc_with_lines([], 0), CORE)
