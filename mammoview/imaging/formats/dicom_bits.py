"""Which bits of a DICOM sample are the picture. The data overrule Bits Stored and High Bit."""

import numpy as np

from mammoview.imaging.formats.samples import sampled
from mammoview.model.arrays import Array

_SAMPLED_ROWS = 256


def low_bits(pixels: Array, bits: int, *, signed: bool) -> Array:
    """The lowest `bits` of each sample. Old files keep overlays in the others."""
    spare = max(8 * pixels.itemsize - bits, 0)
    if signed:  # Shifting up and back spreads the sign over the spare bits.
        return (pixels.view(f"i{pixels.itemsize}") << spare) >> spare
    if spare and pixels.max() >> bits:
        return pixels & ((1 << bits) - 1)
    return pixels


def picture_elsewhere(pixels: Array, bits: int, high_bit: int, *, signed: bool) -> Array | None:
    """The picture, if it does not lie in the lowest `bits` of the samples."""
    width = 8 * pixels.itemsize
    if bits >= width:
        return None
    whole = pixels.view(f"i{pixels.itemsize}") if signed else pixels
    least = whole.min() if whole.dtype.kind != "u" else 0  # Unsigned samples need no search for negatives.
    fits = least >= -(1 << bits - 1) and whole.max() < 1 << bits

    shift = high_bit + 1 - bits
    if shift > 0 and high_bit < width:
        uses_lower_bits = (sampled(whole) & ((1 << shift) - 1)).any()
        if not fits or not uses_lower_bits:
            return low_bits(whole >> shift, bits, signed=signed)
    if fits and (signed or least >= 0):
        return None
    if _carries_over(whole, bits):
        return whole
    if whole.dtype.kind == "i" and not signed:  # An unsigned picture that was compressed as a signed one.
        return low_bits(whole.view(f"u{pixels.itemsize}"), bits, signed=False)
    return None


def are_words(data: bytes) -> bool:
    """Whether bytes are the halves of 16-bit samples: then each is much more like the next but one than the next."""
    some = np.frombuffer(data, np.uint8)[: len(data) // 4 * 4].reshape(-1, 4)[::17].astype(int)
    return bool(np.abs(some[:, 0] - some[:, 1]).sum() > 2 * np.abs(some[:, 1] - some[:, 3]).sum())


def _carries_over(pixels: Array, bits: int) -> bool:
    """Whether the spare bits belong to the picture.

    If so, the low bits wrap round wherever the spare ones change. Under an overlay they run smoothly on.
    """
    rows = pixels[:: max(len(pixels) // _SAMPLED_ROWS, 1)].astype(np.int64)
    low = rows & ((1 << bits) - 1)
    jumps = np.concatenate([np.diff(low, axis=axis)[np.diff(rows >> bits, axis=axis) != 0] for axis in (0, 1)])
    return bool(jumps.size and np.median(np.abs(jumps)) > (1 << bits) / 8)
