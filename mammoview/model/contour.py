"""A closed outline. Coordinates are (x, y) = (column, row), from the centre of the top-left pixel."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from mammoview.model.arrays import Array, Point
from mammoview.model.cached import cached_property
from mammoview.model.errors import MammoviewError

MOST_POINTS = 200_000


@dataclass(frozen=True)
class Box:
    """An upright rectangle. As a prompt, its ends are pixels that belong to it."""

    x0: float
    y0: float
    x1: float
    y1: float

    @classmethod
    def around(cls, points: ArrayLike) -> "Box":
        x, y = np.transpose(points)  # NumPy is slow along a last axis of two.
        return cls(x.min().item(), y.min().item(), x.max().item(), y.max().item())

    @property
    def low(self) -> Array:
        return np.array([self.x0, self.y0], float)

    @property
    def high(self) -> Array:
        return np.array([self.x1, self.y1], float)

    @property
    def centre(self) -> Array:
        return (self.low + self.high) / 2

    @property
    def size(self) -> Array:
        return self.high - self.low

    def grown(self, margin: float | Array) -> "Box":
        return Box.around([self.low - margin, self.high + margin])


Prompt = Point | Box


class Contour:
    """An immutable polygon of at least three points that encloses some area."""

    def __init__(self, points: ArrayLike) -> None:
        given = np.array(points, float).reshape(-1, 2)
        if len(given) > MOST_POINTS:
            raise MammoviewError(f"a contour may have at most {MOST_POINTS:,} points")
        if not (np.abs(given) < 1e6).all():
            raise MammoviewError("a contour has a coordinate that is not a pixel position")
        x_differs, y_differs = (given != _following(given)).T
        self.points: Array = given.compress(x_differs | y_differs, axis=0)
        self.points.flags.writeable = False
        if len(self.points) < 3 or self.area < 1e-9:
            raise MammoviewError("a contour needs at least three points that enclose an area")

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Contour) and np.array_equal(self.points, other.points)

    def __hash__(self) -> int:
        return hash(self.points.tobytes())

    def __len__(self) -> int:
        return len(self.points)

    def __repr__(self) -> str:
        return f"Contour({len(self)} points in {self.box})"

    @cached_property
    def _cross_products(self) -> Array:
        """Of each point with the next: the terms of the shoelace formula."""
        x, y = (self.points - self.points[0]).T
        return x * _following(y) - _following(x) * y

    @cached_property
    def signed_area(self) -> float:
        """Positive if the points run clockwise on screen, where y grows downwards."""
        return float(self._cross_products.sum() / 2)

    @property
    def area(self) -> float:
        return abs(self.signed_area)

    @cached_property
    def arc(self) -> Array:
        """Distance along the outline to each point, and last the whole way round."""
        steps = np.hypot(*(_following(self.points) - self.points).T)
        return np.concatenate([[0], np.cumsum(steps)])

    @property
    def perimeter(self) -> float:
        return float(self.arc[-1])

    @cached_property
    def centroid(self) -> Array:
        local = self.points - self.points[0]
        return self.points[0] + self._cross_products @ (local + _following(local)) / (6 * self.signed_area)

    @cached_property
    def box(self) -> Box:
        return Box.around(self.points)

    def scaled(self, factor: float | Array) -> "Contour":
        return Contour(self.points * factor)

    def resampled(self, count: int) -> Array:
        """`count` points evenly spaced along the outline, from its first."""
        along = np.linspace(0, self.perimeter, count, endpoint=False)
        return np.column_stack([np.interp(along, self.arc, np.append(axis, axis[0])) for axis in self.points.T])

    def contains(self, point: Point | Array) -> bool:
        """A ray from a point inside crosses the outline an odd number of times."""
        x, y = (self.points - point).T
        x_next, y_next = (_following(self.points) - point).T
        straddles = (y > 0) != (y_next > 0)
        to_the_right = (x * y_next - x_next * y > 0) == (y_next > y)
        return bool((straddles & to_the_right).sum() % 2)


def _following(ring: Array) -> Array:
    """Each element's successor. `np.roll` takes ten times as long, and a click makes dozens of contours."""
    return np.concatenate([ring[1:], ring[:1]])


def smoothed(ring: Array, sigma: float) -> Array:
    """A periodic sequence after a Gaussian of `sigma` samples along its first axis."""
    gain = np.exp(-2 * (np.pi * sigma * np.fft.rfftfreq(len(ring))) ** 2)
    return np.fft.irfft((np.fft.rfft(ring, axis=0).T * gain).T, len(ring), axis=0)
