"""What the formats have in common. All measure from the top-left pixel's corner, on the picture as it is shown."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike

from mammoview.model.arrays import Array, Mask
from mammoview.model.errors import MammoviewError

MISREADINGS = (ValueError, LookupError, TypeError, AttributeError, ArithmeticError, RecursionError)
"""What a missing or misshapen field raises."""
_CLOSING_GAP = 0.02


@dataclass(frozen=True)
class Picture:
    """An image as an annotation file names it."""

    name: str
    size: tuple[float, float] | None = None
    """Width and height, if the file states them."""
    in_fractions: bool = False
    """Its shapes run from 0 to 1 across and down."""
    embedded: str = field(default="", repr=False)
    """The image file itself, in base64."""


@dataclass(frozen=True)
class Polygons:
    rings: list[Array]


@dataclass(frozen=True)
class Bounds:
    """A box or an ellipse. It says where a mass is, but not how its margin runs."""

    points: Array


@dataclass(frozen=True)
class Points:
    points: Array


@dataclass(frozen=True)
class Bitmap:
    pixels: Mask
    left: int = 0
    top: int = 0


@dataclass(frozen=True)
class NoRegion:
    kind: str


Geometry = Polygons | Bounds | Points | Bitmap | NoRegion


@dataclass(frozen=True)
class Shape:
    place: str
    """Where it is in its file, such as "shape 3"."""
    picture: Picture
    class_name: str
    geometry: Callable[[], Geometry]
    """Read when it is needed, so that a bad shape spoils no other and only one mask is unpacked at a time."""
    attributes: Mapping[str, object] = field(default_factory=dict)
    own_id: str = ""
    """The lesion's id, in this program's export."""
    remark: str = ""


def stated_size(width: object, height: object) -> tuple[float, float] | None:
    """Converters write 0 or null for a size that they do not know."""
    size = (float(str(width or 0)), float(str(height or 0)))
    return size if all(0 < side < math.inf for side in size) else None


def as_points(numbers: ArrayLike) -> Array:
    flat = np.asarray(numbers, float).ravel()
    if not len(flat) or len(flat) % 2:
        raise MammoviewError("it needs an x and a y for each point")
    if not (np.abs(flat) < 1e6).all():
        raise MammoviewError("it has a coordinate that is not a pixel position")
    return flat.reshape(-1, 2)


def rectangle(left: float, top: float, width: float, height: float, radians: float = 0) -> Bounds:
    """Turned about its centre."""
    cos = abs(math.cos(radians))
    sin = abs(math.sin(radians))
    reach = np.array([width * cos + height * sin, width * sin + height * cos]) / 2
    centre = np.array([left + width / 2, top + height / 2])
    return Bounds(as_points([centre - reach, centre + reach]))


def ellipse(x: float, y: float, x_radius: float, y_radius: float, radians: float = 0) -> Bounds:
    across = math.hypot(x_radius * math.cos(radians), y_radius * math.sin(radians))
    down = math.hypot(x_radius * math.sin(radians), y_radius * math.cos(radians))
    return rectangle(x - across, y - down, 2 * across, 2 * down)


def polyline(points: Array) -> Polygons | NoRegion:
    """A line that was led back to its start is an outline."""
    length = np.hypot(*np.diff(points, axis=0).T).sum()
    if len(points) > 3 and math.dist(points[0], points[-1]) <= _CLOSING_GAP * length:
        return Polygons([points])
    return NoRegion("line")


def is_rectangle(ring: Array) -> bool:
    """At any angle: its diagonals are equally long, and halve each other. Right to half a pixel."""
    if len(ring) != 4:
        return False
    first, second, third, fourth = ring
    is_parallelogram = math.dist(first + third, second + fourth) < 1
    return is_parallelogram and abs(math.dist(first, third) - math.dist(second, fourth)) < 1
