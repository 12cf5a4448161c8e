"""Registering a film to a digital image of the same compression.

From a rough fit, patches across the breast are matched to a fraction of a pixel. They both refine the fit and judge
it: it only counts if most of them agree with it.
"""

from dataclasses import dataclass

import cv2
import numpy as np

from mammoview.imaging import affine
from mammoview.imaging.mammogram import Mammogram
from mammoview.imaging.rough_fits import detail_of, looks_negative, rough_fits
from mammoview.model.arrays import Array
from mammoview.model.errors import MammoviewError

_PASSES = ((0.4, 8), (0.15, 5))
"""The pixel size in mm, and how many pixels a patch may move."""
_PATCH, _MOST_PATCHES = 48, 140
_LIKENESS, _AGREES_MM = 0.3, 0.25
_FEWEST_PATCHES, _LEAST_SHARE = 8, 0.6


@dataclass(frozen=True, eq=False)
class Fit:
    matrix: Array
    """From stored film pixels to stored FFDM pixels."""
    negative: bool = False
    """The film has dense tissue dark."""
    agreeing: int = 0
    patches: int = 0
    residual_mm: float = np.nan

    @property
    def matched(self) -> bool:
        return self.agreeing >= max(_FEWEST_PATCHES, _LEAST_SHARE * self.patches)

    @property
    def mirrored(self) -> bool:
        return bool(np.linalg.det(self.matrix[:, :2]) < 0)

    @property
    def degrees(self) -> float:
        return float(np.degrees(np.arctan2(-self.matrix[0, 1], self.matrix[1, 1])))

    @property
    def quality(self) -> str:
        if not self.matched:
            return "Not matching" + f": {self.agreeing} of {self.patches} patches agree" * bool(self.patches)
        turned = f"turned {self.degrees:.1f}°" + ", mirrored" * self.mirrored + ", negative" * self.negative
        return f"Aligned: {self.agreeing} of {self.patches} patches agree to {self.residual_mm:.3f} mm; film {turned}"


def register(film: Mammogram, ffdm: Mammogram) -> Fit:
    """If nothing matches, the fit only brings the two to one scale, centre and polarity."""
    negative, best = looks_negative(film), None
    for start, flipped in rough_fits(film, ffdm, negative):
        fit = refine(film, ffdm, start, flipped)
        if fit.matched:
            return fit
        best = max(best or fit, fit, key=lambda one: one.agreeing)
    scale = film.spacing.xy / ffdm.spacing.xy
    walls = {film.breast.chest_wall, ffdm.breast.chest_wall}
    scale = scale * (-1 if walls == {"left", "right"} and not negative else 1, 1)
    centred = affine.scaling(scale, ffdm.breast_box.centre - scale * film.breast_box.centre)
    return Fit(centred, negative, *((best.agreeing, best.patches) if best else ()))


def from_landmarks(film: Mammogram, ffdm: Mammogram, on_film: Array, on_ffdm: Array, current: Fit) -> Fit:
    """From two or more pairs of points. The patches still decide what is aligned, so a slip cannot spoil a good fit."""
    source, target = on_film * film.spacing.xy, on_ffdm * ffdm.spacing.xy
    if min(np.ptp(points, axis=0).max() for points in (source, target)) < 3:
        raise MammoviewError("the landmarks are too close together; spread them over the breast")
    guesses = [
        affine.fit_similarity(source, target, mirrored=side) for side in (current.mirrored, not current.mirrored)
    ]
    guesses.sort(key=lambda guess: round(float(np.abs(affine.apply(guess, source) - target).max()), 3))
    starts = [
        affine.compose(affine.scaling(1 / ffdm.spacing.xy), affine.compose(g, affine.scaling(film.spacing.xy)))
        for g in guesses
    ]
    fits = [
        refine(film, ffdm, start, negative) for start in starts for negative in (current.negative, not current.negative)
    ]
    by_hand = Fit(starts[0], current.negative, fits[0].agreeing, fits[0].patches)
    return next((fit for fit in (*fits, current) if fit.matched), by_hand)


