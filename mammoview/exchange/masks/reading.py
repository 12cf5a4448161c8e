"""The contour that a row's mask gives."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache, partial
from pathlib import Path

import numpy as np

from mammoview.exchange.lesion_table import Record
from mammoview.exchange.masks.choosing import Lesions
from mammoview.exchange.masks.label_maps import label_map
from mammoview.exchange.masks.laying import lay
from mammoview.exchange.masks.limits import MOST_LAYERS, MOST_PIXELS
from mammoview.exchange.masks.pictures import Picture, dicom_picture, read_picture
from mammoview.exchange.masks.turned_images import in_stored_pixels
from mammoview.exchange.masks.volume_files import is_volume, read_volume
from mammoview.imaging.files import ImageFile, file_state
from mammoview.imaging.header import Header
from mammoview.imaging.mammogram import Mammogram
from mammoview.model.arrays import Array
from mammoview.model.contour import Contour
from mammoview.model.errors import FileError, MammoviewError, blaming

_EVEN_SCALE = 0.01


@dataclass(frozen=True)
class Traced:
    contour: Contour
    remark: str = ""
    """What was done to a publisher's mask."""


@dataclass(frozen=True)
class _Slice:
    lesions: Lesions
    size: tuple[int, ...]
    """Columns and rows."""
    was_turned: bool = False


def traced(record: Record, image: Mammogram | None) -> Traced:
    """`image` is the row's own slice."""
    header = image.header if image else None
    path = record.mask
    if path is None:
        raise MammoviewError("the row has no mask")
    found = _slice_or_cause(path, file_state(path), record.frame, header)
    if isinstance(found, str):
        raise FileError(path, found)
    return _traced(found, path, record, image)


def traced_in(mask: ImageFile, record: Record, image: Mammogram) -> Traced:
    """For a DICOM mask that is open already, as one that was fetched into memory is."""
    with blaming(mask.path, "cannot be read"):
        found = _picture_slice(partial(dicom_picture, mask), record.frame, image.header)
    return _traced(found, mask.path, record, image)


def traced_array(pixels: Array, image: Header, label: str) -> Contour:
    """For a mask that a script holds, by the same rules as for a file."""
    size = pixels.shape[1::-1]
    _scale(size, image, may_be_scaled=False)
    return _picture_slice(lambda _: Picture(pixels), 0, image).lesions.chosen(label).contour()


def _traced(found: _Slice, path: Path, record: Record, image: Mammogram | None) -> Traced:
    header = image.header if image else None
    remarks = []
    with blaming(path, "cannot be read"):
        # ITK, which the volumes come from, does not turn pictures.
        is_turned = bool(header and header.turn) and not is_volume(path)
        fits_as_shown = is_turned and header and header.turn.transposed and found.size == (header.rows, header.columns)
        scale = None if fits_as_shown else _scale(found.size, header, record.mask_may_be_scaled)
        lesions = found.lesions.all
        if record.mask_may_be_scaled and not record.label and len(lesions) > 1:
            # A publisher's mask is of one mass, and there is no table in which the user could choose.
            lesion = max(lesions, key=lambda one: one.area)
            share = lesion.area / sum(one.area for one in lesions)
            remarks.append(f"the mask has {len(lesions)} parts; only the largest, {share:.0%} of it, was taken")
        else:
            lesion = found.lesions.chosen(record.label)
        contour = lesion.contour()
        if image and is_turned:
            contour = in_stored_pixels(contour, found.size, image, found.was_turned)
    if scale is not None:
        contour = Contour((contour.points + 0.5) * scale - 0.5)
        remarks.append(f"the mask was {1 / scale[1]:.2f} of its image's size, and was rescaled")
    return Traced(contour, "; ".join(remarks))


def _scale(size: tuple[int, ...], image: Header | None, may_be_scaled: bool) -> Array | None:
    """From the mask's pixels to the image's, if they differ."""
    if image is None or size == (image.columns, image.rows):
        return None
    scale = np.divide((image.columns, image.rows), size)
    if not may_be_scaled or abs(scale[0] / scale[1] - 1) > _EVEN_SCALE:
        raise MammoviewError(f"the mask is {size[0]}x{size[1]} pixels, but its image is {image.columns}x{image.rows}")
    return scale


@lru_cache(maxsize=2)  # Many rows may share one label map, and a refusal costs as much as a reading.
def _slice_or_cause(path: Path, state: tuple[int, ...], frame: int, image: Header | None) -> _Slice | str:
    try:
        if is_volume(path):
            return _volume_slice(path, frame, image)
        return _picture_slice(partial(read_picture, path), frame, image)
    except FileError as error:
        return error.cause
    except MammoviewError as error:
        return str(error)


def _picture_slice(read_page: Callable[[int], Picture], frame: int, image: Header | None) -> _Slice:
    first = read_page(frame)
    size = first.pixels.shape[1::-1]
    pages = _slices_to_read(first.frames, frame, image, size)
    layers = {}
    for index, page in enumerate(pages):
        picture = read_page(page) if index else first
        if labels := label_map(picture, np.zeros(2, int), size):
            layers[index] = labels
    if not layers:
        raise MammoviewError("the mask is empty" if len(pages) == first.frames else _empty_slice(frame))
    return _Slice(Lesions(layers, size, []), size, first.was_turned)


def _volume_slice(path: Path, frame: int, image: Header | None) -> _Slice:
    volume = read_volume(path)
    laid = lay(volume, image)
    size = laid.size[:2]
    pictures = []
    for index in _slices_to_read(laid.size[2], frame, image, size):
        voxels = laid.slice_at(index)
        pictures += [voxels] if volume.is_colour else list(voxels.transpose(2, 0, 1))
    layers = {}
    for index, pixels in enumerate(pictures):
        anatomy = [one.value for one in volume.segments if one.layer == index and not one.may_be_a_mass]
        if anatomy:
            pixels = np.where(np.isin(pixels, anatomy), 0, pixels)
        if labels := label_map(Picture(pixels), laid.start[:2], size):
            layers[index] = labels
    if not layers:
        marked = laid.marked_frames
        if len(pictures) > laid.marks.shape[3] or frame in marked or laid.is_for_any_slice:
            raise MammoviewError("the mask is empty, but for segments that by their names are no masses")
        raise MammoviewError(f"{_empty_slice(frame)}; its marks are on frames {marked[0]} to {marked[-1]}")
    return _Slice(Lesions(layers, size, volume.segments), size)


def _slices_to_read(count: int, frame: int, image: Header | None, size: tuple[int, ...]) -> list[int]:
    """One slice serves any frame. Over a flat image, the slices of a stack are layers."""
    if count == 1:
        return [0]
    if image and image.frames == 1 and count * size[0] * size[1] <= MOST_PIXELS and count <= MOST_LAYERS:
        return list(range(count))
    if image and image.frames != count:
        raise MammoviewError(f"the mask has {count} slices, but its image has {image.frames}")
    if frame >= count:
        raise MammoviewError(f"there is no frame {frame}; frames run from 0 to {count - 1}")
    return [frame]


def _empty_slice(frame: int) -> str:
    return f"the mask is empty on frame {frame}, which is the row's `frame`"
