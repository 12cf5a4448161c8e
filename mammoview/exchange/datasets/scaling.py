"""Outlines on images that were converted at another size than the published one."""

from mammoview.imaging.header import Header
from mammoview.model.contour import Contour
from mammoview.model.spacing import Spacing

_ROUNDING_PIXELS = 1.5


def even_scale(header: Header, rows: int, columns: int) -> float | None:
    """The image's size as a share of the published one. None if it has other proportions, as after cropping."""
    scale = header.rows / rows
    return scale if abs(header.columns - columns * scale) <= _ROUNDING_PIXELS else None


def rescaled(outline: Contour, spacing: Spacing, scale: float) -> tuple[Contour, Spacing]:
    if scale == 1:
        return outline, spacing
    # Pixel centres are at whole numbers, so the image's corner, which stays in place, is at -0.5.
    points = (outline.points + 0.5) * scale - 0.5
    return Contour(points), Spacing(spacing.row_mm / scale, spacing.column_mm / scale, spacing.source)


def scale_remark(scale: float) -> str:
    return "" if scale == 1 else f"the image is {scale:.2f} of its published size, so the lesion was rescaled"
