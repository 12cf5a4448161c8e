"""Correcting a contour by hand."""

import itertools

import numpy as np
import pytest

from mammoview.detection import correction
from mammoview.detection.livewire import Livewire
from mammoview.imaging.polygons import distance_to, overlap, simple
from mammoview.model.contour import Contour
from mammoview.model.spacing import Spacing
from tests import making
from tests.making import circle

SPACING = Spacing(0.1, 0.1)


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
        assert dragged.points[0].tolist() == [120, 0]
        assert (dragged.points != circle(100).points).any(axis=1).sum() == moved
    ragged = making.star(100, 0.06, 40)
    smoothed = correction.smoother(ragged, SPACING)
    assert smoothed.area == pytest.approx(ragged.area)
    assert smoothed.perimeter < 0.7 * ragged.perimeter


def test_a_click_includes_what_is_outside_and_excludes_what_is_inside(phantom):
    truth = phantom.masses[0][0]
    tissue = phantom.image().tissue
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
