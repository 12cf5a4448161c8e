import itertools

import mahotas
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import spearmanr
from skimage.feature import graycomatrix

from mammoview.batch.rows import measure_record
from mammoview.exchange.lesion_table import read_lesion_table
from mammoview.features import fractal, paper, texture
from mammoview.features.catalogue import KEYS, VERSION, keys_of
from mammoview.features.measure import measure
from mammoview.features.specks import outline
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
    assert [measures[key] for key in ("fd_ruler_1d", "fd_ruler_2d", "fd_ruler_angle")] == pytest.approx(
        [1, 1, 1], abs=0.02
    )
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
    smooth, spiky = measure(star(80, 0.03, 3), SPACING), measure(star(80, 0.35, 11), SPACING)
    assert [key for key in SHAPES if spiky[key] < smooth[key] + 0.1] == []


@given(st.floats(0, 6.28), st.floats(0.5, 6), st.integers(0, 719), st.booleans())
def test_shape_does_not_depend_on_rotation_scale_start_or_direction(turn, scale, start, backwards):
    points = (
        star(150, 0.25, 7).points * (1.3, 1)
        + star(20, 0.5, 2).points[::-1]
        + circle(9).resampled(720)[np.arange(720) * 2 % 720]
    )
    moved = np.roll(points @ [[np.cos(turn), np.sin(turn)], [-np.sin(turn), np.cos(turn)]] * scale + 99, start, axis=0)
    before, after = measure(Contour(points), SPACING), measure(Contour(moved[::-1] if backwards else moved), SPACING)
    assert [after[key] for key in SHAPES] == pytest.approx([before[key] for key in SHAPES], abs=0.03)


def test_the_published_values_are_followed(data):
    published = {row["id"]: row for row in read_rows(data / "contours" / "published.csv")}
    ours = {row.id: measure_record(row).measures for row in read_lesion_table(data / "contours" / "lesions.csv")}
    for key in (key for key in SHAPES if key != "fd_ruler_angle"):
        assert (
            spearmanr([float(published[name][key]) for name in ours], [one[key] for one in ours.values()])[0] >= 0.85
        ), key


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
    assert (set(smooth.values), len(keys_of("paper"))) == (set(KEYS), 14)
    assert smooth["conspicuity"] > 2
    assert smooth["sharpness_fine"] > spiculated["sharpness_fine"]
    assert spiculated["spicule_count"] > smooth["spicule_count"] + 2


def test_features_change_only_with_their_version(phantom):
    """If this fails, raise catalogue.VERSION and put the new figures here, or stored libraries will not match
    queries.
    """
    vector = measure_on(phantom.image(), phantom.masses[1][0]).features
    assert (VERSION, len(vector), float(np.arcsinh(vector).sum())) == (2, 257, pytest.approx(93.9, abs=0.25))


def test_margin_features_hardly_depend_on_pixel_size(phantom):
    contour, image = phantom.masses[1][0], phantom.image()
    finer, scale = resampled(image, 0.07)
    one, other = (
        measure_on(image, contour).measures,
        measure_on(finer, Contour((contour.points + 0.5) * scale - 0.5)).measures,
    )
    assert np.median([abs(one[key] - other[key]) for key in keys_of("margin")]) < 0.02


@pytest.mark.parametrize(("angle", "distance"), list(itertools.product(texture.DIRECTIONS, (1, 16))))
def test_cooccurrence_agrees_with_mahotas(phantom, angle, distance):
    setting = texture.Cooccurrence(distance, angle, 64)
    grey = setting.quantised(texture.normalised(phantom.pixels[350:520, 100:290].astype("f4"))[0])
    ours = texture.texture_features(setting.matrix(grey))
    theirs = mahotas.features.haralick(grey, distance=distance, use_x_minus_y_variance=True)[
        {0: 0, 135: 1, 90: 2, 45: 3}[angle]
    ]
    order = {
        "ENER": 0,
        "COR": 2,
        "INVD": 4,
        "SMAV": 5,
        "SMVR": 6,
        "SMEN": 7,
        "ENTR": 8,
        "DFVR": 9,
        "DFEN": 10,
        "ICO1": 11,
        "ICO2": 12,
    }
    assert {key: ours[key] for key in order} == pytest.approx({key: theirs[index] for key, index in order.items()})
    assert ours["DFAV"] ** 2 + ours["DFVR"] == pytest.approx(theirs[1])


def test_the_matrix_agrees_with_scikit_image_and_a_plane_is_removed_exactly():
    grey = np.random.default_rng(0).integers(0, 256, (60, 70)).astype("u1")
    assert texture.Cooccurrence().matrix(grey) == pytest.approx(
        graycomatrix(grey, [16], [0], symmetric=True, normed=True)[..., 0, 0]
    )
    y, x = np.indices((90, 120), "f4")
    assert texture.background(0.3 * x - 0.2 * y) == pytest.approx(0.3 * x - 0.2 * y, abs=1e-3)


def test_a_calcification_is_outlined_at_three_sds():
    window = np.random.default_rng(0).normal(0, 0.1, (101, 101))
    window[49:52, 49:53] += 5
    window[10:13, 10:13] += 5
    assert np.argwhere(outline(window)).tolist() == [[y, x] for y in range(49, 52) for x in range(49, 53)]
