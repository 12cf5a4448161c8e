"""The longest diameter of a contour and the longest chord at right angles to it."""

from dataclasses import dataclass

import cv2
import numpy as np

from mammoview.model.arrays import Array
from mammoview.model.contour import Contour

_STATIONS = 201
_MOST_HULL_POINTS = 1500


@dataclass(frozen=True, eq=False)
class Calipers:
    """Each is two end points, in the contour's own coordinates."""

    longest: Array
    perpendicular: Array

    @property
    def lengths(self) -> tuple[float, float]:
        return float(np.hypot(*np.subtract(*self.longest))), float(np.hypot(*np.subtract(*self.perpendicular)))


def longest_diameter(contour: Contour) -> Array:
    local = (contour.points - contour.points[0]).astype(np.float32)
    hull = contour.points[cv2.convexHull(local, returnPoints=False).ravel()]
    hull = hull[:: len(hull) // _MOST_HULL_POINTS + 1]
    spots = hull[:, 0] + 1j * hull[:, 1]
    ends = np.unravel_index(np.abs(spots[:, None] - spots).argmax(), (len(hull),) * 2)
    return hull[list(ends)]


def axes_of(diameter: Array) -> Array:
    """Unit vectors along and across a diameter, as rows."""
    along = (diameter[1] - diameter[0]) / np.hypot(*(diameter[1] - diameter[0]))
    return np.array([along, [-along[1], along[0]]])


def calipers(contour: Contour) -> Calipers:
    """For a contour on square units."""
    longest = longest_diameter(contour)
    axes = axes_of(longest)
    points = contour.points if len(contour) <= 1024 else contour.resampled(1024)
    u, v = ((points - longest[0]) @ axes.T).T
    u_next, v_next = np.roll(u, -1), np.roll(v, -1)
    # The widest place is at a vertex. With few vertices all are tried; with many, even stations come as close.
    stations = np.concatenate([u - 1e-9, u + 1e-9]) if len(u) <= _STATIONS else np.linspace(0, u.max(), _STATIONS)
    station, edge = np.nonzero((u <= stations[:, None]) != (u_next <= stations[:, None]))
    height = v[edge] + (stations[station] - u[edge]) * (v_next - v)[edge] / (u_next - u)[edge]
    low, high = np.full(len(stations), np.inf), np.full(len(stations), -np.inf)
    np.minimum.at(low, station, height)
    np.maximum.at(high, station, height)
    widest = np.argmax(high - low)
    across = np.array([[stations[widest], low[widest]], [stations[widest], high[widest]]])
    return Calipers(longest, across @ axes + longest[0])
