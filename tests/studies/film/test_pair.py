"""Registering a film with its FFDM."""

from dataclasses import replace

import cv2
import numpy as np
import pytest

from mammoview.features.texture import Cooccurrence
from mammoview.imaging import affine
from mammoview.imaging.files import read_image
from mammoview.imaging.grey import Grey
from mammoview.imaging.registration import Fit, from_landmarks, register
from mammoview.model.contour import Box
from mammoview.model.spacing import Spacing
from mammoview.phantoms.film import FILM_PIXEL_MM, Film
from mammoview.studies.film.pair import Registered
from mammoview.studies.film.textures import Texture, spread_over
from tests import making

FFDM = making.phantom(4, pixel_mm=0.15).image()


def with_pixels(pixels, spacing):
    header = replace(FFDM.header, rows=len(pixels), columns=pixels.shape[1], spacing=spacing)
    return replace(FFDM, header=header, pixels=pixels, grey=Grey.plain(pixels))


def exposed(film, source=FFDM, *, negative=False, known=True):
    pixels, truth = film.expose(np.random.default_rng(0), source)
    spacing = Spacing(FILM_PIXEL_MM, FILM_PIXEL_MM) if known else Spacing.estimated(*pixels.shape)
    return with_pixels(4096 - pixels if negative else pixels, spacing), truth


def error_mm(matrix, truth, ffdm=FFDM):
    """How far from their true places the fit puts the corners of the breast."""
    corners = np.array([ffdm.breast_box.low, ffdm.breast_box.high])
    on_film = affine.apply(affine.invert(truth), corners)
    return np.abs(affine.apply(matrix, on_film) - corners).max() * ffdm.spacing.row_mm


@pytest.mark.parametrize(
    ("film", "how"),
    [
        (Film(10, (20, -20), gamma=1.5, grain=0.03), {}),
        (Film(-10, (-20, 12), 1.03, mirrored=True, gamma=0.6), {}),
        (Film(3, (5, 5), mirrored=True), {"negative": True, "known": False}),
        (Film(180), {}),
    ],
)
def test_a_simulated_film_is_registered_within_a_tenth_of_a_millimetre(film, how):
    image, truth = exposed(film, **how)
    pair = Registered.of(image, FFDM)
    assert pair.fit.matched
    assert pair.fit.mirrored == film.mirrored
    assert pair.fit.negative == how.get("negative", False)
    assert error_mm(pair.fit.matrix, truth) < 0.1
    assert pair.film.spacing.row_mm == pytest.approx(FILM_PIXEL_MM, rel=0.002)


@pytest.mark.parametrize(("mirrored", "negative"), [(False, False), (True, True)])
def test_a_film_with_no_matching_keypoints_is_still_registered(monkeypatch, mirrored, negative):
    monkeypatch.setattr("mammoview.imaging.rough_fits._by_keypoints", lambda *_: ())
    image, truth = exposed(Film(-8.2, (20, -15), 1.01, mirrored), negative=negative)
    fit = register(image, FFDM)
    assert fit.matched
    assert fit.negative == negative
    assert error_mm(fit.matrix, truth) < 0.1


def test_a_film_that_holds_only_a_narrow_strip_of_the_breast_is_registered():
    image, truth = exposed(Film(2))
    fit = register(with_pixels(image.pixels[:, :640].copy(), image.spacing), FFDM)
    assert fit.matched
    assert error_mm(fit.matrix, truth) < 0.1


def test_tones_are_matched_for_display_only():
    pair = Registered.of(exposed(Film(gamma=2.5))[0], FFDM)
    grid = affine.scaling(np.array([4, 4]), (60, 500))
    shown, target = (image.pyramid.sample(grid, 100, 100).astype(float) for image in (pair.overlaid, FFDM))
    assert np.abs(shown - target).mean() < 0.05 * target.mean()
    film, ffdm = pair.textures(None, pair.usual_region(), Cooccurrence())
    assert film.features["ENTR"] != pytest.approx(ffdm.features["ENTR"], abs=0.01)


@pytest.mark.parametrize("mirrored", [False, True])
def test_another_breast_of_the_same_shape_does_not_match(mirrored):
    fit = register(exposed(Film(mirrored=mirrored), making.phantom(6, pixel_mm=0.15).image())[0], FFDM)
    assert not fit.matched
    assert fit.quality.startswith("Not matching")
    assert fit.grid().shape == (0, 4)


def waves(points):
    """From a pixel of `rippled` to the FFDM's: up to 8 mm."""
    return points + 38 * np.sin(points[..., ::-1] / (130, 110))


def bump(points):
    """Most of the breast stays still."""
    return points + 25 * np.exp(-((points - (250, 700)) ** 2).sum(axis=-1, keepdims=True) / (2 * 70**2))


