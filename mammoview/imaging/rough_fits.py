"""First guesses at how a film lies on a digital image."""

from collections.abc import Iterator
from dataclasses import dataclass

import cv2
import numpy as np

from mammoview.imaging import affine
from mammoview.imaging.mammogram import Mammogram
from mammoview.model.arrays import Array, Mask

_KEYPOINT_SIDE = 640
_FEWEST_KEYPOINTS = 6
_CLOSE_PIXELS = 2.5
_LOOSE_PIXELS = 25.0
_SWEEP_SIDE = 256
_SWEEP_DEGREES = np.arange(-15, 15.1, 1.5)


def rough_fits(film: Mammogram, ffdm: Mammogram, likely_negative: bool) -> Iterator[tuple[Array, bool]]:
    """Matrices from stored film pixels to stored FFDM pixels, each with whether the film is a negative."""
    yield from _by_keypoints(film, ffdm, likely_negative)
    yield _by_correlation(film, ffdm)


def detail_of(levels: Array) -> Array:
    values = levels.astype(np.float32)
    return cv2.GaussianBlur(values, (0, 0), 1.0) - cv2.blur(values, (13, 13))


def has_bright_air(image: Mammogram) -> bool:
    """Air is the flat part of a mammogram, and should be its dark part."""
    levels, _ = _thumbnail(image)
    roughness = cv2.blur(np.abs(detail_of(levels)), (15, 15))
    flat = roughness <= np.percentile(roughness, 15)
    rough = roughness >= np.percentile(roughness, 70)
    has_air = np.median(roughness[flat]) < 0.25 * np.median(roughness[rough])
    return bool(has_air and np.median(levels[flat]) > np.percentile(levels[rough], 75))


def _thumbnail(image: Mammogram) -> tuple[Array, Array]:
    """The image on square pixels, and the matrix from those to stored pixels."""
    extent = image.pyramid.size * image.spacing.xy
    step = extent.max() / _KEYPOINT_SIDE / image.spacing.xy
    grid = affine.shrinking(step)
    width, height = np.maximum(image.pyramid.size / step, 1).astype(int)
    return image.pyramid.sample(grid, width, height, extend=True), grid


def evened_detail(levels: Array, tissue: Mask | None = None) -> Array:
    """Detail of about unit size everywhere, so that tone curves do not matter and the skin line does not dominate."""
    detail = detail_of(levels)
    local = np.sqrt(cv2.blur(detail**2, (17, 17)).clip(0))
    usual = np.median(local[tissue]) if tissue is not None and tissue.any() else np.percentile(local, 80)
    return detail / (local + 0.4 * usual + 1e-6)


@dataclass(frozen=True, eq=False)
class _Keypoints:
    points: Array
    descriptors: Array | None

    @classmethod
    def of(cls, levels: Array, *, negative: bool = False) -> "_Keypoints":
        gain = -55 if negative else 55
        picture = np.clip(128 + gain * evened_detail(levels), 0, 255).astype(np.uint8)
        points, descriptors = cv2.SIFT_create(2000, contrastThreshold=0.02).detectAndCompute(picture, None)
        return cls(np.reshape([point.pt for point in points], (-1, 2)), descriptors)


def _mirror(width: int) -> Array:
    """The matrix that swaps left and right in a picture."""
    return affine.scaling(np.array([-1, 1]), (width - 1, 0))


def _by_keypoints(film: Mammogram, ffdm: Mammogram, likely_negative: bool) -> Iterator[tuple[Array, bool]]:
    """At any shift, rotation and scale."""
    film_levels, film_grid = _thumbnail(film)
    ffdm_levels, ffdm_grid = _thumbnail(ffdm)
    on_ffdm = _Keypoints.of(ffdm_levels)
    for negative in (likely_negative, not likely_negative):
        for mirrored in (False, True):
            levels = np.ascontiguousarray(film_levels[:, ::-1]) if mirrored else film_levels
            similarity = _similarity_between(_Keypoints.of(levels, negative=negative), on_ffdm)
            if similarity is not None:
                flip = _mirror(film_levels.shape[1]) if mirrored else np.eye(2, 3)
                yield affine.compose(ffdm_grid, similarity, flip, affine.invert(film_grid)), negative


