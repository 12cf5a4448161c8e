"""The separate parts of one shape or segment. Each becomes a lesion, and what is left out is said."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np

from mammoview.exchange.lesion_table import Record, Skipped
from mammoview.imaging.masks import fill, trace
from mammoview.model.arrays import Mask
from mammoview.model.contour import Box, Contour
from mammoview.model.errors import MammoviewError

MOST_PARTS = 20
LARGEST_REGION = 16_000_000
"""Pixels in the box around all of a shape's parts."""
_LONGEST_OUTLINE = 500_000
_SPECK_SHARE = 0.01


@dataclass(frozen=True)
class Parts:
    contours: list[Contour]
    """The largest first."""
    specks: int = 0
    """How many more there were, each under a hundredth of the largest."""

    def records(self, whole: Record) -> Iterator[Record | Skipped]:
        for number, contour in enumerate(self.contours, 1):
            record = replace(whole, outline=contour)
            if len(self.contours) > 1:
                remark = f"part {number} of {len(self.contours)} separate parts, each taken as a lesion"
                record = replace(record, remark="; ".join(filter(None, [whole.remark, remark])))
            if number > 1:
                record = replace(record, id=f"{whole.id}-part{number}", mass="")
            yield record
        if self.specks:
            yield Skipped(whole.where, f"{self.specks} of its parts, each under 1 % of the largest", fault=False)


def check_region(height: float, width: float) -> None:
    if height * width > LARGEST_REGION:
        raise MammoviewError(f"it spans more than {LARGEST_REGION // 10**6} megapixels, which no mass does")


def parts_of_mask(mask: Mask, left: float = 0, top: float = 0) -> Parts:
    """`left` and `top` place the mask's first pixel on the image. Holes are filled."""
    x, y, width, height = cv2.boundingRect(np.ascontiguousarray(mask).view(np.uint8))
    if not width:
        raise MammoviewError("the mask is empty")
    check_region(height, width)
    _, numbered, statistics, _ = cv2.connectedComponentsWithStats(mask[y : y + height, x : x + width].astype(np.uint8))
    areas = statistics[1:, cv2.CC_STAT_AREA]
    large = np.flatnonzero(areas >= _SPECK_SHARE * areas.max())
    if len(large) > MOST_PARTS:
        raise MammoviewError(f"it has {len(large):,} separate parts, so it is no mass; the limit is {MOST_PARTS}")

    traced = []
    for index in large:
        column, row, columns, rows, _ = statistics[index + 1]
        part = numbered[row : row + rows, column : column + columns] == index + 1
        traced.append(Contour(trace(part).points + (left + x + column, top + y + row)))
    contours: list[Contour] = []
    for contour in sorted(traced, key=lambda contour: -contour.area):
        is_in_a_hole = any(larger.contains(contour.points[0]) for larger in contours)
        if not is_in_a_hole:
            contours.append(contour)
    return Parts(contours, specks=len(areas) - len(large))


def parts_of_polygons(polygons: Sequence[Contour]) -> Parts:
    """Polygons that overlap are one part. One that runs out and back along a line, as YOLO joins parts, is several."""
    first = polygons[0]
    if len(polygons) == 1 and len(np.unique(first.points, axis=0)) == len(first):
        return Parts([first])
    if len(polygons) > 10 * MOST_PARTS:
        raise MammoviewError(f"it has {len(polygons):,} polygons, so it is no mass; the limit is {10 * MOST_PARTS}")
    if sum(polygon.perimeter for polygon in polygons) > _LONGEST_OUTLINE:
        raise MammoviewError(f"its outline is tangled: it is over {_LONGEST_OUTLINE:,} pixels long")

    box = Box.around(np.concatenate([polygon.points for polygon in polygons]))
    corner = np.floor(box.low)
    width, height = (np.ceil(box.high) - corner + 1).astype(int)
    check_region(height, width)
    union = np.zeros((height, width), bool)
    filled = 0
    for polygon in polygons:
        filled += polygon.box.size.prod()
        check_region(filled / 4, 1)  # Each polygon costs its own box, and they may all overlap.
        union |= fill(Contour(polygon.points - corner), union.shape)
    parts = parts_of_mask(union, *corner)
    if len(polygons) == len(parts.contours) == 1 and not parts.specks:
        return Parts([first])
    return parts