def rippled(truth):
    """Warped without the project's own simulator."""
    points = np.dstack(np.indices(FFDM.pixels.shape)[::-1])
    return with_pixels(cv2.remap(FFDM.pixels, truth(points).astype("f4"), None, cv2.INTER_CUBIC), FFDM.spacing)


def grid_errors_mm(fit, truth):
    on_film, on_ffdm = np.hsplit(fit.grid(), 2)
    return np.hypot(*(truth(on_film) - on_ffdm).T) * FFDM.spacing.row_mm


@pytest.mark.parametrize("truth", [waves, bump])
def test_another_compression_is_registered_with_a_warp(truth):
    pair = Registered.of(rippled(truth), FFDM)
    fit = pair.fit
    assert "with a warp" in fit.quality
    assert fit.trust.share > 0.85
    assert grid_errors_mm(fit, truth).mean() < 0.1
    on_film, on_ffdm = np.hsplit(fit.grid(), 2)
    assert fit.to_ffdm(on_film) == pytest.approx(on_ffdm, abs=0.01)
    view = affine.scaling(np.array([0.5, 0.5]), (200, 650))
    shown, target = (image.pyramid.sample(view, 300, 300).ravel() for image in (pair.overlaid, FFDM))
    assert np.corrcoef(shown, target)[0, 1] > 0.98


def test_what_only_one_image_shows_is_not_trusted_and_its_texture_is_not_compared():
    film = rippled(waves)
    film.pixels[600:800, 150:350] = film.pixels[600:800, 150:350][::-1, ::-1].copy()
    pair = Registered.of(with_pixels(film.pixels, film.spacing), FFDM)
    foreign = Box(165, 615, 335, 785)
    assert not pair.fit.trusts(waves(spread_over(foreign))).any()
    assert grid_errors_mm(pair.fit, waves).max() < 1
    assert pair.textures(foreign, None, Cooccurrence()) is None
    assert pair.fit.trusts(spread_over(pair.usual_region())).all()


def test_texture_is_the_films_own_and_not_that_of_a_resampled_film():
    """Interpolation would smooth the grain, and neighbouring pixels would then correlate."""
    image, _ = exposed(Film(7))
    grain = np.random.default_rng(0).normal(0, 400, image.pixels.shape)
    grainy = with_pixels(np.clip(image.pixels + grain + 2000, 1, None).astype("u2"), image.spacing)
    pair = Registered.of(grainy, FFDM, register(image, FFDM))
    box = pair.usual_region()
    neighbours = Cooccurrence(distance=1)
    carried, on_ffdm = pair.textures(None, box, neighbours)
    (centre,) = pair.fit.to_film(box.centre[None])
    upright = Texture.of(grainy.tissue, Box(*centre, *centre).grown(512), neighbours)
    assert carried.features["DFAV"] * carried.unit == pytest.approx(upright.features["DFAV"] * upright.unit, rel=0.01)
    assert carried.area_mm2 == pytest.approx(on_ffdm.area_mm2, rel=0.01)


@pytest.mark.parametrize("angle", [0, 45])
def test_a_film_that_was_scanned_sideways_has_the_same_texture(angle):
    sideways = with_pixels(FFDM.pixels.T.copy(), FFDM.spacing)
    pair = Registered.of(sideways, FFDM)
    setting = Cooccurrence(angle=angle)
    film, ffdm = pair.textures(None, pair.usual_region(), setting)
    assert film.features == pytest.approx(ffdm.features, rel=1e-3)
    assert ffdm.matrix == pytest.approx(setting.matrix(setting.quantised(ffdm.normalised.reshape(512, 512))))


def test_rough_landmarks_correct_a_wrong_fit_and_wrong_ones_are_not_called_aligned():
    film, truth = exposed(Film(7, mirrored=True))
    on_ffdm = np.array([(100, 400), (600, 700), (150, 1050)], float)
    on_film = affine.apply(affine.invert(truth), on_ffdm + [(4, -3), (-3, 2), (0, 4)])
    assert error_mm(from_landmarks(film, FFDM, on_film, on_ffdm, Fit(np.eye(2, 3))).matrix, truth) < 0.1
    assert not from_landmarks(film, FFDM, on_film[::-1], on_ffdm, Fit(np.eye(2, 3))).matched
    good = register(film, FFDM)
    assert from_landmarks(film, FFDM, on_film[::-1], on_ffdm, good) is good


def test_real_digital_mammograms_match_their_own_film_only(data):
    images = [read_image(path, 0, Spacing(0.07, 0.07)) for path in sorted((data / "inbreast").glob("2*"))[1:]]
    film, truth = exposed(Film(-8, (15, 10), gamma=1.3), images[0])
    assert error_mm(register(film, images[0]).matrix, truth, images[0]) < 0.1
    assert not register(film, images[1]).matched
