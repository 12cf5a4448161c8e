"""A lesion's pixels, toned like another lesion's and drawn at any size. It is for display, and no measure reads it."""

from dataclasses import dataclass

import cv2
import numpy as np

from mammoview.imaging import affine
from mammoview.imaging.grey import Grey
from mammoview.imaging.pyramid import Pyramid
from mammoview.imaging.tiles import Tile, preview_field
from mammoview.imaging.tissue import Tissue
from mammoview.imaging.tone import LesionLevels, Tone, lesion_levels
from mammoview.model.arrays import Array
from mammoview.model.cached import cached_property
from mammoview.model.contour import Contour
from mammoview.model.spacing import Spacing

_FIELD_PER_LENGTH = 1.3
_LEAST_MARGIN_MM = 2.0
_AIR_SHARE = 0.7
"""Of the level of the darkest breast tissue."""
_PREVIEW_GAIN = np.uint16(256)


@dataclass(frozen=True)
class Adjustment:
    """The reader's window, on top of the tone."""

    contrast: float = 1.0
    brightness: float = 0.0
    """As a share of the range from black to white."""
    inverted: bool = False


AS_TONED = Adjustment()


@dataclass(frozen=True, eq=False)
class LesionPicture:
    pyramid: Pyramid | None
    """None for a shape with no image."""
    contour: Contour
    """In the pyramid's pixels."""
    pixel_mm: Array
    """Their width and height."""
    sized: bool
    air: float = 0
    """Levels up to this are no tissue."""

    @classmethod
    def of(cls, tissue: Tissue | None, contour: Contour, spacing: Spacing) -> "LesionPicture":
        """At the stored detail."""
        if not tissue:
            return cls(None, contour, spacing.xy, spacing.known)
        return cls(tissue.pyramid, contour, spacing.xy, spacing.known, _AIR_SHARE * tissue.breast.range[0])

    @classmethod
    def of_preview(cls, preview: bytes, contour: Contour, spacing: Spacing) -> "LesionPicture":
        """Coarser, but it needs no crop to be read."""
        if not preview:
            return cls.of(None, contour, spacing)
        pixels = cv2.imdecode(np.frombuffer(preview, np.uint8), cv2.IMREAD_GRAYSCALE)
        pixel_mm = np.full(2, preview_field(contour, spacing) / len(pixels))
        middle = (len(pixels) - 1) / 2
        moved = Contour((contour.points - contour.box.centre) * spacing.xy / pixel_mm + middle)
        pyramid = Pyramid(pixels * _PREVIEW_GAIN, Grey.of_levels())
        return cls(pyramid, moved, pixel_mm, spacing.known)

    @cached_property
    def levels(self) -> LesionLevels:
        """Not until it is drawn: half of an answer's pictures are out of view."""
        return lesion_levels(self.pyramid, self.contour, self.pixel_mm, self.air) if self.pyramid else LesionLevels()

    @cached_property
    def outline_mm(self) -> Array:
        """From the lesion's middle."""
        return (self.contour.points - self.contour.box.centre) * self.pixel_mm

    @cached_property
    def length_mm(self) -> float:
        """The longer side of the box round it."""
        return float((self.contour.box.size * self.pixel_mm).max())

    @property
    def field_mm(self) -> float:
        """The side of a tile that it fills, with room to judge its margin."""
        return _FIELD_PER_LENGTH * self.length_mm + 2 * _LEAST_MARGIN_MM

    def sample(self, side: int, field_mm: float, centre_mm: tuple[float, float] = (0, 0)) -> Array:
        """Levels of a square, `side` pixels and `field_mm` wide, whose middle is `centre_mm` from the lesion's."""
        if not self.pyramid:
            return np.zeros((side, side), np.uint16)
        step = field_mm / side / self.pixel_mm
        first = self.contour.box.centre + np.array(centre_mm) / self.pixel_mm - step * (side - 1) / 2
        return self.pyramid.sample(affine.scaling(step, first), side, side)

    def greys(self, levels: Array, tone: Tone, adjustment: Adjustment = AS_TONED) -> Array:
        """8-bit, of levels from `sample`. Padding stays black."""
        black, white = self.levels.window_for(tone)
        gain = 255 * adjustment.contrast / (white - black)
        offset = 255 * (0.5 + adjustment.brightness) - gain * (black + white) / 2
        if adjustment.inverted:
            gain = -gain
            offset = 255 - offset
        greys = cv2.addWeighted(levels, gain, levels, 0, offset, dtype=cv2.CV_8U)
        return cv2.bitwise_and(greys, cv2.compare(levels, np.zeros(1), cv2.CMP_GT))

    def outline_in(self, field_mm: float, centre_mm: tuple[float, float] = (0, 0)) -> Array:
        """From 0 to 1 across that square."""
        return (self.outline_mm - centre_mm) / field_mm + 0.5

    def tile(self, side: int, tone: Tone | None = None, field_mm: float = 0) -> Tile:
        """By default in its own tone, and filled by the lesion."""
        field_mm = field_mm or self.field_mm
        greys = self.greys(self.sample(side, field_mm), tone or self.levels.tone)
        return Tile(greys, self.outline_in(field_mm), field_mm, self.sized)
