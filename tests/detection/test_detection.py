import itertools
from dataclasses import replace

import numpy as np
import pytest

from mammoview.batch.rows import contour_of, image_of
from mammoview.detection import calcifications, correction
from mammoview.detection.livewire import Livewire
from mammoview.detection.masses import find_masses, suggestions
from mammoview.detection.segment import candidates, segment
from mammoview.exchange.datasets import inbreast
from mammoview.exchange.lesion_table import read_lesion_table
from mammoview.imaging.files import read_image
from mammoview.imaging.polygons import distance_to, overlap, simple
from mammoview.model.contour import Box, Contour
from mammoview.model.errors import MammoviewError
from mammoview.model.marks import Marks
from mammoview.model.spacing import Spacing
from mammoview.phantoms.cases import Phantom
from mammoview.phantoms.mass import make_mass
from mammoview.phantoms.specks import with_specks
from mammoview.phantoms.variation import resampled
from mammoview.stats import froc
from tests import making
from tests.making import circle

SPACING = Spacing(0.1, 0.1)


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
    whole = mass.insert(
        values, round(x_mm / pixel_mm), round(140 / pixel_mm) if diameter_mm < 50 else round(110 / pixel_mm), 1200, 0.7
    )
    truth, tissue = (
        Contour(np.maximum(whole.points, -0.5)),
        Phantom(values.astype("u2"), pixel_mm, "L", "CC", []).image().tissue,
    )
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
    records, dice = list(read_lesion_table(data / "mias" / "lesions.csv")), {"box": [], "click": []}
    for record, prompt in itertools.product(records, dice):
        dice[prompt].append(overlap(*(contour_of(record, image_of(record), source) for source in (prompt, "mask"))))
    assert np.mean(dice["box"]) > 0.865
    assert np.mean(dice["click"]) > 0.78


def test_the_brush_adds_and_takes_a_known_area():
    half_disc = np.pi * 10**2 / 2
    for add, sign in ((True, 1), (False, -1)):
        brushed = correction.brushed(circle(300, count=2000), np.array([[300.0, 0]]), 1.0, SPACING, add=add)
        assert brushed.area - circle(300, count=2000).area == pytest.approx(sign * half_disc, rel=0.03)


@pytest.mark.parametrize("backwards", [False, True])
def test_redrawing_replaces_the_shorter_stretch(backwards):
    chord = np.array([(80, -60), (80, 0), (80, 60)], float)
    redrawn = correction.redrawn(circle(100), chord[::-1] if backwards else chord, SPACING)
    assert redrawn.area == pytest.approx(np.pi * 1e4 - (1e4 * np.arccos(0.8) - 80 * 60), rel=0.005)


def test_dragging_moves_one_vertex_or_a_neighbourhood_and_smoothing_keeps_the_area():
    for reach_mm, moved in ((0, 1), (1.0, 11)):
        dragged = correction.dragged(circle(100), 0, np.array([120.0, 0]), reach_mm, SPACING)
        assert (dragged.points[0].tolist(), (dragged.points != circle(100).points).any(axis=1).sum()) == (
            [120, 0],
            moved,
        )
    ragged = making.star(100, 0.06, 40)
    smoothed = correction.smoother(ragged, SPACING)
    assert (smoothed.area, smoothed.perimeter < 0.7 * ragged.perimeter) == (pytest.approx(ragged.area), True)


def test_a_click_includes_what_is_outside_and_excludes_what_is_inside(phantom):
    truth, tissue = phantom.masses[0][0], phantom.image().tissue
    for scale, angle in itertools.product((0.75, 1.35), range(0, 360, 60)):
        wrong = Contour(truth.centroid + (truth.points - truth.centroid) * scale)
        point = truth.centroid + (truth.points[angle] - truth.centroid) * (0.93 if scale < 1 else 1.1)
        fixed = correction.toggled(tissue, wrong, point)
        assert fixed.contains(point) != wrong.contains(point)
        assert overlap(fixed, truth) > overlap(wrong, truth)
        assert simple(fixed) == fixed


