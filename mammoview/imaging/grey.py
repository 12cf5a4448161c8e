"""The grey pipeline of DICOM PS3.3 C.11, as lookup tables.

Stored codes first become *levels*: 16-bit, linear in the modality value, brighter where tissue is denser, with 0 kept
for padding. Analysis and shrinking work on levels. A second table takes levels through a VOI to the screen.
"""

from dataclasses import dataclass, field, replace

import cv2
import numpy as np

from mammoview.model.arrays import Array
from mammoview.model.maths import logistic

TOP_LEVEL = 65535
_LEVELS = np.arange(TOP_LEVEL + 1, dtype=np.float32)
_UNCHANGED = np.arange(TOP_LEVEL + 1, dtype=np.uint16)
_UNCHANGED.flags.writeable = False


@dataclass(frozen=True)
class Voi:
    """A window, or a VOI table laid over the span of a window so that it can be dragged like one."""

    name: str
    centre: float
    width: float
    function: str = "LINEAR_EXACT"
    table: Array | None = field(default=None, compare=False, repr=False)

    @classmethod
    def spanning(cls, name: str, first: float, last: float, table: Array | None = None) -> "Voi":
        function = "LINEAR_EXACT" if table is None else "TABLE"
        return cls(name, (first + last) / 2, max(abs(last - first), 1e-6), function, table)

    def __call__(self, values: Array) -> Array:
        """Modality values as brightness from 0 to 1."""
        if self.function == "SIGMOID":
            return logistic((values - self.centre) * (4 / self.width))
        centre = self.centre
        width = self.width
        if self.function == "LINEAR":
            centre = centre - 0.5
            width = max(width - 1, 1e-6)
        ramp = np.clip((values - centre) / width + 0.5, 0, 1)
        if self.table is None:
            return ramp
        nearest_entry = (ramp * (len(self.table) - 1) + 0.5).astype(np.int32)
        return self.table.take(nearest_entry)


@dataclass(frozen=True, eq=False)
class Grey:
    """How one image's stored codes are read. The modality value of a level is `offset + slope * level`."""

    levels: Array
    offset: float
    slope: float
    vois: tuple[Voi, ...] = ()

    @classmethod
    def of(
        cls, values: Array, *, inverted: bool = False, padding: Array | None = None, vois: tuple[Voi, ...] = ()
    ) -> "Grey":
        """From the modality value of each code, and a flag for each code that is padding."""
        density = -values if inverted else values
        low = float(density.min())
        steps = np.abs(np.diff(density))
        # A linear table keeps one level for each code, so that nothing is rounded.
        is_linear = np.ptp(steps) < 1e-6 * steps[0]
        step = float(steps[0] if is_linear else np.ptp(density) / (TOP_LEVEL - 1))
        if step == 0:
            step = 1.0
        levels = np.minimum(np.rint((density - low) / step) + 1, TOP_LEVEL).astype(np.uint16)
        if padding is not None:
            levels[padding] = 0
        sign = -1 if inverted else 1
        return cls(levels, sign * (low - step), sign * step, vois)

    @classmethod
    def plain(cls, pixels: Array, *, inverted: bool = False) -> "Grey":
        """For a picture with no grey tags. An 8-bit one was windowed by its maker, so it is shown as it is."""
        codes = np.arange(256**pixels.itemsize, dtype=float)
        vois = (Voi.spanning("As stored", 0, 255),) if pixels.itemsize == 1 else ()
        return cls.of(codes, inverted=inverted, vois=vois)

    @classmethod
    def of_levels(cls) -> "Grey":
        """For pixels that are levels already."""
        return cls(_UNCHANGED, 0.0, 1.0)

    def inverse(self) -> "Grey":
        """With dense and clear swapped, for a negative. Padding stays padding."""
        top = int(self.levels.max())
        levels = np.where(self.levels > 0, top - self.levels + 1, 0).astype(np.uint16)
        return Grey(levels, self.offset + self.slope * (top + 1), -self.slope, self.vois)

    def to_levels(self, pixels: Array) -> Array:
        return pixels.copy() if self.levels is _UNCHANGED else cv2.LUT(pixels, self.levels)

    def window(self, name: str, dark_level: float, bright_level: float) -> Voi:
        return Voi.spanning(name, self.offset + self.slope * dark_level, self.offset + self.slope * bright_level)

    def dragged(self, voi: Voi, wider: float, darker: float) -> Voi:
        """The same curve, e^`wider` times as wide and moved by `darker` widths."""
        step = abs(self.slope)
        width = float(np.clip(voi.width * np.exp(wider), 2 * step, 4 * TOP_LEVEL * step))
        return replace(voi, centre=voi.centre + float(np.sign(self.slope)) * darker * voi.width, width=width)

    def screen_table(self, voi: Voi, negative: bool = False) -> Array:
        """The 8-bit screen value of each level. Padding stays black."""
        brightness = voi(_LEVELS * np.float32(self.slope) + np.float32(self.offset))
        if (self.slope < 0) != negative:
            brightness = 1 - brightness
        table = (brightness * 255 + 0.5).astype(np.uint8)
        table[0] = 0
        return table
