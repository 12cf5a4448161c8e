"""The connected parts of a label map, and which of them are lesions of their own."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import cv2
import numpy as np

from mammoview.exchange.masks.limits import MOST_LESION_PIXELS, MOST_PARTS
from mammoview.imaging.masks import isoline
from mammoview.imaging.pieces import numbered_pieces
from mammoview.model.arrays import Array, Mask
from mammoview.model.cached import cached_property
from mammoview.model.contour import MOST_POINTS, Contour
from mammoview.model.errors import MammoviewError

_MOST_BOXED_PIXELS = 200_000_000
_BREASTS_SHARE = 1 / 3
_MOTTLED = 300
_SPECK_PIXELS = 25
_SPECK_SHARE = 0.02
_ALL_SPECKS_SHARE = 0.05
_MOSTLY_SURROUNDED = 2 / 3
_MOSTLY_INSIDE = 0.9
_NEIGHBOURS = np.ones((3, 3), np.uint8)


@dataclass(frozen=True, eq=False)
class Part:
    """Pixels of one value that touch, if only at a corner, with all that they enclose."""

    inside: Mask
    left: int
    top: int
    value: float
    layer: int = 0
    lines_the_edge: bool = False
    """As the breast does along the chest wall. What lies in such a part is not its core."""

    @cached_property
    def area(self) -> int:
        return int(np.count_nonzero(self.inside))

    @property
    def right(self) -> int:
        return self.left + self.inside.shape[1]

    @property
    def bottom(self) -> int:
        return self.top + self.inside.shape[0]

    @property
    def position(self) -> tuple[int, int]:
        """Sorts as one reads a page."""
        return self.top, self.left

    def contour(self) -> Contour:
        edges = sum(np.count_nonzero(np.diff(self.inside, axis=axis)) for axis in (0, 1))
        if edges > MOST_POINTS:  # Before tracing, which takes a point for each.
            raise MammoviewError(f"its outline would have more than {MOST_POINTS:,} points")
        return Contour(isoline(self.inside.astype(np.float32)).points + (self.left, self.top))

    def window(self, left: int, top: int) -> tuple[slice, slice]:
        """Its box in an array that starts at `left` and `top`."""
        return slice(self.top - top, self.bottom - top), slice(self.left - left, self.right - left)

    def shared_area(self, other: "Part") -> int:
        left, right = max(self.left, other.left), min(self.right, other.right)
        top, bottom = max(self.top, other.top), min(self.bottom, other.bottom)
        if left >= right or top >= bottom:
            return 0
        one, two = (p.inside[top - p.top : bottom - p.top, left - p.left : right - p.left] for p in (self, other))
        return int(np.count_nonzero(one & two))


def check_not_inverted(marked: Mask, start: Array, size: tuple[int, ...]) -> None:
    """`marked` is a box that begins at `start` in a slice of `size`, both as (x, y). No lesion lines half the edge."""
    columns, rows = size
    if marked.shape == (rows, columns) and marked.all():
        raise MammoviewError("the mask is full: it marks the whole image")
    on_edge = np.dot(_shares_of_sides(marked, start[0], start[1], size), (columns, columns, rows, rows))
    if on_edge > rows + columns + 0.5:
        raise MammoviewError("the mask looks inverted: it marks most of the image's edge; the background must be 0")


def _shares_of_sides(marked: Mask, left: int, top: int, size: tuple[int, ...]) -> list[float]:
    """How much of the slice's top, bottom, left and right side is marked."""
    columns, rows = size
    height, width = marked.shape
    return [
        marked[0].sum() / columns if top == 0 else 0,
        marked[-1].sum() / columns if top + height == rows else 0,
        marked[:, 0].sum() / rows if left == 0 else 0,
        marked[:, -1].sum() / rows if left + width == columns else 0,
    ]


def parts_of(values: Array, start: Array, size: tuple[int, ...], layer: int = 0) -> list[Part]:
    """Of a box of labels that begins at `start` in a slice of `size`, both as (x, y). Zero is the background."""
    from scipy import ndimage

    # Pieces are numbered in a box round each cluster of marks, since most of a mask is blank.
    parts: list[Part] = []
    boxed = 0
    count, clusters = cv2.connectedComponents((values != 0).view(np.uint8), connectivity=8)
    check_effort(count - 1)
    for number, box in enumerate(ndimage.find_objects(clusters), 1):
        if clusters[box].size > MOST_LESION_PIXELS:
            raise MammoviewError(
                f"it marks a region of over {MOST_LESION_PIXELS // 10**6} megapixels, which is no lesion"
            )
        for value, piece, (rows, columns) in _pieces(values[box], clusters[box] == number):
            boxed += piece.size
            check_effort(len(parts) + 1, boxed)
            left = int(start[0] + box[1].start + columns.start)
            top = int(start[1] + box[0].start + rows.start)
            lines_the_edge = max(_shares_of_sides(piece, left, top, size)) > _BREASTS_SHARE
            parts.append(Part(_filled(piece), left, top, value, layer, lines_the_edge))
    return parts


