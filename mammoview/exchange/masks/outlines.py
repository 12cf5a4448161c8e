"""The one region that a row's outline means, however it was drawn."""

import cv2
import numpy as np
import shapely

from mammoview.imaging.masks import fill, trace
from mammoview.imaging.polygons import area_of, contour_of
from mammoview.model.contour import Box, Contour
from mammoview.model.errors import MammoviewError

LONGEST = 500_000
"""In pixels, for an outline that crosses itself."""
_MOST_WINDING = 20
"""An outline's length over that of its box. A spiculated mass has about 3."""
_MOST_KEPT_POINTS = 50_000
_MOST_EXACT_POINTS = 2_000
_MOST_EXACT_PAIRS = 20_000
_MOST_RETRACING = 2.2
_SUBPIXELS = 4
_LARGEST_GRID = 2_000
_JOINT = 0.01
_NEARLY_ALL = 0.95
_FRACTIONS = Box(-0.1, -0.1, 1.1, 1.1)
_TANGLED = "the outline is tangled: it runs back and forth across itself; are its points in order?"


def region_of(outline: Contour, bounds: Box | None) -> Contour:
    """A contour that does not cross itself and lies within `bounds`. One that is so already is not changed."""
    if _is_within(outline, _FRACTIONS):
        raise MammoviewError("the outline is in fractions from 0 to 1; multiply them by the image's width and height")
    contour = _untangled(outline)
    if bounds is None or _is_within(contour, bounds):
        return contour
    within = shapely.Polygon(contour.points) & shapely.box(bounds.x0, bounds.y0, bounds.x1, bounds.y1)
    if within.area < contour.area / 2:
        how_much = "mostly outside" if within.area else "outside"
        columns, rows = bounds.size
        raise MammoviewError(f"the outline lies {how_much} the image, which is {columns:g}x{rows:g} pixels")
    return _whole(contour_of(within), within.area)


def _is_within(contour: Contour, bounds: Box) -> bool:
    return bool((contour.box.low >= bounds.low).all() and (contour.box.high <= bounds.high).all())


def _untangled(outline: Contour) -> Contour:
    """All that it encloses, with every loop."""
    # Even asking whether a crowded outline crosses itself takes quadratic time.
    is_crowded = outline.perimeter > _MOST_WINDING * 2 * outline.box.size.sum()
    if not is_crowded and shapely.Polygon(outline.points).is_valid:
        return outline if len(outline) <= _MOST_KEPT_POINTS else _thinned(outline)
    if outline.perimeter > LONGEST:
        raise MammoviewError(_TANGLED)
    contour = _by_geometry(outline) if _has_few_crossings(outline) else _by_pixels(outline)

    # Jitter makes an outline long in short steps. Points out of order do so in long ones.
    steps = np.diff(outline.arc)
    strides = steps[steps > max(3, outline.box.size.max() / 20)]
    if strides.sum() > _MOST_RETRACING * contour.perimeter:
        raise MammoviewError(_TANGLED)
    return contour


def _thinned(outline: Contour) -> Contour:
    """Measuring adds points, and there is a limit to them."""
    return _untangled(Contour(outline.resampled(_MOST_KEPT_POINTS)))


def _has_few_crossings(outline: Contour) -> bool:
    if len(outline) > _MOST_EXACT_POINTS:
        return False
    edges = shapely.linestrings(np.stack([outline.points, np.roll(outline.points, -1, axis=0)], axis=1))
    return shapely.STRtree(edges).query(edges).shape[1] <= _MOST_EXACT_PAIRS


def _by_geometry(outline: Contour) -> Contour:
    area = area_of(outline.points)
    if shapely.get_num_geometries(area) > 1:  # Loops touch at a point, which a hair's breadth makes a joint.
        area = area.buffer(_JOINT, join_style="bevel")
    return _whole(contour_of(area), area.area)


def _by_pixels(outline: Contour) -> Contour:
    """Filling takes no longer for crossings, of which a finely traced outline with jitter has millions."""
    scale = min(_SUBPIXELS, _LARGEST_GRID / outline.box.size.max())
    corner = np.floor(outline.box.low)
    enlarged = Contour((outline.points - corner) * scale)
    columns, rows = np.ceil(enlarged.box.high).astype(int) + 1
    inside = fill(enlarged, (rows, columns))
    # Closing keeps loops joined, and smooths what is finer than a pixel.
    inside = cv2.morphologyEx(np.pad(inside, 2).view(np.uint8), cv2.MORPH_CLOSE, np.ones((3, 3), np.uint8))
    if not inside.any():
        raise MammoviewError(_TANGLED)
    contour = Contour((trace(inside).points - 2) / scale + corner)
    return _whole(contour, np.count_nonzero(inside) / scale**2)


def _whole(largest: Contour, area_of_all: float) -> Contour:
    if largest.area < _NEARLY_ALL * area_of_all:
        raise MammoviewError("the outline encloses several separate regions of the image; give each a row")
    return largest
