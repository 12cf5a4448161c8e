"""Outlines on images that were converted at another size than the published one."""

from collections.abc import Sequence

from mammoview.imaging.header import Header
from mammoview.model.contour import Contour
from mammoview.model.spacing import Spacing

_ROUNDING_PIXELS = 1.5
PLATES = ((4084, 3328), (3328, 2560))
"""Rows and columns of the digital images in INbreast and BCDR, which depend on the compression plate."""


def even_scale(header: Header, rows: int, columns: int) -> float | None:
    """The image's size as a share of the published one. None if it has other proportions, as after cropping."""
    scale = header.rows / rows
    return scale if abs(header.columns - columns * scale) <= _ROUNDING_PIXELS else None


def scale_among(header: Header, sizes: Sequence[tuple[int, int]]) -> float | None:
    """For a set whose images all have one of a few sizes."""
    if (header.rows, header.columns) in sizes:
        return 1
    scales = (even_scale(header, rows, columns) for rows, columns in sizes)
    return next((scale for scale in scales if scale), None)


def scaled_outline(outline: Contour, scale: float) -> Contour:
    # Pixel centres are at whole numbers, so the image's corner, which stays in place, is at -0.5.
    return outline if scale == 1 else Contour((outline.points + 0.5) * scale - 0.5)


def scaled_spacing(spacing: Spacing, scale: float) -> Spacing:
    return Spacing(spacing.row_mm / scale, spacing.column_mm / scale, spacing.source)


def scale_remark(scale: float | None) -> str:
    if scale is None:
        return "the image is not of a published size; see that the outline lies on the mass"
    return "" if scale == 1 else f"the image is {scale:.2f} of its published size, so the lesion was rescaled"
