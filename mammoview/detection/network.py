"""The contour network: a mass's core from a click or a box, and whether there is a mass at all.

Each look is framed on what the one before it found. Every step between looks is a weighted mean, never a choice, so
that a prompt which moves a little moves the contour a little.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from mammoview.detection.planes import (
    DETAIL_PLANE,
    OUTPUT_SIDE,
    SIDE,
    USUAL_BOX_SIZE,
    WIDE_FIELD_MM,
    close_field,
    context_field,
    diameter_of,
    input_planes,
)
from mammoview.imaging import affine
from mammoview.imaging.masks import isoline
from mammoview.imaging.onnx import Network
from mammoview.imaging.patch import Patch, turned
from mammoview.imaging.polygons import overlap
from mammoview.imaging.tissue import Tissue
from mammoview.model.arrays import Array, Point
from mammoview.model.cached import cached_property
from mammoview.model.contour import Box, Contour, smoothed
from mammoview.model.maths import logistic

_CLOSE_LOOKS = 2
_CLICK_SHARE = 0.25
_DETAIL_PULL = 1.8
_MASS_CONTEXT = 1.15
_MASS_LOGIT = -1.2
"""Where the networks' answer is called one half: about 96 in 100 held-out masses lie above it."""
_SPECIALIST_SHARE = 0.7
_PARTIAL_SIZE = 0.58
SMALLEST_MM = 2.0
LARGEST_MM = 140.0
_OTHER_SIZES = (0.7, 1.4, 0.5, 2.0, 0.35, 2.8)
_SAME_DICE = 0.9
_CONTOUR_POINTS = 192
_ROWS, _COLUMNS = np.indices((SIDE, SIDE), np.float32)


@dataclass(frozen=True)
class MassCheck:
    likeness: float
    """From 0 to 1: whether what an outline holds is a mass."""
    is_partial: bool
    """The outline holds only a small part of that mass."""


@dataclass(frozen=True)
class _Extent:
    """Roughly where a mass is. The centre is in stored pixels."""

    centre: Array
    diameter_mm: float

    @classmethod
    def of_area(cls, centre: Array, area_mm2: float) -> "_Extent":
        return cls(centre, float(np.clip(diameter_of(area_mm2), SMALLEST_MM, LARGEST_MM)))

    @classmethod
    def of_contour(cls, tissue: Tissue, contour: Contour) -> "_Extent":
        return cls.of_area(contour.centroid, contour.area * tissue.spacing.xy.prod())

    def halfway_to(self, other: "_Extent") -> "_Extent":
        return _Extent((self.centre + other.centre) / 2, float(np.sqrt(self.diameter_mm * other.diameter_mm)))


@dataclass(frozen=True, eq=False)
class _Look:
    patch: Patch
    planes: Array
    logits: Array
    """For each pixel of the patch, that it is in the mass."""
    mass_logit: float
    anchor: Array
    """The point of the patch that the prompt means."""

    @cached_property
    def inside(self) -> Array:
        """From 0 to 1, and one half at the edge. Only what hangs together with the anchor counts."""
        nearness = np.exp(-((_COLUMNS - self.anchor[0]) ** 2 + (_ROWS - self.anchor[1]) ** 2) / np.float32(2 * 6**2))
        # Where the network doubts that there is anything, its likeliest part still gets an outline.
        peak = float((self.logits + np.log(nearness + 1e-9)).max())
        lifted = self.logits + np.float32(max(1.5 - peak, 0))
        likely = logistic(lifted)
        return _reconstructed(np.minimum(likely, 2 * nearness.astype(np.float32)), likely)

    @cached_property
    def extent(self) -> _Extent:
        sharpened = self.inside**2 * (3 - 2 * self.inside)
        moments = cv2.moments(sharpened)
        centre = np.array([moments["m10"], moments["m01"]]) / moments["m00"]
        return _Extent.of_area(self.patch.to_stored(centre), moments["m00"] * self.patch.pixel_mm**2)


