"""Registering a film with its FFDM."""

from dataclasses import replace

import cv2
import numpy as np
import pytest

from mammoview.imaging import affine
from mammoview.imaging.files import read_image
from mammoview.imaging.grey import Grey
from mammoview.imaging.registration import Fit, from_landmarks, register
from mammoview.model.spacing import Spacing
from mammoview.phantoms.film import FILM_PIXEL_MM, Film
from mammoview.studies.film.pair import Registered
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
    box = pair.usual_region()
    shown, target = (image.pyramid.sample(grid, 100, 100).astype(float) for image in (pair.overlaid, FFDM))
    assert np.abs(shown - target).mean() < 0.05 * target.mean()
    film, ffdm = (tissue.region(box, 0.6).values for tissue in pair.tissues)
    assert np.abs(film - ffdm).mean() > 0.04


def test_another_breast_and_another_compression_do_not_match():
    y, x = np.indices(FFDM.pixels.shape, "f4")
    squeezed = cv2.remap(FFDM.pixels, x + 14 * np.sin(y / 130), y + 14 * np.sin(x / 110), cv2.INTER_LINEAR)
    for other in (making.phantom(6, pixel_mm=0.15).image(), with_pixels(squeezed, FFDM.spacing)):
        fit = register(exposed(Film(), other)[0], FFDM)
        assert not fit.matched
        assert fit.quality.startswith("Not matching")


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
