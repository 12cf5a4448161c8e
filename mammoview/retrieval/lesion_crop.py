"""A lesion as a user's own code is given it: pixels, contour and measures, and never a label."""

import math

import numpy as np

from mammoview.features.catalogue import KEYS
from mammoview.imaging.blanking import blanked_crop
from mammoview.imaging.masks import fill, silhouette
from mammoview.imaging.tiles import tile_of
from mammoview.imaging.tissue import Tissue
from mammoview.model.arrays import Array, Mask
from mammoview.model.cached import cached_property
from mammoview.model.contour import Contour
from mammoview.model.spacing import Spacing
from mammoview.retrieval.measured import Measured


class LesionCrop:
    """A lesion with no image is its silhouette."""

    def __init__(self, tissue: Tissue | None, contour: Contour, spacing: Spacing, features: Array) -> None:
        self._tissue = tissue
        self._on_the_image = contour
        self._features = features
        self.spacing = spacing
        pixels, origin = (tissue.pyramid.pixels, tissue.pyramid.origin) if tissue else silhouette(contour)
        self.pixels: Array = pixels.copy()  # A function that changes it must change nothing else.
        self.origin = (int(origin[0]), int(origin[1]))
        self.contour = Contour(contour.points - origin)

    @classmethod
    def of(cls, lesion: Measured) -> "LesionCrop":
        """Just as a library would keep it, so that a query and its references are read alike."""
        tissue = blanked_crop(lesion.crop, lesion.image, lesion.contour) if lesion.image and lesion.crop else None
        return cls(tissue, lesion.contour, lesion.spacing, lesion.features)

    def as_shape(self) -> "LesionCrop":
        return LesionCrop(None, self._on_the_image, self.spacing, self._features)

    def __repr__(self) -> str:
        rows, columns = self.pixels.shape
        return f"LesionCrop({columns}x{rows} pixels at {self.origin})"

    @cached_property
    def mask(self) -> Mask:
        return fill(self.contour, self.pixels.shape)

    @cached_property
    def values(self) -> Array:
        """From about 0 in the breast's darkest tissue to 1 in its densest, whatever the scanner. Blanks are 0."""
        if not self._tissue:
            return self.mask.astype(np.float32)
        low, high = self._tissue.breast.range
        levels = self._tissue.pyramid.pixels
        return np.where(levels > 0, (levels.astype(np.float32) - low) / (high - low), 0).astype(np.float32)

    @cached_property
    def measures(self) -> dict[str, float]:
        return {key: value for key, value in zip(KEYS, self._features.tolist()) if math.isfinite(value)}

    def square(self, side: int = 224, field_mm: float = 0) -> Array:
        """On square pixels round the lesion, windowed from 0 to 1. By default it shows the lesion and its margin."""
        tile = tile_of(self._tissue, self._on_the_image, self.spacing, side, field_mm)
        if not self._tissue:
            return fill(Contour(tile.outline * side - 0.5), (side, side)).astype(np.float32)
        return tile.pixels / np.float32(255)
