"""From a place to one example for the contour network: a random prompt on a randomly framed and toned patch."""

from dataclasses import dataclass
from enum import Enum, auto

import cv2
import numpy as np

from mammoview.detection.network import LARGEST_MM, SMALLEST_MM
from mammoview.detection.planes import (
    OUTPUT_SIDE,
    SIDE,
    USUAL_BOX_SIZE,
    WIDE_FIELD_MM,
    close_field,
    diameter_of,
    input_planes,
)
from mammoview.imaging.masks import fill
from mammoview.imaging.onnx import Network
from mammoview.imaging.patch import AIR, Patch
from mammoview.imaging.tissue import Tissue
from mammoview.model.arrays import Array
from mammoview.model.contour import Box, Contour
from mammoview.phantoms.noise import blurred
from training.augmenting import calcified, random_axes, retoned
from training.places import Place


class _Look(Enum):
    WIDE_CLICK = auto()
    CLOSE_CLICK = auto()
    BOX = auto()
    UNPROMPTED = auto()


# How often each happens. The looks are in the order of `_Look`.
_LOOKS_AT_MASSES = (0.38, 0.23, 0.24, 0.15)
_LOOKS_AT_TISSUE = (0.72, 0.04, 0.02, 0.22)
_CENTRED = 0.45
_ENLARGED = 0.22
_CUT_BY_CHEST_WALL = 0.12
_CALCIFIED = 0.1

_NUDGE_MM = 1.2


@dataclass(frozen=True)
class Example:
    planes: Array
    inside: Array
    weight: Array
    """How much each pixel of `inside` counts: nothing where the truth is not known."""
    is_mass: float
    matrix: Array
    """2x3, from the patch to stored pixels."""


def draw_pair(rng: np.random.Generator, place: Place) -> list[Example]:
    """One example twice, the second time with its click and frame slightly moved. Both should get one answer."""
    seed = rng.integers(1 << 62)
    return [draw(np.random.default_rng(seed), place), draw(np.random.default_rng(seed), place, nudging=rng)]


def draw(rng: np.random.Generator, place: Place, nudging: np.random.Generator | None = None) -> Example:
    look = rng.choice(list(_Look), p=_LOOKS_AT_MASSES if place.is_mass else _LOOKS_AT_TISSUE)
    xy = place.tissue.spacing.xy
    diameter_mm = diameter_of(place.contour.area * xy.prod())
    zoom = _zoom(rng, diameter_mm)
    click = _click(rng, place)
    axes = random_axes(rng, 0.08)
    slack = _box_slack(rng, place)

    if look is _Look.WIDE_CLICK:
        centre = click
        field_mm = WIDE_FIELD_MM * rng.lognormal(-0.08, 0.18)
    elif look is _Look.BOX and rng.random() < 0.6:  # The first look at a box is framed on the box.
        centre = place.contour.centroid + axes @ (slack[1] - slack[0]) * diameter_mm / 2 / xy
        box_mm = diameter_mm * (1 + slack.sum() / 2)
        field_mm = close_field(zoom * box_mm / USUAL_BOX_SIZE * rng.lognormal(0, 0.08))
    else:
        # The frame must not give away the true centre or size, or the network learns to trust it over the image.
        centre = place.contour.centroid + rng.normal(0, 0.08 * diameter_mm, 2) / xy
        field_mm = close_field(zoom * diameter_mm * rng.lognormal(0.03, 0.2 if look is _Look.BOX else 0.3))
    if nudging:
        shift = nudging.normal(0, _NUDGE_MM / zoom, 2) / xy
        click = click + shift
        centre = centre + shift
        field_mm *= nudging.lognormal(0, 0.06)
        axes = axes @ cv2.getRotationMatrix2D((0, 0), nudging.normal(0, 8), 1)[:, :2]
    patch = Patch.of(place.tissue, centre, field_mm / zoom, SIDE, axes)
    pixel_mm = field_mm / SIDE
    contour = Contour(patch.from_stored(place.contour.points))
    inside = fill(contour, (SIDE, SIDE)).astype(np.float32)
    clicked = patch.from_stored(click)

    values = patch.values
    if rng.random() < _CALCIFIED:
        values = calcified(rng, values, clicked, pixel_mm)
    values = retoned(rng, values, pixel_mm)
    if rng.random() < _CUT_BY_CHEST_WALL:
        _cut(rng, values, inside, contour, clicked)

    box = _box(inside, slack) if look is _Look.BOX and inside.any() else None
    shows_click = look in (_Look.WIDE_CLICK, _Look.CLOSE_CLICK)
    planes = input_planes(values, pixel_mm, clicked if shows_click else None, box)
    target = cv2.resize(inside, (OUTPUT_SIDE, OUTPUT_SIDE), interpolation=cv2.INTER_AREA)
    return Example(planes, target, _weight(place, target), float(place.is_mass), patch.matrix)


