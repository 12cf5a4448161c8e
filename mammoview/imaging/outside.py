"""Finding whatever lies outside the breast, such as a film's label.

`Breast` is made for measuring, and may miss the dark skin line. Here no tissue may be lost, so the outline is grown
from the breast into all that joins it, and only what stands apart from it or is plainly a label is left out.
"""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from weakref import WeakKeyDictionary

import cv2
import numpy as np

from mammoview.imaging import affine
from mammoview.imaging.grid_shapes import GRID_MM, filled, grown, is_rectangle, joined, opened, parts_of
from mammoview.imaging.mammogram import Mammogram
from mammoview.model.arrays import Array, Mask
from mammoview.model.contour import Contour
from mammoview.model.maths import percentiles_of_sorted

_LONGEST_GRID = 2048
_RIM_MM = 5.0
"""Kept beyond the faintest tissue that is found, unless something foreign lies there."""
_THINNEST_TISSUE_MM = 3.0
"""Print is thinner than this, and a nipple is not."""
_THINNEST_BREAST_MM = 10.0
_THICKEST_BORDER_MM = 26.0
_THINNEST_FOLD_MM = 6.0
_WIDEST_SKIN_MM = 15.0
_SMALLEST_IMAGE_MM = 60.0
_LESION_MARGIN_MM = 3.0
# Shares of the span from air to the brightest tissue.
_FAINTEST = 0.015
_PLAIN = 0.06
_PRINT = 0.6
_ROUGHEST_AIR = 0.002


@dataclass(frozen=True, eq=False)
class Outside:
    """What is not breast, on a grid whose cell is `step` stored pixels."""

    mask: Mask
    step: Array
    air_level: int

    @property
    def is_empty(self) -> bool:
        """No air was found, so nothing would be blanked."""
        return not self.mask.any()

    def on(self, x: Array, y: Array) -> Mask:
        """For the stored columns `x` and rows `y`."""
        rows, columns = self.mask.shape
        grid_x = np.clip(((x + 0.5) / self.step[0]).astype(int), 0, columns - 1)
        grid_y = np.clip(((y + 0.5) / self.step[1]).astype(int), 0, rows - 1)
        return self.mask.take(grid_x, axis=1).take(grid_y, axis=0)

    def sparing(self, lesions: Iterable[Contour]) -> "Outside":
        """What a reader has outlined is tissue, wherever it lies."""
        outlined = np.zeros(self.mask.shape, np.uint8)
        for lesion in lesions:
            cv2.fillPoly(outlined, [np.round((lesion.points + 0.5) / self.step - 0.5).astype(np.int32)], 1)
        return replace(self, mask=self.mask & ~grown(outlined > 0, _LESION_MARGIN_MM))


_FOUND: WeakKeyDictionary[Mammogram, Outside] = WeakKeyDictionary()


def outside_of(image: Mammogram) -> Outside:
    """Found once for each image, for as long as that is held."""
    if image not in _FOUND:
        _FOUND[image] = _find_outside(image)
    return _FOUND[image]


def _find_outside(image: Mammogram) -> Outside:
    pyramid = image.pyramid
    step = np.maximum(GRID_MM / image.spacing.xy, pyramid.size / _LONGEST_GRID)
    width, height = np.ceil(pyramid.size / step).astype(int)
    levels = pyramid.sample(affine.shrinking(step), width, height, extend=True)

    air, span = _air_and_span(levels)
    brightness = (levels.astype(np.float32) - air) / span
    plates = _plates(brightness) | _bands(brightness)
    solid = (brightness > _PLAIN) & ~plates
    breast = _breast(solid, brightness)
    around = ~grown(breast, _RIM_MM) & ~plates
    is_tiny = max(levels.shape) * GRID_MM < _SMALLEST_IMAGE_MM
    noise = _noise(brightness, around)
    if not _is_air(brightness, around, noise) or (is_tiny and not breast.any()):
        return Outside(np.zeros(levels.shape, bool), step, air)  # A crop, with tissue from edge to edge.
    if not breast.any():
        return Outside(np.ones(levels.shape, bool), step, air)

    haze = _haze(brightness, breast, noise)
    brightness -= haze
    brightness[cv2.medianBlur(brightness, 3) < 2 * noise] = 0  # Or grain would pass for faint skin.
    is_air_clean = noise < _FAINTEST / 4
    if is_air_clean:
        breast |= _breast(solid | _dark_fat(brightness, breast, plates), brightness)
    depth = _depth_from_chest_wall(breast)
    marks = plates | _marks(brightness, breast, depth)
    tissue = _with_skin(brightness, breast | _folds(brightness, breast, depth, marks), marks)
    if is_air_clean and haze < _FAINTEST / 4:
        tissue = _with_loose_ends(brightness, tissue, depth, plates)
    kept = grown(tissue, _RIM_MM) & ~plates & ~_foreign(tissue, brightness)
    return Outside(~(kept | tissue), step, air)


