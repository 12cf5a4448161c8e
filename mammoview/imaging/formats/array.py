"""An image that a script holds as an array."""

from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from mammoview.imaging.formats.base import Reader, untagged_header
from mammoview.imaging.formats.samples import as_codes, is_wide, one_channel
from mammoview.imaging.grey import Grey
from mammoview.model.arrays import Array
from mammoview.model.errors import MammoviewError

NAME = Path("array")
_MOST_CHANNELS = 4


class InMemory(Reader):
    def __init__(self, given: ArrayLike) -> None:
        pixels = as_picture(given, "an image")
        self.header = untagged_header(NAME, *pixels.shape[:2])
        codes, _ = as_codes(_narrowed(one_channel(pixels)))
        self._codes = codes.copy()  # The script may go on to change its own.

    def read(self, frame: int) -> tuple[Array, Grey]:
        return self._codes, Grey.plain(self._codes)


def as_picture(given: ArrayLike, what: str) -> Array:
    """(rows, columns), or with a last axis of colours. Axes of length 1, as tensors have, are dropped."""
    pixels = np.squeeze(given)
    is_colour = pixels.ndim == 3 and pixels.shape[2] <= _MOST_CHANNELS
    if pixels.dtype.kind not in "buif" or not (pixels.ndim == 2 or is_colour):
        raise MammoviewError(
            f"{what} is an array of numbers, (rows, columns) or (rows, columns, colours), "
            f"but this is {np.shape(given)} of {pixels.dtype}; of a volume, give one slice"
        )
    return pixels.astype(pixels.dtype.newbyteorder("="), copy=False)


def _narrowed(pixels: Array) -> Array:
    """Whole numbers in a wide type go back to the type that a file had them in, so that the image is recognised."""
    if not is_wide(pixels) or not 0 <= pixels.min() <= pixels.max() <= 65535:
        return pixels
    narrow = pixels.astype(np.min_scalar_type(int(pixels.max())))
    return narrow if np.array_equal(narrow, pixels) else pixels