def refine(film: Mammogram, ffdm: Mammogram, matrix: Array, negative: bool) -> Fit:
    fit, to_mm = Fit(matrix, negative), ffdm.spacing.xy
    for pixel_mm, reach in _PASSES:
        pixel_mm = max(pixel_mm, float(to_mm.max()))
        target, moved, tried = _patch_matches(film, ffdm, matrix, negative, pixel_mm, reach)
        if tried < 3 * _FEWEST_PATCHES and pixel_mm / 2 >= to_mm.max():  # Little overlap: smaller patches fit into it.
            target, moved, tried = _patch_matches(film, ffdm, matrix, negative, pixel_mm / 2, 2 * reach)
        if len(target) < _FEWEST_PATCHES:
            return Fit(matrix, negative, 0, tried)
        correction, errors = _robust_fit(moved * to_mm, target * to_mm)
        matrix = affine.compose(
            affine.scaling(1 / to_mm), affine.compose(correction, affine.compose(affine.scaling(to_mm), matrix))
        )
        close = errors[errors < max(_AGREES_MM, 0.7 * pixel_mm)]
        fit = Fit(
            _snapped(matrix, film),
            negative,
            len(close),
            tried,
            float(np.sqrt((close**2).mean())) if len(close) else np.nan,
        )
    return fit


def _snapped(matrix: Array, film: Mammogram) -> Array:
    """A copy that differs by whole pixels is exactly that, and is not blurred by resampling."""
    corners = np.array([[0, 0], [1, 0], [0, 1], [1, 1]]) * film.pyramid.size
    whole = np.round(matrix) + 0.0
    return whole if np.abs(affine.apply(matrix - whole, corners)).max() < 0.15 else matrix


def _robust_fit(source: Array, target: Array) -> tuple[Array, Array]:
    """A similarity, unless the pixels of one image are clearly not the shape they were taken for."""
    fits = []
    for fit in (lambda a, b: affine.fit_similarity(a, b, mirrored=False), affine.fit_affine):
        errors = np.hypot(*(target - source - np.median(target - source, axis=0)).T)
        for _ in range(5):
            kept = errors <= 2.5 * np.median(errors) + 1e-4
            matrix = fit(source[kept], target[kept])
            errors = np.hypot(*(affine.apply(matrix, source) - target).T)
        fits.append((matrix, errors))
    return fits[bool(len(source) >= 30 and np.median(fits[1][1]) < 0.6 * np.median(fits[0][1]))]


def _patch_matches(
    film: Mammogram, ffdm: Mammogram, matrix: Array, negative: bool, pixel_mm: float, reach: int
) -> tuple[Array, Array, int]:
    """Patch centres on the FFDM, where the film now has each, and how many were tried. FFDM pixels."""
    box, step = ffdm.breast_box, pixel_mm / ffdm.spacing.xy
    grid, (width, height) = affine.scaling(step, box.low + 0.5), np.maximum(box.size / step, 1).astype(int)
    fixed = ffdm.pyramid.sample(grid, width, height)
    moving = film.pyramid.sample(affine.compose(affine.invert(matrix), grid), width, height)
    # Patches lie wholly in tissue: any two breasts have much the same skin line.
    breast = ffdm.tissue.region(box, 1.0)
    tissue = cv2.resize(
        (breast.valid & (breast.values > -0.1)).view(np.uint8), (width, height), interpolation=cv2.INTER_NEAREST
    )
    margin = _PATCH // 2 + reach
    usable = cv2.erode(tissue & (moving > 0) & (fixed > 0), np.ones((2 * margin + 5,) * 2, np.uint8), borderValue=0)
    stride = max(int(np.sqrt(usable.sum() / _MOST_PATCHES)), _PATCH // 2)
    centres = np.argwhere(usable[::stride, ::stride]) * stride
    fixed, moving = detail_of(fixed), detail_of(moving) * (-1 if negative else 1)
    found, half = [], _PATCH // 2
    for y, x in centres:
        window, patch = (
            moving[y - margin : y + margin, x - margin : x + margin],
            fixed[y - half : y + half, x - half : x + half],
        )
        likeness = cv2.matchTemplate(window, patch, cv2.TM_CCOEFF_NORMED)
        _, peak, _, (across, down) = cv2.minMaxLoc(likeness)
        if peak > _LIKENESS and min(across, down) > 0 and max(across, down) < 2 * reach:
            shift = (
                across - reach + _vertex(likeness[down, across - 1 : across + 2]),
                down - reach + _vertex(likeness[down - 1 : down + 2, across]),
            )
            found.append((x, y, x + shift[0], y + shift[1]))
    pairs = np.reshape(found, (-1, 4))
    return affine.apply(grid, pairs[:, :2]), affine.apply(grid, pairs[:, 2:]), len(centres)


def _vertex(three: Array) -> float:
    return float((three[0] - three[2]) / min(2 * (three[0] - 2 * three[1] + three[2]), -1e-9))