def _air_and_span(levels: Array) -> tuple[int, float]:
    """Air is the commonest of the dark levels. The span reaches to the brightest tissue, which print does not set."""
    smooth = cv2.medianBlur(levels, 5)
    ordered = np.sort(_opened_levels(smooth, _THINNEST_BREAST_MM), axis=None)
    darkest, brightest = percentiles_of_sorted(ordered, [0.5, 99])
    dark = smooth[smooth <= darkest + 0.25 * (brightest - darkest)]
    if not dark.size:
        return int(darkest), 1.0
    counts, edges = np.histogram(dark, 32)
    commonest = counts.argmax()
    air = int(np.median(dark[(dark >= edges[commonest]) & (dark <= edges[commonest + 1])]))
    return air, max(float(brightest) - air, 1.0)


def _breast(solid: Mask, brightness: Array) -> Mask:
    """The largest thick body, and any other that is as much like a breast, as in a view of both."""
    body = opened(solid, _THINNEST_BREAST_MM)
    # A film's clear border may be as thick as that, and may carry the label from the breast's side to the far corner.
    framed = np.pad(filled(body), 1)
    bulk = opened(framed, _THICKEST_BORDER_MM)[1:-1, 1:-1]
    if np.count_nonzero(bulk) > 0.3 * np.count_nonzero(body):
        body &= grown(bulk, _THICKEST_BORDER_MM / 2)

    parts, areas = parts_of(body, connectivity=4)
    if len(areas) < 2:
        return np.zeros(solid.shape, bool)
    if len(areas) == 2:  # A single body is the breast, whatever it looks like.
        return filled(body)
    is_breast = np.zeros(len(areas), bool)
    for part in np.flatnonzero(areas >= 0.3 * areas.max()):
        grey = np.median(brightness[parts == part])
        is_clear_film = grey > 0.9
        is_fog = grey < 2 * _PLAIN and part != areas.argmax()
        is_breast[part] = not (is_clear_film or is_fog or is_rectangle(parts == part))
    if not is_breast.any():
        is_breast[areas.argmax()] = True
    return filled(is_breast.take(parts))


def _plates(brightness: Array) -> Mask:
    """Bright rectangles that lie mostly in air. A label may touch the skin, and is then one body with the breast."""
    bright = opened(filled(brightness > 0.7), _THINNEST_TISSUE_MM)
    parts, areas = parts_of(bright, connectivity=8)
    plates = np.zeros(bright.shape, bool)
    for part in np.flatnonzero(areas * GRID_MM**2 >= 50):
        body = parts == part
        _, _, width, height = cv2.boundingRect(body.view(np.uint8))
        if height < 4 * width and is_rectangle(body):  # A tall sliver may be muscle.
            ring = brightness[grown(body, 4.0) & ~grown(body, 2.0)]
            if ring.size and (ring < _PLAIN).mean() > 0.4:
                plates |= grown(body, 0.8)
    return plates