class ContourNetwork:
    """Contours are in stored pixels, best first. Those after the first cost nothing until they are asked for."""

    def __init__(self, source: Path | str = "contours.onnx") -> None:
        self._network = Network(source)

    @cached_property
    def _mass_network(self) -> Network:
        """It only tells masses from tissue, and does that better than the network that also outlines."""
        return Network("mass.onnx")

    def from_click(self, tissue: Tissue, click: Point) -> Iterator[Contour]:
        clicked = np.array(click)
        extent = self._look(tissue, clicked, WIDE_FIELD_MM, turns=0, click=clicked).extent
        looks = []
        for turns in range(1, _CLOSE_LOOKS + 1):
            # The click is drawn most of the way to the mass's middle, so where on the mass it fell hardly counts.
            drawn_in = extent.centre + _CLICK_SHARE * (clicked - extent.centre)
            looks.append(self._look(tissue, extent.centre, close_field(extent.diameter_mm), turns, click=drawn_in))
            extent = extent.halfway_to(looks[-1].extent)
        best = _contour_of(looks)
        yield best
        yield from self._other_sizes(tissue, best, clicked, LARGEST_MM)

    def from_box(self, tissue: Tissue, box: Box) -> Iterator[Contour]:
        box = box.grown(0.5)
        box_mm = box.size * tissue.spacing.xy
        best = self._in_box(tissue, box)
        yield best
        yield from self._other_sizes(tissue, best, best.centroid, 1.2 * float(box_mm.max()))

    def check(self, tissue: Tissue, core: Contour) -> MassCheck:
        """It does not matter how the contour was made."""
        extent = _Extent.of_contour(tissue, core)
        look = self._look(tissue, extent.centre, _MASS_CONTEXT * context_field(extent.diameter_mm), turns=0)
        specialist = self._mass_network(look.planes)[0]
        logit = _SPECIALIST_SHARE * specialist + (1 - _SPECIALIST_SHARE) * look.mass_logit - _MASS_LOGIT
        # Unprompted, the network overrates small masses. So its first sight only says when a click is worth trying.
        is_partial = extent.diameter_mm < _PARTIAL_SIZE * look.extent.diameter_mm
        if is_partial:
            clicked = next(self.from_click(tissue, (extent.centre[0], extent.centre[1])))
            is_partial = core.area < _PARTIAL_SIZE**2 * clicked.area
        return MassCheck(float(logistic(logit)), is_partial)

    def _in_box(self, tissue: Tissue, box: Box) -> Contour:
        box_mm = box.size * tissue.spacing.xy
        expected_mm = max(float(np.sqrt(box_mm.prod())), 0.75 * float(box_mm.max())) / USUAL_BOX_SIZE
        looks = [self._look(tissue, box.centre, close_field(expected_mm), turns=0, box=box)]
        for turns in range(1, _CLOSE_LOOKS):
            found = looks[-1].extent
            field_mm = close_field(np.sqrt(found.diameter_mm * expected_mm))
            looks.append(self._look(tissue, found.centre, field_mm, turns, box=box))
        return _contour_of(looks)

    def _other_sizes(self, tissue: Tissue, best: Contour, anchor: Array, largest_mm: float) -> Iterator[Contour]:
        """Distinct smaller and larger outlines that hold `anchor`. A box holds the network to each size."""
        extent = _Extent.of_contour(tissue, best)
        seen = [best]
        for factor in _OTHER_SIZES:
            if SMALLEST_MM < factor * extent.diameter_mm < largest_mm:
                centre = anchor + min(factor, 1) * (extent.centre - anchor)
                reach = USUAL_BOX_SIZE * factor * extent.diameter_mm / 2 / tissue.spacing.xy
                contour = self._in_box(tissue, Box.around([centre - reach, centre + reach]))
                if contour.contains(anchor) and all(overlap(contour, other) < _SAME_DICE for other in seen):
                    seen.append(contour)
                    yield contour

    def _look(
        self,
        tissue: Tissue,
        centre: Array,
        field_mm: float,
        turns: int,
        click: Array | None = None,
        box: Box | None = None,
    ) -> _Look:
        """Each look of a series is from another side, so that their errors differ."""
        pose = tissue.breast.pose
        if box is not None:  # The network knows only upright boxes.
            pose = _nearest_upright(pose)
        patch = Patch.of(tissue, centre, field_mm, SIDE, turned(pose, turns))
        clicked = None if click is None else patch.from_stored(click)
        boxed = None if box is None else Box.around(patch.from_stored(np.array([box.low, box.high])))
        planes = input_planes(patch.values, patch.pixel_mm, clicked, boxed)
        outputs = self._network(planes)
        logits = cv2.resize(outputs[:-1].reshape(OUTPUT_SIDE, OUTPUT_SIDE), (SIDE, SIDE), interpolation=cv2.INTER_CUBIC)
        # The network's outline is smooth. Where it is unsure, bright detail is taken in and dark detail left out.
        logits += _DETAIL_PULL * cv2.GaussianBlur(planes[DETAIL_PLANE], (0, 0), 0.8)
        anchor = np.full(2, (SIDE - 1) / 2) if clicked is None else np.clip(clicked, 0, SIDE - 1)
        return _Look(patch, planes, logits, float(outputs[-1]), anchor)


def _nearest_upright(pose: Array) -> Array:
    kept = np.eye(2) if abs(pose[0, 0]) >= abs(pose[0, 1]) else 1 - np.eye(2)
    return np.sign(pose) * kept


def _reconstructed(seeds: Array, limit: Array) -> Array:
    """Grey-level reconstruction: each pixel gets the lowest `limit` on its best path from the seeds."""
    square = np.ones((3, 3), np.uint8)
    for _ in range(SIDE // 2):
        seeds = cv2.min(cv2.dilate(seeds, square), limit)
    return seeds


def _contour_of(looks: Sequence[_Look]) -> Contour:
    """The line along which the looks are, on average, half sure."""
    last = looks[-1].patch
    maps = []
    for look in looks:
        onto_look = affine.compose(affine.invert(look.patch.matrix), last.matrix)
        maps.append(cv2.warpAffine(look.inside, onto_look, (SIDE, SIDE), flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP))
    inside = np.mean(maps, axis=0)
    line = isoline(inside / min(float(inside.max()) / 0.75, 1))
    return Contour(last.to_stored(smoothed(line.resampled(_CONTOUR_POINTS), 0.8)))
