"""The 12 co-occurrence features of Jing and others."""

from dataclasses import dataclass
from functools import cache

import cv2
import numpy as np

from mammoview.model.arrays import Array, Mask
from mammoview.model.errors import MammoviewError

TEXTURES = {
    "DFAV": "Difference average",
    "DFVR": "Difference variance",
    "DFEN": "Difference entropy",
    "SMAV": "Sum average",
    "SMVR": "Sum variance",
    "SMEN": "Sum entropy",
    "INVD": "Inverse difference moment",
    "ENER": "Energy",
    "ENTR": "Entropy",
    "COR": "Correlation",
    "ICO1": "Information measure of correlation 1",
    "ICO2": "Information measure of correlation 2",
}
DIRECTIONS = {0: (1, 0), 45: (1, -1), 90: (0, -1), 135: (-1, -1)}
PIXEL_MM = 0.1
SIDE = 512
_RANGE_SDS = 5
_BORDER = 16


@dataclass(frozen=True)
class Cooccurrence:
    distance: int = 16
    angle: int = 0
    levels: int = 256

    def __post_init__(self) -> None:
        if self.angle not in DIRECTIONS or not 2 <= self.levels <= 256 or self.distance < 1:
            raise MammoviewError(
                "co-occurrence needs an angle of 0, 45, 90 or 135, 2 to 256 levels and a distance of 1 or more"
            )

    def quantised(self, normalised: Array) -> Array:
        return np.clip((normalised / (2 * _RANGE_SDS) + 0.5) * self.levels, 0, self.levels - 1).astype(np.uint8)

    def matrix(self, grey: Array) -> Array:
        """The symmetric joint distribution of quantised levels."""
        dx, dy = (self.distance * step for step in DIRECTIONS[self.angle])
        return self.matrix_at(grey, dx, dy)

    def matrix_at(self, grey: Array, dx: int, dy: int, inside: Mask | None = None) -> Array:
        """The same for any step between a pair's pixels, and of only the pairs that are wholly `inside`."""
        rows = max(grey.shape[0] - abs(dy), 0)
        columns = max(grey.shape[1] - abs(dx), 0)
        first = np.s_[max(-dy, 0) : max(-dy, 0) + rows, max(-dx, 0) : max(-dx, 0) + columns]
        second = np.s_[max(dy, 0) : max(dy, 0) + rows, max(dx, 0) : max(dx, 0) + columns]
        counted = None if inside is None else (inside[first] & inside[second]).view(np.uint8)
        pairs = rows * columns if counted is None else np.count_nonzero(counted)
        if not pairs:
            raise MammoviewError(f"the region is too small for a distance of {self.distance} pixels")
        counts = cv2.calcHist([grey[first], grey[second]], [0, 1], counted, [self.levels] * 2, [0, self.levels] * 2)
        return cv2.add(counts, cv2.transpose(counts)).astype(float) / (2 * pairs)


def background(values: Array) -> Array:
    """The inverse-distance-weighted mean of the smoothed border straight up, down, left and right. Exact on a plane."""
    rows, columns = values.shape
    y = np.arange(rows, dtype=np.float32)[:, None]
    x = np.arange(columns, dtype=np.float32)[None]
    top = _smoothed_line(values[0])[None]
    bottom = _smoothed_line(values[-1])[None]
    left = _smoothed_line(values[:, 0])[:, None]
    right = _smoothed_line(values[:, -1])[:, None]
    sides = (top, y), (bottom, rows - 1 - y), (left, x), (right, columns - 1 - x)
    weights = [1 / np.maximum(distance, 1e-6) for _, distance in sides]
    return np.asarray(sum(border * weight for (border, _), weight in zip(sides, weights)) / sum(weights))


def _smoothed_line(line: Array) -> Array:
    """Reflected through its ends, so that a slope is left as it is."""
    reach = min(_BORDER, len(line) - 1)
    padded = np.pad(line, reach, "reflect", reflect_type="odd")
    width = 2 * reach + 1
    return np.convolve(padded, np.full(width, 1 / width, np.float32), "valid")


def normalised(values: Array) -> tuple[Array, float]:
    """Without its background, at zero mean and unit variance; and the SD that it was divided by."""
    flat = values - background(values)
    spread = float(flat.std())
    return (flat - flat.mean()) / max(spread, 1e-6), spread


def texture_features(matrix: Array) -> dict[str, float]:
    """Logarithms are to base 2. ICO1 keeps its sign, which the paper's table drops."""
    levels = len(matrix)
    cells = np.flatnonzero(matrix)
    shares = matrix.ravel()[cells]
    sum_of, difference_of = _sums_and_differences(levels)
    sums = np.bincount(sum_of[cells], shares)
    differences = np.bincount(difference_of[cells], shares)
    sum_mean, sum_variance = _moments(sums)
    difference_mean, difference_variance = _moments(differences)
    marginal = matrix.sum(axis=0)
    joint_entropy = _entropy(shares)
    _, variance = _moments(marginal)
    marginal_entropy = _entropy(marginal)
    return {
        "DFAV": difference_mean,
        "DFVR": difference_variance,
        "DFEN": _entropy(differences),
        "SMAV": sum_mean,
        "SMVR": sum_variance,
        "SMEN": _entropy(sums),
        "INVD": float(differences @ (1 / (1 + np.arange(len(differences)) ** 2))),
        "ENER": float(shares @ shares),
        "ENTR": joint_entropy,
        # For a symmetric matrix the variance of the sum gives the covariance, and HXY1 = HXY2 = 2 HX.
        "COR": sum_variance / (2 * variance) - 1 if variance > 1e-12 else 1.0,
        "ICO1": (joint_entropy - 2 * marginal_entropy) / marginal_entropy if marginal_entropy > 0 else 0.0,
        "ICO2": float(np.sqrt(max(1 - np.exp(-2 * (2 * marginal_entropy - joint_entropy)), 0))),
    }


@cache
def _sums_and_differences(levels: int) -> tuple[Array, Array]:
    i, j = np.indices((levels, levels)).reshape(2, -1)
    return i + j, np.abs(i - j)


def _moments(shares: Array) -> tuple[float, float]:
    values = np.arange(len(shares))
    mean = float(shares @ values)
    return mean, float(shares @ (values - mean) ** 2)


def _entropy(shares: Array) -> float:
    present = shares[shares > 0]
    return float(-present @ np.log2(present))
