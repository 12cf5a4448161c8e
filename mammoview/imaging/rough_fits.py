"""First guesses at how a film lies on a digital image."""

from collections.abc import Iterator

import cv2
import numpy as np

from mammoview.imaging import affine
from mammoview.imaging.mammogram import Mammogram
from mammoview.model.arrays import Array

_KEYPOINT_SIDE = 640
_FEWEST_KEYPOINTS = 6
_SWEEP_SIDE = 256
_SWEEP_DEGREES = np.arange(-15, 15.1, 1.5)


def rough_fits(film: Mammogram, ffdm: Mammogram, likely_negative: bool) -> Iterator[tuple[Array, bool]]:
    """Matrices from stored film pixels to stored FFDM pixels, each with whether the film is a negative."""
    yield from _by_keypoints(film, ffdm, likely_negative)
    yield _by_correlation(film, ffdm)


def detail_of(levels: Array) -> Array:
    values = levels.astype(np.float32)
    return cv2.GaussianBlur(values, (0, 0), 1.0) - cv2.blur(values, (13, 13))


def looks_negative(image: Mammogram) -> bool:
    """Air is the flat part of a mammogram, and should be its dark part."""
    levels = _small(image)[0]
    roughness = cv2.blur(np.abs(detail_of(levels)), (15, 15))
    flat, rough = (roughness <= np.percentile(roughness, 15)), (roughness >= np.percentile(roughness, 70))
    air = np.median(roughness[flat]) < 0.25 * np.median(roughness[rough])
    return bool(air and np.median(levels[flat]) > np.percentile(levels[rough], 75))


def _small(image: Mammogram) -> tuple[Array, Array]:
    """The image on square pixels, and the matrix from those to stored pixels."""
    extent = image.pyramid.size * image.spacing.xy
    step = extent.max() / _KEYPOINT_SIDE / image.spacing.xy
    grid, (width, height) = affine.scaling(step, step / 2 - 0.5), np.maximum(image.pyramid.size / step, 1).astype(int)
    return image.pyramid.sample(grid, width, height, extend=True), grid


def _evened(levels: Array) -> Array:
    """Detail of about unit size everywhere, so that tone curves do not matter and the skin line does not dominate."""
    detail = detail_of(levels)
    local = np.sqrt(cv2.blur(detail**2, (17, 17)).clip(0))
    return detail / (local + 0.4 * np.percentile(local, 80) + 1e-6)


def _keypoints(levels: Array, sign: int) -> tuple[Array, Array | None]:
    even = np.clip(128 + sign * 55 * _evened(levels), 0, 255).astype(np.uint8)
    points, descriptors = cv2.SIFT_create(2000, contrastThreshold=0.02).detectAndCompute(even, None)
    return np.reshape([point.pt for point in points], (-1, 2)), descriptors


def _by_keypoints(film: Mammogram, ffdm: Mammogram, likely_negative: bool) -> Iterator[tuple[Array, bool]]:
    """At any shift, rotation and scale."""
    (film_small, film_grid), (ffdm_small, ffdm_grid) = _small(film), _small(ffdm)
    targets, wanted = _keypoints(ffdm_small, 1)
    for negative in (likely_negative, not likely_negative):
        for mirrored in (False, True):
            sources, offered = _keypoints(
                np.ascontiguousarray(film_small[:, ::-1]) if mirrored else film_small, -1 if negative else 1
            )
            if min(len(sources), len(targets)) < _FEWEST_KEYPOINTS:
                continue
            matches = [
                one for one, two in cv2.BFMatcher().knnMatch(offered, wanted, 2) if one.distance < 0.85 * two.distance
            ]
            if len(matches) < _FEWEST_KEYPOINTS:
                continue
            pairs = sources[[one.queryIdx for one in matches]], targets[[one.trainIdx for one in matches]]
            rough, inliers = cv2.estimateAffinePartial2D(*pairs, ransacReprojThreshold=2.5, maxIters=5000)
            if rough is not None and inliers.sum() >= _FEWEST_KEYPOINTS and 0.1 < np.linalg.det(rough[:, :2]) < 10:
                flip = affine.scaling(np.array([-1, 1]), (film_small.shape[1] - 1, 0)) if mirrored else np.eye(2, 3)
                yield (
                    affine.compose(ffdm_grid, affine.compose(rough, affine.compose(flip, affine.invert(film_grid)))),
                    negative,
                )


def _by_correlation(film: Mammogram, ffdm: Mammogram) -> tuple[Array, bool]:
    """At the stated scale and a small turn. A small or saturated breast has too few keypoints, but still correlates."""
    pixel_mm = max(float((image.breast_box.size * image.spacing.xy).max()) for image in (film, ffdm)) / _SWEEP_SIDE
    views = []
    for image in (film, ffdm):
        step = pixel_mm / image.spacing.xy
        grid = affine.scaling(step, image.breast_box.centre - step * _SWEEP_SIDE / 2)
        views.append((_evened(image.pyramid.sample(grid, _SWEEP_SIDE, _SWEEP_SIDE, extend=True)).clip(-1, 1), grid))
    (moving, film_grid), (fixed, ffdm_grid) = views
    size = (_SWEEP_SIDE * 3 // 2,) * 2
    wanted, fits = np.fft.rfft2(fixed, size), []
    for flip in (np.eye(2, 3), affine.scaling(np.array([-1, 1]), (_SWEEP_SIDE - 1, 0))):
        for degrees in _SWEEP_DEGREES:
            turn = affine.compose(cv2.getRotationMatrix2D((_SWEEP_SIDE / 2,) * 2, degrees, 1), flip)
            cross = wanted * np.fft.rfft2(cv2.warpAffine(moving, turn, moving.shape), size).conj()
            likeness = np.fft.irfft2(cross / np.sqrt(np.abs(cross) + 1e-9), size)
            y, x = np.unravel_index(np.abs(likeness).argmax(), size)
            turn[:, 2] += (np.array([x, y]) + size[0] // 2) % size[0] - size[0] // 2
            fits.append((float(likeness[y, x]), turn))
    peak, best = max(fits, key=lambda fit: abs(fit[0]))
    return affine.compose(ffdm_grid, affine.compose(best, affine.invert(film_grid))), peak < 0
