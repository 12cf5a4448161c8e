"""How large a mask may be. A file of a few kilobytes can claim gigabytes, so claims are checked before reading."""

from mammoview.imaging.header import check_size
from mammoview.model.errors import MammoviewError

MOST_PIXELS = 64_000_000
MOST_LAYERS = 64
MOST_PARTS = 10_000
MOST_LESION_PIXELS = 16_000_000
"""Of the box round marks that touch, or round all marks that are shaded."""
MOST_SLICE_BYTES = 160_000_000
MOST_VOLUME_BYTES = 1_200_000_000


def check_mask_size(rows: int, columns: int, bytes_a_pixel: int, frames: int = 1) -> None:
    check_size(rows, columns, frames)
    slice_bytes = rows * columns * bytes_a_pixel
    if rows * columns > MOST_PIXELS or slice_bytes > MOST_SLICE_BYTES or slice_bytes * frames > MOST_VOLUME_BYTES:
        raise MammoviewError(
            f"claims {frames:,} x {rows:,} x {columns:,} pixels of {bytes_a_pixel} bytes; the limits for a mask are "
            f"{MOST_PIXELS // 10**6} megapixels and {MOST_SLICE_BYTES // 10**6} MB a slice, "
            f"and {MOST_VOLUME_BYTES // 10**6:,} MB in all"
        )
