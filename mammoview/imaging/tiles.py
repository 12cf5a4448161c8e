"""Small square pictures of lesions, at a chosen physical scale."""

from dataclasses import dataclass

import numpy as np

from mammoview.imaging.tissue import Tissue
from mammoview.model.arrays import Array
from mammoview.model.contour import Contour
from mammoview.model.spacing import Spacing


@dataclass(frozen=True, eq=False)
class Tile:
    pixels: Array
    outline: Array
    """From 0 to 1 across the tile."""
    field_mm: float
    sized: bool
    """False if the spacing is a guess, so that no scale bar may be drawn."""


def field_for(contour: Contour, spacing: Spacing) -> float:
    """A side, in mm, that shows the lesion and its margin."""
    longest = float((contour.box.size * spacing.xy).max())
    return longest + float(np.clip(0.9 * longest, 10, 26))


def tile_of(tissue: Tissue | None, contour: Contour, spacing: Spacing, side: int, field_mm: float = 0) -> Tile:
    """Windowed to its own content. Without tissue it is blank but for the outline."""
    field_mm = field_mm or field_for(contour, spacing)
    step = field_mm / side / spacing.xy
    corner = contour.box.centre - step * side / 2
    pixels = np.zeros((side, side), np.uint8)
    if tissue:
        levels = tissue.pyramid.sample(np.column_stack([np.diag(step), corner + step / 2]), side, side)
        sample = levels[::3, ::3][levels[::3, ::3] > 0.7 * tissue.breast.range[0]]
        low, high = np.percentile(sample, [2, 99.8]) if sample.size else (0, 1)
        low, high = low - 0.15 * (high - low), high + 0.05 * (high - low) + 1
        pixels = (np.clip((levels.astype(np.float32) - low) / (high - low), 0, 1) * 255 * (levels > 0)).astype(np.uint8)
    return Tile(pixels, (contour.points - corner) / step / side, field_mm, spacing.known)


def round_length(most: float) -> float:
    """The longest of 1, 2 or 5 times a power of ten that fits, for a scale bar."""
    power = 10 ** np.floor(np.log10(most))
    return float(max(step * power for step in (1, 2, 5) if step * power <= most * (1 + 1e-9)))