def mass_logit_of(network: Network, tissue: Tissue, core: Contour) -> float:
    """A contour network's own opinion, from a close and unprompted look, of whether the core is a mass."""
    diameter_mm = float(np.clip(diameter_of(core.area * tissue.spacing.xy.prod()), SMALLEST_MM, LARGEST_MM))
    patch = Patch.of(tissue, core.centroid, close_field(diameter_mm), SIDE)
    return float(network(input_planes(patch.values, patch.pixel_mm))[-1])


def _zoom(rng: np.random.Generator, diameter_mm: float) -> float:
    """How many times its true size the place is said to be. Real large masses are few, so others stand in."""
    zoom = rng.uniform(1.3, 3.0) if rng.random() < _ENLARGED else rng.lognormal(0, 0.2)
    return float(np.clip(zoom, 4 / diameter_mm, 95 / diameter_mm))


def _click(rng: np.random.Generator, place: Place) -> Array:
    if rng.random() < _CENTRED:  # As when a finished outline is asked whether it holds a mass.
        return place.contour.centroid
    if place.click is not None:
        return place.click
    rim = rng.choice(place.contour.points)
    return place.contour.centroid + min(abs(rng.normal(0, 0.38)), 0.85) * (rim - place.contour.centroid)


def _box_slack(rng: np.random.Generator, place: Place) -> Array:
    """How far a box lies beyond the mass, in its sizes: (low or high side, x or y). Tight boxes are commoner."""
    loosest = rng.uniform(0.1, 0.35) if rng.random() < 0.8 else rng.uniform(0.35, 1.0)
    slack = loosest * rng.random((2, 2)) + rng.normal(0, 0.02, (2, 2))
    if place.box is not None and rng.random() < 0.6:
        slack += (np.sqrt(place.box.size.prod() / place.contour.box.size.prod()) - 1) / 2
    return slack


def _box(inside: Array, slack: Array) -> Box:
    left, top, width, height = cv2.boundingRect(inside.astype(np.uint8))
    box = Box(left - 0.5, top - 0.5, left + width - 0.5, top + height - 0.5)
    return Box.around([box.low - slack[0] * box.size, box.high + slack[1] * box.size])


def _weight(place: Place, target: Array) -> Array:
    if not place.is_mass:
        return np.zeros_like(target)
    if place.exact:
        return np.ones_like(target)
    near_edge = blurred(target, 0.12 * np.sqrt(target.sum()) + 0.1)
    return (np.abs(near_edge - 0.5) > 0.35).astype(np.float32)


def _cut(rng: np.random.Generator, values: Array, inside: Array, contour: Contour, clicked: Array) -> None:
    """End the image along a side, in place, through or near the mass. The click stays on it."""
    axis = rng.integers(2)
    sign = rng.choice([-1, 1])
    edge = sign * contour.centroid[axis] + rng.uniform(0, 0.6) * contour.box.size[axis]
    beyond = sign * np.indices(values.shape)[1 - axis] > max(edge, sign * clicked[axis] + 3)
    values[beyond] = AIR
    inside[beyond] = 0
