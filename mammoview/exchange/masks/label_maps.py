"""From a mask's stored values, be they numbers, colours or opacities, to labels on a background of zero."""

from dataclasses import dataclass, field

import cv2
import numpy as np

from mammoview.exchange.masks.limits import check_mask_size
from mammoview.exchange.masks.parts import check_not_inverted
from mammoview.exchange.masks.pictures import Picture
from mammoview.exchange.masks.soft_edges import hardened, has_soft_edges
from mammoview.model.arrays import Array, Mask
from mammoview.model.errors import MammoviewError

PAINTED = 1 << 24
"""Added to a colour's 0xRRGGBB, so that black paint is not the background."""
_VOC_CLASSES = 20
_VOC_VOID = (224, 224, 192)
_JPEG_NOISE = 24


@dataclass(frozen=True, eq=False)
class LabelMap:
    values: Array
    """The box round the marks."""
    start: Array
    """Of that box, as (x, y)."""
    is_colour: bool = False
    indices: dict[int, int] = field(default_factory=dict)
    """The place of each value in the file's palette."""


def label_map(picture: Picture, start: Array, size: tuple[int, ...]) -> LabelMap | None:
    """None if nothing is marked. `picture` begins at `start` in a slice of `size`, which is blank round it."""
    pixels = picture.pixels
    is_whole = pixels.shape[:2] == size[::-1]
    indices: dict[int, int] = {}
    if picture.palette is not None:
        pixels, indices = _without_palette(pixels, picture.palette)
    if pixels.ndim == 3:
        values, strength, is_colour = _of_channels(pixels, picture.is_lossy, is_whole)
    else:
        values = strength = _numbers(pixels, is_whole)
        is_colour = False

    if picture.is_lossy and 0 < strength.max() < _JPEG_NOISE:
        raise MammoviewError("its marks are too faint to have survived JPEG; save it as PNG")
    marked = strength > strength.max() / 10 if picture.is_lossy else values != 0
    left, top, width, height = cv2.boundingRect(marked.view(np.uint8))
    if not width:
        return None
    box = slice(top, top + height), slice(left, left + width)
    start = start + (left, top)
    values = values[box]
    marked = marked[box]
    if picture.is_lossy or has_soft_edges(values, strength[box]):
        values = hardened(values, strength[box], marked, size[0] * size[1])
    check_not_inverted(values != 0, start, size)
    return LabelMap(values, start, is_colour, indices)


def _edge(pixels: Array) -> Array:
    return np.concatenate([pixels[0], pixels[-1], pixels[:, 0], pixels[:, -1]])


def _numbers(pixels: Array, is_whole: bool) -> Array:
    if pixels.dtype == bool:
        return (pixels.view(np.uint8) != 0).view(np.uint8) * np.uint8(255)
    if pixels.dtype.kind == "f":
        pixels = np.nan_to_num(pixels.astype(np.float32), copy=False, posinf=0, neginf=0)
        if is_whole and np.median(_edge(pixels)) < 0 < pixels.max() and (pixels % 1).any():
            return (pixels > 0).view(np.uint8)  # A network's logits.
    pixels = pixels.astype(pixels.dtype.newbyteorder("="), copy=False)
    # Some masks are 1 and 2, or -1 and 1.
    lowest = pixels.min()
    if is_whole and lowest and lowest < pixels.max() and np.median(_edge(pixels)) == lowest and pixels.all():
        return np.where(pixels == lowest, pixels.dtype.type(0), pixels)
    return pixels


def _without_palette(pixels: Array, palette: Array) -> tuple[Array, dict[int, int]]:
    """The indices are the labels where 0 is the background. Paint programs order a palette in any way."""
    pixels = pixels.astype(np.uint8, copy=False) if len(palette) <= 256 else pixels
    used = np.flatnonzero(np.bincount(pixels.ravel()))
    if len(used) > 2 and used[-1] == 255 and used[-2] <= _VOC_CLASSES and tuple(palette[255][:3]) == _VOC_VOID:
        pixels = np.where(pixels == 255, np.uint8(0), pixels)  # Pascal VOC draws a border that belongs to no object.
        used = used[:-1]
    colours = palette[used]
    if len(np.unique(colours, axis=0)) < len(used) or not used.any():
        return pixels, {}
    check_mask_size(pixels.shape[0], pixels.shape[1], 4)
    is_grey = (colours[:, :3] == colours[:, :1]).all()
    values = colours[:, 0] if is_grey else _packed(colours)
    return palette[pixels], dict(zip(values.tolist(), used.tolist()))


def _packed(colours: Array) -> Array:
    packed = np.ones(colours.shape[:-1], np.int32)
    for channel in range(3):
        packed <<= 8
        packed |= colours[..., channel]
    return packed


def _of_channels(pixels: Array, is_lossy: bool, is_whole: bool) -> tuple[Array, Array, bool]:
    """The labels, how strongly each pixel is marked, and whether the labels are colours."""
    has_alpha = pixels.shape[2] in (2, 4)
    colours = pixels[..., :-1] if has_alpha else pixels
    is_grey = all(np.array_equal(colours[..., 0], colours[..., channel]) for channel in range(1, colours.shape[2]))
    alpha = pixels[..., -1]
    is_cut_out = has_alpha and alpha.min() < alpha.max()
    if is_cut_out:
        painted: Mask = alpha > alpha.min()
        if not _is_on_black(colours, painted):
            values = _packed(np.broadcast_to(_bytes(colours), (*alpha.shape, 3)))
            values *= painted
            return values, alpha - alpha.min(), True
        colours = colours * painted[..., None]
    if is_grey:
        values = _numbers(colours[..., 0], is_whole)
        return values, values, False

    colours = np.ascontiguousarray(_bytes(colours))
    background = np.median(_edge(colours), axis=0) if is_whole else np.zeros(3)
    if background.any() and _has_black(colours) and not is_lossy:
        background = np.zeros(3)  # Black on a colour is as inverted as black on white.
    red, green, blue = cv2.split(cv2.absdiff(colours, (*background.round().tolist(), 0)))
    strength = np.maximum(np.maximum(red, green), blue)
    values = _packed(colours)
    values *= strength > 0
    return values, strength, True


def _has_black(colours: Array) -> bool:
    return not cv2.cvtColor(colours, cv2.COLOR_RGB2GRAY).all()


def _is_on_black(colours: Array, painted: Mask) -> bool:
    """Whether what is not transparent is an ordinary mask with a black background, and not just the paint."""
    is_black = colours[..., 0] == 0
    for channel in range(1, colours.shape[2]):
        is_black &= colours[..., channel] == 0
    black = np.count_nonzero(is_black & painted)
    return bool(painted.size / 4 < black < np.count_nonzero(painted))


def _bytes(colours: Array) -> Array:
    if colours.dtype == np.uint8:
        return colours
    top = float(colours.max())
    if colours.dtype.kind == "f" and top <= 1:
        return np.rint(colours * 255).astype(np.uint8)
    return (colours >> 8 if top > 255 and colours.dtype.kind != "f" else colours).astype(np.uint8)
