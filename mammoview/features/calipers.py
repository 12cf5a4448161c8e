"""The longest diameter of a contour and the longest chord at right angles to it."""

from dataclasses import dataclass

import cv2
import numpy as np

from mammoview.model.arrays import Array
from mammoview.model.contour import Contour
from mammoview.model.maths import as_complex

_STATIONS = 201
_MOST_HULL_POINTS = 1500


@dataclass(frozen=True, eq=False)
class Calipers:
    """Each is two end points, in the contour's own coordinates."""

    longest: Array
    perpendicular: Array

    @property
    def lengths(self) -> tuple[float, float]:
        return length_of(self.longest), length_of(self.perpendicular)


def length_of(ends: Array) -> float:
    return float(np.hypot(*(ends[1] - ends[0])))


def longest_diameter(contour: Contour) -> Array:
    local = (contour.points - contour.points[0]).astype(np.float32)
    hull = contour.points[cv2.convexHull(local, returnPoints=False).ravel()]
    hull = hull[:: len(hull) // _MOST_HULL_POINTS + 1]
    corners = as_complex(hull)
    distances = np.abs(corners[:, None] - corners)
    first, second = np.unravel_index(distances.argmax(), distances.shape)
    return hull[[first, second]]


def axes_of(diameter: Array) -> Array:
    """Unit vectors along and across a diameter, as rows."""
    along = (diameter[1] - diameter[0]) / length_of(diameter)
    return np.array([along, [-along[1], along[0]]])


def calipers(contour: Contour) -> Calipers:
    """For a contour on square units."""
    longest = longest_diameter(contour)
    axes = axes_of(longest)
    points = contour.points if len(contour) <= 1024 else contour.resampled(1024)
    along, across = ((points - longest[0]) @ axes.T).T
    next_along = np.roll(along, -1)
    next_across = np.roll(across, -1)

    # The widest place is at a vertex. With few vertices all are tried; with many, even stations come as close.
    if len(points) <= _STATIONS:
        stations = np.concatenate([along - 1e-9, along + 1e-9])
    else:
        stations = np.linspace(0, along.max(), _STATIONS)
    station, edge = np.nonzero((along <= stations[:, None]) != (next_along <= stations[:, None]))
    rise = (next_across - across)[edge]
    run = (next_along - along)[edge]
    height = across[edge] + (stations[station] - along[edge]) * rise / run

    # A station's chord runs from the lowest edge that crosses it to the highest.
    low = np.full(len(stations), np.inf)
    high = np.full(len(stations), -np.inf)
    np.minimum.at(low, station, height)
    np.maximum.at(high, station, height)
    widest = np.argmax(high - low)
    chord = np.array([[stations[widest], low[widest]], [stations[widest], high[widest]]])
    return Calipers(longest, chord @ axes + longest[0])
