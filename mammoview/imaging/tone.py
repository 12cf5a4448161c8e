"""Windows that make the tissue round different lesions look alike, whether on film or digital."""

from dataclasses import dataclass

import cv2
import numpy as np

from mammoview.imaging import affine
from mammoview.imaging.pyramid import Pyramid
from mammoview.model.arrays import Array
from mammoview.model.contour import Contour

_SAMPLE_SIDE = 80
_SURROUND_MM = 6.0
_FEWEST_PIXELS = 20
_BRIGHTEST_GREY = 0.92
_SURROUND_GREYS = (0.3, 0.5)
_LEAST_GAIN = 0.8
"""As a share of the most that clips nothing."""


@dataclass(frozen=True)
class Tone:
    """How the tissue round a lesion looks, with black 0 and white 1."""

    grey: float
    spread: float
    """Between its quartiles."""


@dataclass(frozen=True)
class LesionLevels:
    dark: float = 0.0
    """Nearly the darkest in or round the lesion. It must not turn black, or a margin would be lost."""
    middle: float = 0.0
    """The median of the tissue round it."""
    spread: float = 0.0
    """Twice the way from there to that tissue's nearer quartile."""
    bright: float = 0.0
    """Nearly the brightest in or round it."""

    @property
    def tone(self) -> Tone:
        """The lesion's own, which others are matched to."""
        below = 1.5 * (self.middle - self.dark)
        above = self.bright - self.middle
        grey = float(np.clip(below / max(below + above, 1), *_SURROUND_GREYS))
        return Tone(grey, self.spread * self._most_gain(grey))

    def window_for(self, tone: Tone) -> tuple[float, float]:
        """The levels to show as black and white.

        The tissue round the lesion gets that tone's grey. It gets its spread too, as far as that neither burns the
        lesion out nor leaves it flat. The map is linear, so a dense mass still stands out more than a faint one.
        """
        most = self._most_gain(tone.grey)
        gain = min(max(tone.spread / max(self.spread, 1), _LEAST_GAIN * most), most)
        black = self.middle - tone.grey / gain
        return black, black + 1 / gain

    def _most_gain(self, grey: float) -> float:
        """Grey for each level."""
        upwards = (_BRIGHTEST_GREY - grey) / max(self.bright - self.middle, 1)
        downwards = 0.9 * grey / max(self.middle - self.dark, 1)
        return min(upwards, downwards)


def lesion_levels(pyramid: Pyramid, contour: Contour, pixel_mm: Array, air: float = 0) -> LesionLevels:
    """From ranks, so that a clip, a speck or a film's edge changes little. Levels up to `air` are left out."""
    field_mm = float((contour.box.size * pixel_mm).max()) + 2 * _SURROUND_MM
    step = field_mm / _SAMPLE_SIDE / pixel_mm
    first = contour.box.centre - step * (_SAMPLE_SIDE - 1) / 2
    levels = pyramid.sample(affine.scaling(step, first), _SAMPLE_SIDE, _SAMPLE_SIDE)
    is_present = levels > min(air, levels.max() / 2)
    if not is_present.any():
        return LesionLevels()

    corners = np.rint((contour.points - first) / step).astype(np.int32)
    is_inside = cv2.fillPoly(np.zeros(levels.shape, np.uint8), [corners], 1).view(bool)
    inside = _ordered(levels[is_present & is_inside])
    around = _ordered(levels[is_present & ~is_inside])
    if min(len(inside), len(around)) < _FEWEST_PIXELS:
        inside = _ordered(levels[is_present])
        around = inside
    middle = _rank(around, 0.5)
    # The fall towards the skin widens only one side.
    half_spread = min(middle - _rank(around, 0.25), _rank(around, 0.75) - middle)
    return LesionLevels(
        dark=min(_rank(around, 0.15), _rank(inside, 0.03)),
        middle=middle,
        spread=2 * half_spread,
        bright=max(_rank(inside, 0.99), _rank(around, 0.85)),
    )


def _ordered(levels: Array) -> Array:
    """For 16 bits the stable sort is a radix sort, and ten times as quick."""
    return np.sort(levels, kind="stable")


def _rank(ordered: Array, share: float) -> float:
    return float(ordered[int(share * (len(ordered) - 1))])