def test_the_livewire_follows_the_edge_and_not_the_chord(phantom):
    truth = phantom.masses[0][0]
    path = Livewire(phantom.image().tissue, truth.points[0]).path_to(truth.points[120])
    assert len(path) > 20
    assert max(distance_to(truth, point) for point in path) * 0.25 < 0.7


def test_the_mass_finder_ranks_masses_first_and_avoids_known_ones(phantom):
    tissue = phantom.image().tissue
    masses = [contour for contour, _ in phantom.masses]
    marks = find_masses(tissue, 4)
    assert all(any(overlap(mass, mark.contour) > 0.7 for mark in marks[:2]) for mass in masses)
    assert [mark.mass_likeness for mark in marks] == sorted((mark.mass_likeness for mark in marks), reverse=True)
    assert suggestions(tissue)[:2] == marks[:2]
    assert all(mark.mass_likeness >= 0.5 for mark in suggestions(tissue))
    others = find_masses(tissue, 5, [mass.box for mass in masses])
    assert len(others) == 5
    assert not any(mass.contains(mark.click) for mass in masses for mark in others)


def test_inserted_specks_are_found_and_their_cluster_too():
    image, specks = with_specks(np.random.default_rng(0), making.phantom(4, pixel_mm=0.1).image())
    found = {name: calcifications.find_calcifications(image.tissue, name) for name in calcifications.DETECTORS}
    rates = {
        name: froc.sensitivity([froc.Scored.of(one.points / 10, one.scores, specks[:, :2] / 10)], 20)
        for name, one in found.items()
    }
    assert rates["default"] >= max(rates["paper"], 0.7)
    assert rates["paper"] > 0.4
    shown = calcifications.marked(found["default"], calcifications.LIKELY, Marks(""), image.spacing)
    assert any(
        Contour(ring).contains(specks[:12, :2].mean(axis=0))
        for ring, _ in calcifications.clusters(shown, image.spacing)
    )


def test_real_calcifications_are_found(data):
    scored = []
    for path in (data / "inbreast").glob("2*"):
        rois = [
            roi
            for roi in inbreast.read_rois(data / "inbreast" / "AllXML" / f"{path.name[:8]}.xml")
            if roi.name == "calcification"
        ]
        found = calcifications.find_calcifications(read_image(path, 0, inbreast.SPACING).tissue)
        scored.append(
            froc.Scored.of(
                found.points * 0.07, found.scores, np.reshape([roi.points.mean(axis=0) for roi in rois], (-1, 2)) * 0.07
            )
        )
    assert froc.sensitivity(scored, 20) >= 0.75


def test_a_readers_marks_outlast_the_threshold():
    found = calcifications.Calcifications(np.array([[10.0, 10], [90, 90]]), np.array([0.9, 0.3]))
    marks = calcifications.toggled(Marks(""), found.points[:1], np.array([11.0, 10]), 0.5, SPACING)
    marks = calcifications.toggled(marks, found.points[:0], np.array([50.0, 50]), 0.5, SPACING)
    assert calcifications.marked(found, 0.5, marks, SPACING).tolist() == [[50, 50]]
    assert calcifications.marked(found, 0.1, marks, SPACING).tolist() == [[90, 90], [50, 50]]


def test_a_blank_band_behind_the_chest_wall_is_no_margin(phantom):
    truth = phantom.masses[0][0]
    wall = int(truth.box.x0) - 12
    cut = phantom.pixels[:, wall:]
    padded = replace(phantom, pixels=np.pad(cut, ((0, 0), (200, 0)), constant_values=1)).image()
    plain, click = replace(phantom, pixels=np.ascontiguousarray(cut)).image(), truth.centroid - (wall, 0)
    assert (padded.tissue.exposed.x0, plain.tissue.exposed) == (pytest.approx(202, abs=6), plain.tissue.bounds)
    found = segment(padded.tissue, tuple(click + (200, 0)))
    assert overlap(Contour(found.points - (200, 0)), segment(plain.tissue, tuple(click))) > 0.93
