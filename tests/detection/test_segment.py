"""Contours from a click or a box."""

import itertools
from dataclasses import replace

import numpy as np
import pytest

from mammoview.batch.rows import contour_of, image_of
from mammoview.detection.segment import candidates, segment
from mammoview.exchange.lesion_table import read_lesion_table
from mammoview.imaging.polygons import overlap
from mammoview.model.contour import Box, Contour
from mammoview.model.errors import MammoviewError
from mammoview.phantoms.cases import Phantom
from mammoview.phantoms.mass import make_mass
from mammoview.phantoms.variation import resampled
from tests import making


@pytest.mark.parametrize(("method", "least"), [("network", 0.8), ("paper", 0.7)])
def test_clicks_and_boxes_find_the_masses(phantom, method, least):
    for truth, _ in phantom.masses:
        for prompt in (tuple(truth.centroid + 4), truth.box.grown(8)):
            assert overlap(segment(phantom.image().tissue, prompt, method), truth) > least


@pytest.mark.parametrize(
    ("diameter_mm", "pixel_mm", "x_mm"), [(5, 0.05, 25), (15, 0.3, 25), (20, 0.1, 4), (70, 0.2, 42)]
)
def test_masses_of_any_size_on_any_pixels_and_at_the_edge(diameter_mm, pixel_mm, x_mm):
    image, _ = resampled(making.phantom(5).image(), pixel_mm)
    values = image.pixels.astype("f4")
    mass = make_mass(np.random.default_rng(3), diameter_mm / pixel_mm, "circumscribed")
    y_mm = 140 if diameter_mm < 50 else 110
    whole = mass.insert(values, round(x_mm / pixel_mm), round(y_mm / pixel_mm), contrast=1200, displaces=0.7)
    truth = Contour(np.maximum(whole.points, -0.5))
    tissue = Phantom(values.astype("u2"), pixel_mm, "L", "CC", []).image().tissue
    assert overlap(segment(tissue, truth.box.grown(0.15 * truth.box.size)), truth) > 0.85
    assert overlap(segment(tissue, tuple(truth.centroid)), truth) > 0.8


def test_other_candidates_differ_in_size_and_hold_the_click(phantom):
    click = tuple(phantom.masses[0][0].centroid)
    found = list(candidates(phantom.image().tissue, click))
    assert len(found) >= 3
    assert all(contour.contains(click) for contour in found)
    assert max(overlap(*pair) for pair in itertools.combinations(found, 2)) < 0.93


@pytest.mark.parametrize(
    ("prompt", "word"),
    [((630.0, 10.0), "air"), ((-9.0, 5.0), "outside the image"), (Box(100, 400, 101, 460), "too small")],
)
def test_a_prompt_on_nothing_says_so(phantom, prompt, word):
    with pytest.raises(MammoviewError, match=word):
        segment(phantom.image().tissue, prompt)


def test_real_film_masses_are_outlined(data):
    records = list(read_lesion_table(data / "mias" / "lesions.csv"))
    dice = {"box": [], "click": []}
    for record, prompt in itertools.product(records, dice):
        image = image_of(record)
        dice[prompt].append(overlap(contour_of(record, image, prompt), contour_of(record, image, "mask")))
    assert np.mean(dice["box"]) > 0.865
    assert np.mean(dice["click"]) > 0.78


def test_a_blank_band_behind_the_chest_wall_is_no_margin(phantom):
    truth = phantom.masses[0][0]
    wall = int(truth.box.x0) - 12
    cut = phantom.pixels[:, wall:]
    padded = replace(phantom, pixels=np.pad(cut, ((0, 0), (200, 0)), constant_values=1)).image()
    plain = replace(phantom, pixels=np.ascontiguousarray(cut)).image()
    click = truth.centroid - (wall, 0)
    assert padded.tissue.exposed.x0 == pytest.approx(202, abs=6)
    assert plain.tissue.exposed == plain.tissue.bounds
    found = segment(padded.tissue, tuple(click + (200, 0)))
    assert overlap(Contour(found.points - (200, 0)), segment(plain.tissue, tuple(click))) > 0.93