def _bands(brightness: Array) -> Mask:
    """Strips of one grey that run along a whole edge: a frame, or the header that a screenshot has."""
    bands = np.zeros(brightness.shape, bool)
    for turns in range(4):
        rows = np.rot90(brightness, turns)[: round(_THICKEST_BORDER_MM / GRID_MM)]
        grey = np.median(rows[0])
        shares = (np.abs(rows - grey) < _FAINTEST / 2).mean(axis=1)
        lettered_or_plain = np.logical_and.accumulate(shares > 0.4)
        plain = np.flatnonzero(lettered_or_plain & (shares > 0.97))
        if grey > _PLAIN and plain.size and not lettered_or_plain.all():
            np.rot90(bands, turns)[: plain[-1] + 2] = True
    return bands


def _noise(brightness: Array, around: Mask) -> float:
    """The standard deviation of a cell of air."""
    steps = np.abs(np.diff(brightness, axis=1))[(around & (brightness < _PLAIN))[:, 1:]]
    return float(np.median(steps)) / 0.95 if steps.size else 0.0


def _is_air(brightness: Array, around: Mask, noise: float) -> bool:
    """Whether a good part of what lies round the breast is dark, and flat but for noise. Dark fat has a texture."""
    if not around.any():
        return True
    smooth = cv2.blur(brightness, (3, 3))
    texture = np.abs(smooth - cv2.blur(smooth, (11, 11)))
    is_dark = smooth[around] < _PLAIN
    return bool(is_dark.mean() > 0.3 and np.percentile(texture[around][is_dark], 30) < _ROUGHEST_AIR + 0.15 * noise)


def _haze(brightness: Array, breast: Mask, noise: float) -> float:
    """How much brighter the air is near the breast than at its darkest, as on a film that was padded with black."""
    near = grown(breast, 2 * _WIDEST_SKIN_MM) & ~grown(breast, 0.7 * _WIDEST_SKIN_MM)
    air = brightness[near & (brightness < _PLAIN) & (_roughness(brightness) < _FAINTEST / 4 + noise)]
    return float(np.percentile(air, 70)) if air.size else 0.0


def _depth_from_chest_wall(breast: Mask) -> Array:
    """For each cell, from 0 at the side on which the breast stands to 1 at the nipple."""
    left, top, width, height = cv2.boundingRect(breast.view(np.uint8))
    rows, columns = breast.shape
    x = np.arange(columns, dtype=np.float32)
    y = np.arange(rows, dtype=np.float32)[:, None]
    across = (x - left) / width
    down = (y - top) / height
    depths = np.broadcast_arrays(across, 1 - across, down, 1 - down)
    return min(depths, key=lambda depth: float(depth[breast].mean())).copy()


def _marks(brightness: Array, breast: Mask, depth: Array) -> Mask:
    """Print, markers and a film's clear border, with their glow: bright, and neither in the breast nor at the wall."""
    beyond_the_skin = ~grown(breast, 1.0)
    apart = ~joined((brightness > _PLAIN) | breast, breast)
    bright = ((brightness > _PRINT) & beyond_the_skin) | ((brightness > _PRINT / 3) & apart)
    at_the_wall = depth < 0.2
    at_the_tip = grown(breast, 8.0) & (depth > 0.95)
    nipples_and_folds = opened(brightness > _PLAIN, _THINNEST_FOLD_MM) & (at_the_wall | at_the_tip)
    return grown(bright & ~nipples_and_folds, 2.0) & beyond_the_skin & ~nipples_and_folds


def _folds(brightness: Array, breast: Mask, depth: Array, marks: Mask) -> Mask:
    """The axilla and folds of skin, which dark fat or air may part from the breast. They reach the chest wall."""
    thick = opened((brightness > _PLAIN) & ~marks, _THINNEST_FOLD_MM) & (depth < 0.6) & (depth > -0.04) & ~breast
    _, parts = cv2.connectedComponents(thick.view(np.uint8), connectivity=4)
    folds = np.zeros(breast.shape, bool)
    for part in np.unique(parts[thick & (depth < 0.05)]):
        body = parts == part
        is_label = is_rectangle(body) and not (grown(body, 2.0) & breast).any()
        if not is_label:
            folds |= body
    return folds