def _similarity_between(source: _Keypoints, target: _Keypoints) -> Array | None:
    """None unless enough keypoints agree on one of a plausible scale."""
    if min(len(source.points), len(target.points)) < _FEWEST_KEYPOINTS:
        return None
    nearest_two = cv2.BFMatcher().knnMatch(source.descriptors, target.descriptors, 2)
    # Lowe's ratio test: a match counts only if it is clearly better than the next.
    matches = [best for best, second in nearest_two if best.distance < 0.85 * second.distance]
    if len(matches) < _FEWEST_KEYPOINTS:
        return None
    sources = source.points[[match.queryIdx for match in matches]]
    targets = target.points[[match.trainIdx for match in matches]]
    close, close_count = _consensus(sources, targets, _CLOSE_PIXELS)
    loose, loose_count = _consensus(sources, targets, _LOOSE_PIXELS)
    # Under another compression, a close fit holds for one part of the breast, and may be far out elsewhere.
    if loose_count >= max(2 * _FEWEST_KEYPOINTS, 1.5 * close_count):
        return loose
    return close if close_count >= _FEWEST_KEYPOINTS else None


def _consensus(sources: Array, targets: Array, within: float) -> tuple[Array | None, int]:
    """The similarity that most matches agree on, and how many places do."""
    matrix, inliers = cv2.estimateAffinePartial2D(sources, targets, ransacReprojThreshold=within, maxIters=5000)
    if matrix is None or not 0.1 < np.linalg.det(matrix[:, :2]) < 10:
        return None, 0
    return matrix, int(inliers.sum())


def _by_correlation(film: Mammogram, ffdm: Mammogram) -> tuple[Array, bool]:
    """At the stated scale and a small turn. A small or saturated breast has too few keypoints, but still correlates."""
    longest_mm = max(float((image.breast_box.size * image.spacing.xy).max()) for image in (film, ffdm))
    moving, film_grid = _centred_detail(film, longest_mm / _SWEEP_SIDE)
    fixed, ffdm_grid = _centred_detail(ffdm, longest_mm / _SWEEP_SIDE)
    padded_side = _SWEEP_SIDE * 3 // 2
    padded_shape = (padded_side, padded_side)
    fixed_spectrum = np.fft.rfft2(fixed, padded_shape)
    middle = (_SWEEP_SIDE / 2, _SWEEP_SIDE / 2)

    fits = []
    for flip in (np.eye(2, 3), _mirror(_SWEEP_SIDE)):
        for degrees in _SWEEP_DEGREES:
            matrix = affine.compose(cv2.getRotationMatrix2D(middle, degrees, 1), flip)
            turned = cv2.warpAffine(moving, matrix, moving.shape)
            cross_power = fixed_spectrum * np.fft.rfft2(turned, padded_shape).conj()
            # Halfway to phase correlation. A negative film gives a negative peak.
            correlation = np.fft.irfft2(cross_power / np.sqrt(np.abs(cross_power) + 1e-9), padded_shape)
            y, x = np.unravel_index(np.abs(correlation).argmax(), padded_shape)
            # The correlation wraps round: its second half holds the negative shifts.
            matrix[:, 2] += (np.array([x, y]) + padded_side // 2) % padded_side - padded_side // 2
            fits.append((float(correlation[y, x]), matrix))
    peak, best = max(fits, key=lambda fit: abs(fit[0]))
    return affine.compose(ffdm_grid, best, affine.invert(film_grid)), peak < 0


def _centred_detail(image: Mammogram, pixel_mm: float) -> tuple[Array, Array]:
    """A square of detail round the breast's middle, and the matrix from it to stored pixels."""
    step = pixel_mm / image.spacing.xy
    grid = affine.scaling(step, image.breast_box.centre - step * _SWEEP_SIDE / 2)
    levels = image.pyramid.sample(grid, _SWEEP_SIDE, _SWEEP_SIDE, extend=True)
    return evened_detail(levels).clip(-1, 1), grid
