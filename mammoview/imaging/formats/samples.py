"""From a decoder's samples, of any type and number of channels, to the 8- or 16-bit codes that an image holds."""

from collections.abc import Callable

import numpy as np

from mammoview.imaging.grey import TOP_LEVEL
from mammoview.model.arrays import Array
from mammoview.model.maths import ceil_div

_BAND_PIXELS = 1_000_000
_SAMPLED_SIDE = 512
_OUTLYING_PERCENT = 0.5
_OUTLYING_SPANS = 10
"""A value is an outlier if it lies this many times the span of the other values beyond them."""


def in_bands(work: Callable[[Array], Array], pixels: Array) -> Array:
    """`work` done on a few rows at a time, so that its wide temporary arrays stay small."""
    first_row = work(pixels[:1])
    result = np.empty((len(pixels), *first_row.shape[1:]), first_row.dtype)
    for band in _bands(pixels):
        result[band] = work(pixels[band])
    return result


def sampled(pixels: Array, side: int = _SAMPLED_SIDE) -> Array:
    """An even grid of the pixels, with at most `side` along the longer side."""
    step = ceil_div(max(pixels.shape[:2]), side)
    return pixels[::step, ::step]


def one_channel(pixels: Array, *, rounded: bool = False) -> Array:
    """Grey from grey, grey with alpha, or colour. Equal channels keep their exact value.

    Floats are only `rounded` to whole numbers for an image's identity.
    """
    if pixels.ndim == 2:
        return pixels
    if pixels.shape[2] < 3:
        return np.ascontiguousarray(pixels[..., 0])

    def mean(band: Array) -> Array:
        red, green, blue = (band[..., channel].astype(np.float32) for channel in range(3))
        grey = (red + green + blue) / 3
        if rounded or pixels.dtype.kind != "f":
            grey = grey.round()
        return grey.astype(pixels.dtype)

    with np.errstate(all="ignore"):
        return in_bands(mean, pixels)


def is_wide(pixels: Array) -> bool:
    """Whether its values have to be spread over 16 bits to become codes."""
    return pixels.dtype.kind == "f" or pixels.itemsize > 2


def as_codes(pixels: Array) -> tuple[Array, Array]:
    """Any grey array as unsigned codes, with the stored value of each code.

    Wider types are spread over 16 bits. Their outliers are clipped, and what is not a number is black.
    """
    if pixels.dtype == bool:
        pixels = pixels.astype(np.uint8) * 255
    if is_wide(pixels):
        return _spread(pixels, *_extremes(pixels, *_fences(pixels)))
    unsigned = np.dtype(f"u{pixels.itemsize}")
    lowest = np.iinfo(pixels.dtype).min
    highest = np.iinfo(pixels.dtype).max
    codes = pixels
    if lowest < 0:  # Flipping the sign bit shifts signed values up by half their range.
        codes = pixels.view(unsigned) ^ unsigned.type(-lowest)
    return codes, np.arange(lowest, highest + 1, dtype=float)


def as_identifying_codes(pixels: Array) -> Array | None:
    """The codes with outliers left in. None if that blanks the picture, which would give many images one identity."""
    if not is_wide(pixels):
        return as_codes(pixels)[0]
    codes, _ = _spread(pixels, *_extremes(pixels, -np.inf, np.inf))
    has_outliers = _extremes(pixels, *_fences(pixels)) != _extremes(pixels, -np.inf, np.inf)
    is_blank = has_outliers and len(np.unique(sampled(codes))) <= 3
    return None if is_blank else codes


def _bands(pixels: Array) -> list[slice]:
    rows = ceil_div(_BAND_PIXELS, pixels.shape[1])
    return [slice(top, top + rows) for top in range(0, len(pixels), rows)]


def _fences(pixels: Array) -> tuple[float, float]:
    """Beyond these lie outliers. Each value counts once, since one that means "no data" may fill all the air."""
    some = sampled(pixels)
    distinct = np.unique(some[np.isfinite(some)])
    if len(distinct) < 16:
        return -np.inf, np.inf
    left_out = max(round(len(distinct) * _OUTLYING_PERCENT / 100), 2)
    low = float(distinct[left_out])
    high = float(distinct[-1 - left_out])
    reach = _OUTLYING_SPANS * (high - low)
    return low - reach, high + reach


def _extremes(pixels: Array, above: float, below: float) -> tuple[float, float]:
    """The least and the greatest of the values between two bounds."""
    found = []
    for band in _bands(pixels):
        values = pixels[band]
        inside = values[(values > np.float64(above)) & (values < np.float64(below))]
        if inside.size:
            found += [float(inside.min()), float(inside.max())]
    return min(found, default=0.0), max(found, default=0.0)


def _spread(pixels: Array, low: float, high: float) -> tuple[Array, Array]:
    step = (high - low) / TOP_LEVEL or 1.0

    def codes_of(band: Array) -> Array:
        if band.dtype == np.float16:  # It cannot count to 65,535.
            band = band.astype(np.float32)
        values = np.nan_to_num(band, nan=low, posinf=high, neginf=low)
        return np.clip(np.rint((values - low) / step), 0, TOP_LEVEL).astype(np.uint16)

    with np.errstate(all="ignore"):
        return in_bands(codes_of, pixels), low + step * np.arange(TOP_LEVEL + 1)