def _pieces(values: Array, cluster: Mask) -> Iterator[tuple[float, Mask, tuple[slice, ...]]]:
    from scipy import ndimage

    first = values[0, cluster[0].argmax()].item()
    if not ((values != first) & cluster).any():
        yield first, cluster, (slice(0, None), slice(0, None))
        return
    # Equal values have equal bits, also where they are not numbers.
    codes = np.where(cluster, values, values.dtype.type(0)).view(f"i{values.itemsize}")
    numbered, count = numbered_pieces(codes)
    check_effort(count)
    if count > _MOTTLED and count > 10 * len(np.unique(codes[:: len(codes) // 200 + 1])):
        raise MammoviewError("it looks like a picture, not a mask: what it marks is mottled")
    for number, box in enumerate(ndimage.find_objects(numbered), 1):
        piece = numbered[box] == number
        yield values[box][0, piece[0].argmax()].item(), piece, box


def check_effort(parts: int, boxed_pixels: int = 0) -> None:
    if parts > MOST_PARTS or boxed_pixels > _MOST_BOXED_PIXELS:
        raise MammoviewError(f"it looks like a picture or noise: its parts are over {MOST_PARTS:,}, or interwoven")


def _filled(piece: Mask) -> Mask:
    outside = np.pad(piece, 1).view(np.uint8)
    cv2.floodFill(outside, None, (0, 0), 2)
    return outside[1:-1, 1:-1] != 2


def outermost(parts: list[Part]) -> list[Part]:
    """In reading order. A part that lies in another, as a core does in its rim, becomes one with it."""
    if len(parts) < 2:
        return parts
    # With a margin, to look round each part.
    left = min(part.left for part in parts) - 1
    top = min(part.top for part in parts) - 1
    shape = max(part.bottom for part in parts) + 1 - top, max(part.right for part in parts) + 1 - left
    owners = np.zeros(shape, np.int32)
    lesions: list[Part] = []
    for part in sorted(parts, key=lambda part: -part.inside.size):
        if part.lines_the_edge:
            lesions.append(part)
            continue
        rows, columns = part.window(left, top)
        near = owners[rows.start - 1 : rows.stop + 1, columns.start - 1 : columns.stop + 1]
        owner = _owner(part, near, lesions)
        if owner:
            lesions[owner - 1] = _joined(lesions[owner - 1], part)
        else:
            lesions.append(part)
        owners[rows, columns][part.inside] = owner or len(lesions)
    return sorted(lesions, key=lambda part: part.position)


def _owner(part: Part, near: Array, lesions: list[Part]) -> int:
    """The number of the lesion that holds a part, or 0. `near` has the lesions' numbers in and round its box."""
    if not near.any():
        return 0
    inside = np.pad(part.inside, 1)
    under = np.bincount(near[inside], minlength=2)
    owner = int(under[1:].argmax()) + 1
    if under[owner] >= _MOSTLY_INSIDE * part.area:
        return owner
    # A core may reach the edge of its rim. Overlapping layers are no such case.
    ring = cv2.dilate(inside.view(np.uint8), _NEIGHBOURS).view(bool) & ~inside
    around = np.bincount(near[ring], minlength=2)
    owner = int(around[1:].argmax()) + 1
    is_surrounded = around[owner] >= _MOSTLY_SURROUNDED * around.sum()
    return owner if is_surrounded and lesions[owner - 1].layer == part.layer else 0


def _joined(lesion: Part, part: Part) -> Part:
    if lesion.shared_area(part) == part.area:
        return lesion
    left = min(lesion.left, part.left)
    top = min(lesion.top, part.top)
    inside = np.zeros((max(lesion.bottom, part.bottom) - top, max(lesion.right, part.right) - left), bool)
    for one in (lesion, part):
        inside[one.window(left, top)] |= one.inside
    return replace(lesion, inside=inside, left=left, top=top)


def without_specks(parts: list[Part]) -> list[Part]:
    """A speck is tiny in itself and beside the largest part, and all specks together are negligible."""
    largest = max((part.area for part in parts), default=0)
    limit = min(_SPECK_PIXELS, _SPECK_SHARE * largest)
    if sum(part.area for part in parts if part.area <= limit) > _ALL_SPECKS_SHARE * largest:
        return parts
    return [part for part in parts if part.area > limit]
