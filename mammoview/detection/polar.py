"""The log-polar view of a mass that the contour network reads, in training and in use.

Seen from inside a mass, a change of size is a shift along the radius and a rotation is a shift round the angle, so a
small network covers every size and direction. All positions here are pixels of a Region.
"""

from dataclasses import dataclass

import cv2
import numpy as np

from mammoview.model.arrays import Array
from mammoview.model.cached import cached_property
from mammoview.model.contour import Box

ANGLES = RADII = 64
CHANNELS = 9
CLICK_REACH_MM = 0.8, 64.0
FOCUS_REACH = 0.12, 2.4
"""As multiples of the expected radius."""
_STEPS = np.linspace(0, 1, RADII, dtype=np.float32)
_HALVINGS = 4


@dataclass(frozen=True, eq=False)
class Fan:
    """Rays from a centre, sampled at radii in equal ratio."""

    centre: Array
    inner: float
    outer: float
    turn: float = 0.0
    focused: bool = False
    """The size is roughly known."""
    box: Box | None = None

    @classmethod
    def at_click(cls, centre: Array, pixel_mm: float, turn: float = 0.0) -> "Fan":
        return cls(centre, CLICK_REACH_MM[0] / pixel_mm, CLICK_REACH_MM[1] / pixel_mm, turn)

    @classmethod
    def around(cls, centre: Array, radius: float, turn: float = 0.0, box: Box | None = None) -> "Fan":
        return cls(centre, FOCUS_REACH[0] * radius, FOCUS_REACH[1] * radius, turn, True, box)

    @cached_property
    def radii(self) -> Array:
        return (self.inner * (self.outer / self.inner) ** _STEPS).astype(np.float32)

    @cached_property
    def directions(self) -> Array:
        angles = self.turn + np.arange(ANGLES) * (2 * np.pi / ANGLES)
        return np.column_stack([np.cos(angles), np.sin(angles)]).astype(np.float32)

    @cached_property
    def points(self) -> Array:
        """(angle, radius, xy)."""
        return self.directions[:, None] * self.radii[:, None] + self.centre.astype(np.float32)

    def unfolded(self, polar: Array, x: Array, y: Array) -> Array:
        """A map over this fan, read at Cartesian positions."""
        radius, angle = cv2.cartToPolar(x - np.float32(self.centre[0]), y - np.float32(self.centre[1]))
        along = np.log(np.maximum(radius, np.float32(self.inner)) / np.float32(self.inner))
        along *= np.float32((RADII - 1) / np.log(self.outer / self.inner))
        round_ = (angle - np.float32(self.turn)) * np.float32(ANGLES / (2 * np.pi)) % ANGLES
        return cv2.remap(np.vstack([polar, polar[:2]]), along, round_, cv2.INTER_LINEAR)


class Scales:
    """An image and blurred halvings of it, so that a fan's wide outer cells average what they cover."""

    def __init__(self, values: Array, valid: Array) -> None:
        self.levels, self.valid = [values], valid.view(np.uint8)
        for _ in range(_HALVINGS):
            self.levels.append(cv2.pyrDown(self.levels[-1]))

    def read(self, points: Array, cell_sizes: Array) -> tuple[Array, Array]:
        """Values at (angle, radius, xy) points, and whether each lies on the image."""
        depths = np.clip(np.floor(np.log2(cell_sizes)), 0, _HALVINGS).astype(int)
        parts = [
            cv2.remap(
                self.levels[depth],
                points[:, depths == depth] / np.float32(1 << depth),
                None,
                cv2.INTER_LINEAR,
                borderMode=cv2.BORDER_REPLICATE,
            )
            for depth in range(depths[0], depths[-1] + 1)
        ]
        return np.hstack(parts).astype(np.float32), cv2.remap(self.valid, points, None, cv2.INTER_NEAREST)


def cell_sizes(fan: Fan) -> Array:
    return fan.radii * (2 * np.pi / ANGLES)


def network_input(fan: Fan, values: Array, valid: Array, pixel_mm: float) -> Array:
    """(channel, angle, radius)."""
    rings = np.arange(1, RADII + 1, dtype=np.float32)
    ahead = np.minimum(np.arange(RADII) + 8, RADII - 1)
    # Contrast against everything out to a little beyond each ring: the same for a small mass as for a large one.
    mean = (np.cumsum(values.mean(axis=0)) / rings)[ahead]
    spread = np.sqrt(np.maximum((np.cumsum((values**2).mean(axis=0)) / rings)[ahead] - mean**2, 0)) + 0.004
    slope = cv2.Sobel(values, cv2.CV_32F, 1, 0, ksize=1)
    usual_slope = cv2.blur(np.abs(slope).mean(axis=0)[None], (21, 1)) + 0.001

    planes = np.zeros((CHANNELS, ANGLES, RADII), np.float32)
    planes[0] = (values - mean[RADII // 3]) / (spread[-12] + 0.01) / 2
    planes[1] = (values - mean) / spread / 2
    planes[2] = slope / usual_slope / 2
    planes[3] = values - 0.5
    planes[4] = 1.0 - valid
    planes[5] = np.log(fan.radii * pixel_mm / 8) / 2
    planes[6] = 2 * _STEPS - 1 if fan.focused else 0
    if fan.box:
        beyond = np.abs(fan.points - fan.box.centre.astype(np.float32)) / (fan.box.size / 2).astype(np.float32)
        planes[7] = np.tanh(3 * (1 - np.maximum(beyond[..., 0], beyond[..., 1])))
        planes[8] = 1 - np.minimum(np.hypot(beyond[..., 0], beyond[..., 1]), 2) / 2.5
    return np.clip(planes, -3, 3)
