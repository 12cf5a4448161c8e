"""Fitting a film to a digital image of the same compression.

From a rough fit, patches across the breast are matched to a fraction of a pixel. They both refine the fit and judge
it: it only counts if most of them agree with it.
"""

from collections.abc import Callable
from dataclasses import dataclass

import cv2
import numpy as np

from mammoview.imaging import affine
from mammoview.imaging.mammogram import Mammogram
from mammoview.imaging.rough_fits import detail_of
from mammoview.model.arrays import Array

_PASSES = ((0.4, 8), (0.15, 5))
"""The pixel size in mm, and how many pixels a patch may move."""
_PATCH_SIDE = 48
_MOST_PATCHES = 140
_LEAST_CORRELATION = 0.3
_AGREES_MM = 0.25
_FEWEST_PATCHES = 8
_LEAST_SHARE = 0.6


@dataclass(frozen=True, eq=False)
class RigidFit:
    matrix: Array
    """From stored film pixels to stored FFDM pixels."""
    agreeing: int = 0
    patches: int = 0
    residual_mm: float = np.nan

    @property
    def holds(self) -> bool:
        return self.agreeing >= max(_FEWEST_PATCHES, _LEAST_SHARE * self.patches)


@dataclass(frozen=True, eq=False)
class _Matches:
    """The patches that were found on both images. Positions are stored FFDM pixels."""

    on_ffdm: Array
    on_film: Array
    """Where the fit so far puts the film's copy of each."""
    tried: int


def refine(film: Mammogram, ffdm: Mammogram, matrix: Array, negative: bool) -> RigidFit:
    fit = RigidFit(matrix)
    to_mm = ffdm.spacing.xy
    for pixel_mm, reach in _PASSES:
        pixel_mm = max(pixel_mm, float(to_mm.max()))
        matches = _patch_matches(film, ffdm, matrix, negative, pixel_mm, reach)
        if matches.tried < 3 * _FEWEST_PATCHES and pixel_mm / 2 >= to_mm.max():
            # Little overlap: smaller patches fit into it.
            matches = _patch_matches(film, ffdm, matrix, negative, pixel_mm / 2, 2 * reach)
        if len(matches.on_ffdm) < _FEWEST_PATCHES:
            return RigidFit(matrix, agreeing=0, patches=matches.tried)

        correction, errors_mm = _correction(matches.on_film * to_mm, matches.on_ffdm * to_mm)
        matrix = affine.compose(affine.scaling(1 / to_mm), correction, affine.scaling(to_mm), matrix)
        close = errors_mm[errors_mm < max(_AGREES_MM, 0.7 * pixel_mm)]
        residual_mm = float(np.sqrt((close**2).mean())) if len(close) else np.nan
        fit = RigidFit(_snapped(matrix, film), agreeing=len(close), patches=matches.tried, residual_mm=residual_mm)
    return fit


def _snapped(matrix: Array, film: Mammogram) -> Array:
    """A copy that differs by whole pixels is exactly that, and is not blurred by resampling."""
    corners = np.array([[0, 0], [1, 0], [0, 1], [1, 1]]) * film.pyramid.size
    whole = np.round(matrix) + 0.0  # Adding zero turns -0.0 into 0.0.
    return whole if np.abs(affine.apply(matrix - whole, corners)).max() < 0.15 else matrix


def _correction(source: Array, target: Array) -> tuple[Array, Array]:
    """A similarity, unless the pixels of one image are clearly not the shape they were taken for."""
    similarity, similarity_errors = _robust_fit(affine.fit_similarity, source, target)
    stretched, stretched_errors = _robust_fit(affine.fit_affine, source, target)
    if len(source) >= 30 and np.median(stretched_errors) < 0.6 * np.median(similarity_errors):
        return stretched, stretched_errors
    return similarity, similarity_errors


def _robust_fit(fit: Callable[[Array, Array], Array], source: Array, target: Array) -> tuple[Array, Array]:
    """The matrix, fitted again and again without the outliers, and each pair's distance from it."""
    shifts = target - source
    errors = np.hypot(*(shifts - np.median(shifts, axis=0)).T)
    for _ in range(5):
        kept = errors <= 2.5 * np.median(errors) + 1e-4
        matrix = fit(source[kept], target[kept])
        errors = np.hypot(*(affine.apply(matrix, source) - target).T)
    return matrix, errors


def _patch_matches(
    film: Mammogram, ffdm: Mammogram, matrix: Array, negative: bool, pixel_mm: float, reach: int
) -> _Matches:
    """Both images are laid on one grid of `pixel_mm`, on which each patch is sought within `reach` pixels."""
    box = ffdm.breast_box
    step = pixel_mm / ffdm.spacing.xy
    grid = affine.scaling(step, box.low + 0.5)
    width, height = np.maximum(box.size / step, 1).astype(int)
    fixed = ffdm.pyramid.sample(grid, width, height)
    moving = film.pyramid.sample(affine.compose(affine.invert(matrix), grid), width, height)

    # Patches lie wholly in tissue: any two breasts have much the same skin line.
    breast = ffdm.tissue.region(box, 1.0)
    is_tissue = (breast.valid & (breast.values > -0.1)).view(np.uint8)
    is_tissue = cv2.resize(is_tissue, (width, height), interpolation=cv2.INTER_NEAREST)
    half = _PATCH_SIDE // 2
    margin = half + reach
    footprint = np.ones((2 * margin + 5, 2 * margin + 5), np.uint8)
    usable = cv2.erode(is_tissue & (moving > 0) & (fixed > 0), footprint, borderValue=0)
    stride = max(int(np.sqrt(usable.sum() / _MOST_PATCHES)), half)
    centres = np.argwhere(usable[::stride, ::stride]) * stride

    fixed_detail = detail_of(fixed)
    moving_detail = -detail_of(moving) if negative else detail_of(moving)
    on_ffdm = []
    on_film = []
    for y, x in centres:
        patch = fixed_detail[y - half : y + half, x - half : x + half]
        window = moving_detail[y - margin : y + margin, x - margin : x + margin]
        shift = _shift_of(patch, window, reach)
        if shift is not None:
            on_ffdm.append((x, y))
            on_film.append(shift + (x, y))
    return _Matches(
        on_ffdm=affine.apply(grid, np.reshape(on_ffdm, (-1, 2))),
        on_film=affine.apply(grid, np.reshape(on_film, (-1, 2))),
        tried=len(centres),
    )


def _shift_of(patch: Array, window: Array, reach: int) -> Array | None:
    """How far from the window's middle the patch lies. None if the best match is weak, or at the limit of `reach`."""
    correlation = cv2.matchTemplate(window, patch, cv2.TM_CCOEFF_NORMED)
    _, peak, _, (x, y) = cv2.minMaxLoc(correlation)
    if not (peak > _LEAST_CORRELATION and 0 < x < 2 * reach and 0 < y < 2 * reach):
        return None
    across = x - reach + _peak_offset(*correlation[y, x - 1 : x + 2])
    down = y - reach + _peak_offset(*correlation[y - 1 : y + 2, x])
    return np.array([across, down])


def _peak_offset(before: float, peak: float, after: float) -> float:
    """From the middle one of three samples to the top of the parabola through them."""
    return float((before - after) / min(2 * (before - 2 * peak + after), -1e-9))
