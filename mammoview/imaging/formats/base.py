"""What every format's reader offers."""

from abc import ABC, abstractmethod
from pathlib import Path
from typing import Any

import numpy as np

from mammoview.imaging.grey import TOP_LEVEL, Grey
from mammoview.imaging.header import Header, check_size, position_in_name
from mammoview.model.arrays import Array
from mammoview.model.spacing import Spacing


class Reader(ABC):
    header: Header

    @abstractmethod
    def read(self, frame: int) -> tuple[Array, Grey]:
        """One slice as unsigned 8- or 16-bit codes, and how to read them."""

    def read_reduced(self, frame: int) -> tuple[Array, Grey, int] | None:
        """A quick decode and the factor by which it is smaller, if the format has one."""
        return None

    def verify(self) -> None:
        """Raise if the pixels are not all there."""
        self.read(self.header.frames - 1)


def untagged_header(path: Path, rows: int, columns: int, spacing: Spacing | None = None, **known: Any) -> Header:
    check_size(rows, columns)
    side, view = position_in_name(path.stem)
    spacing = spacing or Spacing.estimated(rows, columns)
    return Header(path, rows, columns, spacing, side=side, view=view, inferred=bool(side or view), **known)


def one_channel(pixels: Array) -> Array:
    """Grey from grey, grey with alpha, or colour. Equal channels keep their exact value."""
    if pixels.ndim == 2:
        return pixels
    if pixels.shape[2] < 3:
        return np.ascontiguousarray(pixels[..., 0])
    return pixels[..., :3].mean(axis=2, dtype=np.float32).round().astype(pixels.dtype)


def as_codes(pixels: Array) -> tuple[Array, Array]:
    """Any grey array as unsigned codes, with the stored value of each code. Wider types are spread over 16 bits."""
    if pixels.dtype == bool:
        pixels = pixels.astype(np.uint8) * 255
    if pixels.dtype.kind in "ui" and pixels.itemsize <= 2:
        unsigned = np.dtype(f"u{pixels.itemsize}")
        lowest = np.iinfo(pixels.dtype).min
        highest = np.iinfo(pixels.dtype).max
        codes = pixels
        if lowest < 0:  # Flipping the sign bit shifts signed values up by half their range.
            codes = pixels.view(unsigned) ^ unsigned.type(-lowest)
        return codes, np.arange(lowest, highest + 1, dtype=float)
    finite = pixels[np.isfinite(pixels)]
    low, high = (float(finite.min()), float(finite.max())) if finite.size else (0.0, 0.0)
    step = (high - low) / TOP_LEVEL or 1.0
    codes = np.rint((np.nan_to_num(pixels, nan=low, posinf=high, neginf=low) - low) / step).astype(np.uint16)
    return codes, low + step * np.arange(TOP_LEVEL + 1)
