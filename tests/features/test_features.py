"""A mass's size, shape, fractal dimensions and margin."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import spearmanr

from mammoview.batch.rows import measure_record
from mammoview.exchange.lesion_table import read_lesion_table
from mammoview.features import fractal, paper
from mammoview.features.catalogue import KEYS, VERSION, keys_of
from mammoview.features.measure import measure
from mammoview.imaging.masks import fill, trace
from mammoview.model.contour import Contour
from mammoview.model.spacing import Spacing
from mammoview.phantoms.variation import resampled
from mammoview.retrieval.measured import measure_on
from tests.making import circle, read_rows, star

SPACING = Spacing(0.1, 0.1)
SHAPES = [key for key in keys_of("shape", "fractal") if key != "fd_grey"]


def grown(generator, depth):
    line = np.array([0, 1], complex)
    for _ in range(depth):
        line = np.append((line[:-1, None] + np.diff(line)[:, None] * generator).ravel(), 1)
    return np.column_stack([line.real, line.imag])


def test_curves_of_known_dimension():
    koch = grown(np.array([0, 1, 1.5 + 0.866j, 2]) / 3, 5)
    sausage = grown(np.array([0, 1, 1 + 1j, 2 + 1j, 2, 2 - 1j, 3 - 1j, 3]) / 4, 3)
    assert fractal.box_fit(koch).dimension == pytest.approx(1.30, abs=0.05)
    assert fractal.ruler_fit(koch, periodic=False).dimension == pytest.approx(1.15, abs=0.1)
    assert fractal.ruler_fit(sausage, periodic=False).dimension == pytest.approx(1.47, abs=0.12)
    assert fractal.ruler_fit(np.array([[0, 0], [0.6, 0.8]]), periodic=False).dimension == pytest.approx(1, abs=1e-3)


@pytest.mark.parametrize("radius", [9, 25, 150])
def test_a_pixelated_circle_reads_as_a_circle(radius):
    measures = measure(trace(fill(circle(radius, (160.3, 160.6)), (320, 320))), SPACING)
    assert measures["compactness"] < 0.04
    assert measures["fractional_concavity"] < 0.05
    for key in ("fd_ruler_1d", "fd_ruler_2d", "fd_ruler_angle"):
        assert measures[key] == pytest.approx(1, abs=0.02), key
    assert max(measures["fd_box_1d"], measures["fd_box_2d"]) < 1.15


def test_an_ellipse_on_oblong_pixels_measures_right():
    measures = measure(circle(50).scaled(np.array([2, 0.5])), Spacing(row_mm=0.2, column_mm=0.1))
    sizes = [measures[key] for key in keys_of("size")]
    assert sizes == pytest.approx([np.pi * 50, 20, 10], rel=0.002)
    assert measures["compactness"] == pytest.approx(0.159, abs=0.003)


def test_without_a_spacing_there_are_no_millimetres():
    values = measure(circle(50), Spacing.estimated(1000, 1000)).values
    assert not set(keys_of("size")) & set(values)
    assert values["diameter_px"] == pytest.approx(100)


def test_every_shape_measure_rises_with_spiculation():
    smooth = measure(star(80, 0.03, 3), SPACING)
    spiky = measure(star(80, 0.35, 11), SPACING)
    assert [key for key in SHAPES if spiky[key] < smooth[key] + 0.1] == []


@given(st.floats(0, 6.28), st.floats(0.5, 6), st.integers(0, 719), st.booleans())
def test_shape_does_not_depend_on_rotation_scale_start_or_direction(turn, scale, start, backwards):
    points = (
        star(150, 0.25, 7).points * (1.3, 1)
        + star(20, 0.5, 2).points[::-1]
        + circle(9).resampled(720)[np.arange(720) * 2 % 720]
    )
    rotation = [[np.cos(turn), np.sin(turn)], [-np.sin(turn), np.cos(turn)]]
    moved = np.roll(points @ rotation * scale + 99, start, axis=0)
    before = measure(Contour(points), SPACING)
    after = measure(Contour(moved[::-1] if backwards else moved), SPACING)
    assert [after[key] for key in SHAPES] == pytest.approx([before[key] for key in SHAPES], abs=0.03)


def test_the_published_values_are_followed(data):
    published = {row["id"]: row for row in read_rows(data / "contours" / "published.csv")}
    ours = {row.id: measure_record(row).measures for row in read_lesion_table(data / "contours" / "lesions.csv")}
    for key in (key for key in SHAPES if key != "fd_ruler_angle"):
        theirs = [float(published[name][key]) for name in ours]
        assert spearmanr(theirs, [measures[key] for measures in ours.values()]).statistic >= 0.85, key


def test_grey_dimension_runs_from_a_plane_to_white_noise():
    everywhere = np.ones((64, 64), bool)
    assert fractal.grey_dimension(np.indices((64, 64)).sum(axis=0) / 9, everywhere) == pytest.approx(2, abs=0.01)
    assert fractal.grey_dimension(np.random.default_rng(0).random((64, 64)), everywhere) == pytest.approx(3, abs=0.03)


def test_fluctuation_is_the_largest_difference_in_the_window():
    values = np.random.default_rng(0).random((9, 9)).astype("f4")
    assert paper.fluctuation(values)[4, 4] == np.abs(values[2:7, 2:7] - values[4, 4]).max()


def test_the_catalogue_is_complete_and_the_margin_is_read_from_the_image(phantom):
    image = phantom.image()
    smooth, spiculated = (measure_on(image, contour).measures for contour, _ in phantom.masses)
    assert set(smooth.values) == set(KEYS)
    assert len(keys_of("paper")) == 14
    assert smooth["conspicuity"] > 2
    assert smooth["sharpness_fine"] > spiculated["sharpness_fine"]
    assert spiculated["spicule_count"] > smooth["spicule_count"] + 2


def test_features_change_only_with_their_version(phantom):
    """If this fails, raise catalogue.VERSION and put the new figures here, or stored libraries will not match
    queries.
    """
    vector = measure_on(phantom.image(), phantom.masses[1][0]).features
    assert VERSION == 2
    assert len(vector) == 257
    assert float(np.arcsinh(vector).sum()) == pytest.approx(93.9, abs=0.25)


def test_margin_features_hardly_depend_on_pixel_size(phantom):
    contour = phantom.masses[1][0]
    image = phantom.image()
    finer, scale = resampled(image, 0.07)
    one = measure_on(image, contour).measures
    other = measure_on(finer, Contour((contour.points + 0.5) * scale - 0.5)).measures
    assert np.median([abs(one[key] - other[key]) for key in keys_of("margin")]) < 0.02
