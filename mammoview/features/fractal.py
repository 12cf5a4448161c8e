"""Fractal dimension by ruler and by box counting (Rangayyan and Nguyen, 2007)."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from mammoview.model.arrays import Array
from mammoview.model.contour import Contour, smoothed
from mammoview.model.maths import as_complex

RULERS = np.linspace(0.05, 0.2, 7)
BOXES = 1 / 2.0 ** np.arange(2, 8)
# The least height, in mean radii, that a signature is stretched from. Stretching every wiggle to 0-1 would make the
# roundest mass the most ragged, and the ruler is far more sensitive to that than the boxes are.
RULER_FLOOR = 1.2
BOX_FLOOR = 0.45
_ROUND = 0.12
"""A signature that varies by less than this share of its mean is flattened further: that is the pixels' doing."""
_STARTS = 16


@dataclass(frozen=True, eq=False)
class Fit:
    """Counts against the size of what was counted, and the line through their logarithms."""

    sizes: Array
    counts: Array

    @property
    def line(self) -> tuple[float, float]:
        """Slope and intercept of log10(count) against log10(1 / size)."""
        x = -np.log10(self.sizes)
        y = np.log10(self.counts)
        slope = float((x - x.mean()) @ y / ((x - x.mean()) ** 2).sum())
        return slope, float(y.mean() - slope * x.mean())

    @property
    def dimension(self) -> float:
        slope, _ = self.line
        return slope


def signature(outline: Contour, floor: float = RULER_FLOOR) -> Array:
    """Distance from the centroid against position along the outline, as (n + 1, 2) points within the unit square."""
    return _unit_graph(np.hypot(*(outline.points - outline.centroid).T), floor)


def angle_signature(outline: Contour) -> Array:
    """The same against angle. Where a ray crosses the outline more than once, the farthest crossing counts."""
    count = len(outline)
    spokes = as_complex(outline.resampled(8 * count) - outline.centroid)
    share_of_turn = np.angle(spokes) / (2 * np.pi) % 1
    sector = (share_of_turn * count).astype(int) % count
    radii = np.zeros(count)
    np.maximum.at(radii, sector, np.abs(spokes))
    crossed = np.flatnonzero(radii)
    filled = np.interp(np.arange(count), crossed, radii[crossed], period=count)
    return _unit_graph(smoothed(filled, 0.5), RULER_FLOOR)


def _unit_graph(radii: Array, floor: float) -> Array:
    heights = (radii - radii.min()) / max(np.ptp(radii), floor * radii.mean())
    heights *= min(np.ptp(radii) / radii.mean() / _ROUND, 1) ** 2
    return np.column_stack([np.linspace(0, 1, len(radii) + 1), np.append(heights, heights[0])])


def ruler_fit(curve: Array, *, periodic: bool = True) -> Fit:
    """Step each ruler along a curve of unit size to its first crossing; the remainder counts as a fraction.

    A periodic curve continues from its last point as it began, like a closed outline or a signature, and is walked
    both directions from several starting points, so that its mirror image reads the same.
    """
    line = as_complex(curve)
    directions = (line, line[::-1]) if periodic else (line,)
    return Fit(RULERS, np.mean([_ruler_counts(direction, periodic) for direction in directions], axis=0))


def _arc_lengths(line: Array) -> Array:
    """The distance along a complex line to each of its points."""
    return np.append(0, np.cumsum(np.abs(np.diff(line))))


def _ruler_counts(line: Array, periodic: bool) -> Array:
    arc = _arc_lengths(line)
    count = int(np.clip(arc[-1] / RULERS[0] * 5, 256, 1024))
    line = np.interp(np.linspace(0, arc[-1], count + 1), arc, line)
    # A walk that starts part of the way along needs the curve to go on beyond its end.
    ahead = line[1:] + (line[-1] - line[0]) if periodic else np.full(count, line[-1])
    line = np.concatenate([line, ahead]).astype(np.complex64)
    strides = _strides(line, count, arc[-1] / count)

    # All rulers walk from all starts at once. A walker whose next step would pass its end stays where it is.
    row_starts = np.arange(len(RULERS))[:, None] * 2 * count
    strides = np.tile(strides, 2).ravel()
    starts = np.arange(_STARTS if periodic else 1) * count / _STARTS
    ends = starts + count
    at = np.tile(starts, (len(RULERS), 1))
    steps = np.zeros(at.shape)
    while True:
        landing = at + strides.take((at + 0.5).astype(int) + row_starts)
        walking = landing <= ends
        if not walking.any():
            break
        np.copyto(at, landing, where=walking)
        steps += walking
    index = np.arange(len(line))
    remainder = np.abs(np.interp(ends, index, line) - np.interp(at, index, line)) / RULERS[:, None]
    return np.maximum(steps + remainder, 1).mean(axis=1)


def _strides(line: Array, count: int, spacing: float) -> Array:
    """For each ruler and point, how many points (`spacing` apart) further on the curve first lies a ruler away."""
    width = int(1.6 * RULERS[-1] / spacing) + 2
    while True:
        width = min(width, count)
        x = sliding_window_view(line.real, width + 1)[:count]
        y = sliding_window_view(line.imag, width + 1)[:count]
        farthest = np.maximum.accumulate(cv2.magnitude(x - x[:, :1], y - y[:, :1]), axis=1)
        if width == count or farthest[:, -1].min() > RULERS[-1]:
            break
        width *= 2
    points = np.arange(count)
    # Offsetting each row makes the whole table one sorted list.
    after = np.searchsorted((farthest + 10.0 * points[:, None]).ravel(), RULERS[:, None] + 10.0 * points)
    after -= points * (width + 1)
    low = farthest[points, after - 1]
    high = farthest[points, np.minimum(after, width)]
    fraction = (RULERS[:, None] - low) / np.maximum(high - low, 1e-9)
    return np.where(after > width, np.inf, after - 1 + fraction)


def box_fit(curve: Array) -> Fit:
    """Count the boxes of each size that a curve of unit size passes through."""
    line = as_complex(curve)
    arc = _arc_lengths(line)
    dense = np.interp(np.linspace(0, arc[-1], int(arc[-1] / BOXES[-1] * 6) + 2), arc, line)
    side = round(1 / BOXES[-1])
    x, y = (np.minimum(((axis - axis.min()) * side).astype(int), side - 1) for axis in (dense.real, dense.imag))
    grid = np.zeros((side, side), bool)
    grid[y, x] = True
    counts = [np.count_nonzero(grid)]
    for _ in BOXES[1:]:  # Each box is four of the size before.
        grid = grid[::2] | grid[1::2]
        grid = grid[:, ::2] | grid[:, 1::2]
        counts.append(np.count_nonzero(grid))
    return Fit(BOXES, np.array(counts[::-1], float))


def closed(outline: Contour) -> Array:
    return np.vstack([outline.points, outline.points[:1]])


def grey_dimension(values: Array, inside: Array) -> float:
    """The dimension of a grey surface, 2 if smooth and 3 if white noise, from how differences grow with distance."""
    lags = []
    roughness = []
    for lag in (1, 2, 3, 4, 6):
        down = (values[lag:] - values[:-lag])[inside[lag:] & inside[:-lag]]
        across = (values[:, lag:] - values[:, :-lag])[inside[:, lag:] & inside[:, :-lag]]
        if min(len(down), len(across)) >= 8:
            lags.append(lag)
            roughness.append(np.sqrt((down**2).mean() + (across**2).mean()) + 1e-9)
    if len(lags) < 2:
        return np.nan
    slope = Fit(np.array(lags), np.array(roughness)).dimension
    return float(3 + np.clip(slope, -1, 0))