def _dark_fat(brightness: Array, breast: Mask, plates: Mask) -> Mask:
    """Fat may be as black as air, so that only a lace of vessels shows it. The glow on a film is smooth instead."""
    dim = (brightness > _FAINTEST / 2) & ~grown((brightness > _PRINT / 2) | plates, 1.6)
    lace = opened(dim & (_roughness(brightness) > _FAINTEST / 4), 0.8)
    return filled(~opened(~(lace | breast), 2 * _THINNEST_TISSUE_MM))


def _roughness(brightness: Array) -> Array:
    return cv2.blur(np.abs(brightness - cv2.blur(brightness, (5, 5))), (3, 3))


def _with_skin(brightness: Array, body: Mask, marks: Mask) -> Mask:
    """The skin line and the nipple: whatever joins the body, and is not as thin as print."""
    faint = (cv2.medianBlur(brightness, 3) > _FAINTEST) & ~marks
    # Something plain beyond the skin, which only a glow joins to the breast, is not part of it.
    plain = brightness > _PLAIN
    apart = plain & ~joined(opened(plain, _THINNEST_TISSUE_MM) | body, body)
    joinable = opened(faint & grown(body, _WIDEST_SKIN_MM) & ~grown(apart, 1.0), _THINNEST_TISSUE_MM)
    return filled(joined(joinable | body, body))


def _with_loose_ends(brightness: Array, tissue: Mask, depth: Array, plates: Mask) -> Mask:
    """Where air is pure black, whatever hangs on the tissue at all is tissue, unless it is print or a film's border."""
    shows = grown((brightness > _FAINTEST / 2) & ~plates, 0.8)
    slivers = joined(shows, np.abs(depth) < 0.02) & ~joined(shows, (depth > 0.15) | (depth < -0.04))  # Of the chest.
    ends = (joined(shows | tissue, tissue) | slivers) & ~tissue
    far_edge = depth > 0.8
    far_edge[1:-1, 1:-1] = False

    parts, cells = parts_of(ends & ~grown(tissue, 1.2), connectivity=8)
    count = len(cells)
    if count == 1:
        return filled(tissue | ends)
    is_foreign = np.bincount(parts[_print(brightness, tissue)], minlength=count) > 0.12 * cells
    # A border is mostly bright, or a smooth glow. Vessels in black fat may reach the edge too.
    is_lace = np.bincount(parts[_roughness(brightness) > _FAINTEST / 4], minlength=count) > 0.7 * cells
    is_lace &= np.bincount(parts[brightness > _PRINT / 2], minlength=count) < 0.35 * cells
    is_lace &= cells * GRID_MM**2 > 1000
    is_foreign[parts[far_edge]] |= ~is_lace[parts[far_edge]]
    is_foreign[0] = False
    return filled(tissue | (ends & ~grown(is_foreign.take(parts), 1.6)))


def _foreign(tissue: Mask, brightness: Array) -> Mask:
    """Whatever shows beyond the tissue and stands apart from it, or is print."""
    shows = brightness > 2 * _FAINTEST
    skin = grown(tissue, 1.2)
    apart = shows & ~joined(shows | tissue, tissue)
    return grown(apart | _print(brightness, tissue), 1.2) & ~skin


def _print(brightness: Array, tissue: Mask) -> Mask:
    """Thin strokes beyond the tissue that are white, or that nothing as plain as they are joins to it."""
    plain = brightness > 2 * _PLAIN
    if not (plain & ~tissue).any():
        return np.zeros(tissue.shape, bool)
    strokes = plain & ~opened(plain, _THINNEST_TISSUE_MM)
    stands_apart = ~joined(plain | tissue, tissue)
    return strokes & (stands_apart | (brightness > 0.8)) & ~tissue


def _opened_levels(levels: Array, thinnest_mm: float) -> Array:
    side = round(thinnest_mm / GRID_MM)
    return cv2.morphologyEx(levels, cv2.MORPH_OPEN, np.ones((side, side), np.uint8))
