"""The stored values of a mask that is a picture or a DICOM image. No window or stretch is applied to them."""

import warnings
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, cast

import cv2
import numpy as np
from PIL import Image, UnidentifiedImageError

from mammoview.exchange.masks.limits import check_mask_size
from mammoview.imaging.files import ImageFile
from mammoview.imaging.turns import EXIF_ORIENTATION, Turn
from mammoview.model.arrays import Array
from mammoview.model.errors import MammoviewError, blaming

if TYPE_CHECKING:
    from mammoview.imaging.formats.dicom import Dicom

_PILLOWS = ("PNG", "JPEG", "BMP", "GIF", "PPM", "WEBP")
_MOST_PAGES = 2_000


@dataclass(frozen=True, eq=False)
class Picture:
    pixels: Array
    """(rows, columns), or with a last axis of grey and alpha, RGB or RGBA."""
    frames: int = 1
    """Of the file."""
    palette: Array | None = None
    """RGBA for each value of `pixels`."""
    is_lossy: bool = False
    was_turned: bool = False
    """Upright, as its EXIF or TIFF Orientation says."""


def read_picture(path: Path, frame: int) -> Picture:
    """Of a stack, the slice `frame`, or the last if there are fewer."""
    with blaming(path, "cannot be opened"), path.open("rb") as file:
        start = file.read(132)
    if not start:
        raise MammoviewError("the file is empty")
    # Decoders fail on damaged files with every kind of exception.
    with blaming(path, "cannot be read; it may be cut off or damaged", Exception):
        if start[128:] == b"DICM" or start[:2] in (b"\x02\x00", b"\x08\x00"):
            return _dicom(path, frame)
        if start[:4] in (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+"):
            return _tiff(path, frame)
        return _plain(path, start)


def _dicom(path: Path, frame: int) -> Picture:
    from mammoview.exchange.dicom.sop_classes import is_segmentation

    if is_segmentation(path):
        raise MammoviewError("is a DICOM SEG, which names its own image; add or open the file itself")
    return dicom_picture(ImageFile(path), frame)


def dicom_picture(file: ImageFile, frame: int) -> Picture:
    """By the images' reader, so that the slices of a mask come in the same order as those of an image."""
    from mammoview.imaging.formats.dicom_tags import number

    header = file.header
    check_mask_size(header.rows, header.columns, 2)
    codes = file.read(min(frame, header.frames - 1)).pixels
    dataset = cast("Dicom", file.reader).dataset
    if number(dataset, "BitsAllocated", 16) > 16:
        codes = _ranks(codes)
    elif number(dataset, "PixelRepresentation", 0):  # Signed values come shifted up by half their range.
        codes = (codes ^ (1 << (8 * codes.itemsize - 1))).view(f"i{codes.itemsize}")
    return Picture(codes, header.frames, is_lossy=header.lossy)


def _ranks(codes: Array) -> Array:
    """Wide values come spread over 16 bits. Labels are mostly 1, 2, 3, which this gives back."""
    used = np.flatnonzero(np.bincount(codes.ravel()))
    return np.searchsorted(used, codes).astype(np.uint16) if len(used) < 256 else codes


def _tiff(path: Path, frame: int) -> Picture:
    import tifffile

    with tifffile.TiffFile(path) as file:
        if not file.pages:
            raise MammoviewError("the file is cut off before its first image")
        first = file.pages.first
        if len(file.pages) > _MOST_PAGES:
            raise MammoviewError(f"a mask may have at most {_MOST_PAGES:,} pages")
        # Previews and the levels of a pyramid are no slices.
        pages = [page for page in file.pages if page.shape == first.shape]
        page = pages[min(frame, len(pages) - 1)].aspage()
        if page.dtype is None or page.dtype.kind not in "buif":
            raise MammoviewError("its pixels are no plain numbers")
        depth = page.dtype.itemsize * page.samplesperpixel * page.imagedepth
        check_mask_size(page.imagelength, page.imagewidth, depth)
        check_mask_size(max(page.tilelength, 1), max(page.tilewidth, 1), depth * max(page.tiledepth, 1))
        if max(np.add(page.dataoffsets, page.databytecounts)) > file.filehandle.size:
            raise MammoviewError("the file is cut off")
        pixels = page.asarray(maxworkers=1)

        frames = len(pages)
        # Given 3 or 4 slices, tifffile takes them for colours, and notes the array's shape.
        has_planes = page.axes.startswith("S") and (file.is_shaped or page.photometric != tifffile.PHOTOMETRIC.RGB)
        if page.axes.startswith("Z") or (has_planes and frames == 1):
            frames = len(pixels)
            pixels = pixels[min(frame, frames - 1)]
        elif page.axes.startswith("S"):
            pixels = np.moveaxis(pixels, 0, -1)
        if pixels.ndim > 3 or (pixels.ndim == 3 and pixels.shape[2] > 4):
            raise MammoviewError("it has more channels than red, green, blue and alpha; save its slices as pages")
        if page.photometric == tifffile.PHOTOMETRIC.MINISWHITE and pixels.dtype.kind in "bu":
            pixels = _with_blank_corners(pixels)
        palette = None
        if page.photometric == tifffile.PHOTOMETRIC.PALETTE and page.colormap is not None:
            colours = page.colormap.T >> 8 if page.colormap.max() > 255 else page.colormap.T
            palette = np.column_stack([colours, np.full(len(colours), 255)]).astype(np.uint8)
        is_lossy = page.compression in (tifffile.COMPRESSION.JPEG, tifffile.COMPRESSION.OJPEG)
        return _upright(Picture(pixels, frames, palette, is_lossy), page.tags.valueof(EXIF_ORIENTATION))


def _with_blank_corners(pixels: Array) -> Array:
    """Where zero is shown as white, some programs mean the lesion by what is stored, and others by what is shown."""
    corners = pixels[[0, 0, -1, -1], [0, -1, 0, -1]]
    return ~pixels if corners.all() else pixels


def _plain(path: Path, start: bytes) -> Picture:
    with warnings.catch_warnings(action="ignore", category=Image.DecompressionBombWarning):
        try:
            picture = Image.open(path, formats=_PILLOWS)
        except UnidentifiedImageError as error:
            raise MammoviewError("not a PNG, TIFF, BMP, JPEG, GIF, WebP, PGM, DICOM, NRRD or NIfTI mask") from error
    with picture:
        is_deep = picture.format == "PNG" and start[24] == 16  # The bit depth in its first chunk.
        bytes_a_pixel = len(picture.getbands()) * (2 if is_deep else 1)
        check_mask_size(picture.height, picture.width, bytes_a_pixel)
        if picture.format != "MPO" and getattr(picture, "is_animated", False):
            raise MammoviewError("it is an animation; save a stack as TIFF, NRRD or NIfTI")
        palette = None
        if is_deep:  # Pillow would cut 16-bit colour to 8 bits.
            import imagecodecs

            pixels = imagecodecs.png_decode(path.read_bytes())
        elif start[:2] in (b"P2", b"P5"):  # Pillow would rescale the values.
            pixels = cv2.imdecode(np.fromfile(path, np.uint8), cv2.IMREAD_UNCHANGED)
            if pixels is None:
                raise MammoviewError("the file is cut off or damaged")
        elif picture.mode == "P":
            picture.apply_transparency()
            pixels = np.asarray(picture)
            palette = np.zeros((256, 4), np.uint8)
            given = np.reshape(picture.getpalette("RGBA") or [], (-1, 4))
            palette[: len(given)] = given
        elif picture.mode == "CMYK":
            pixels = np.asarray(picture.convert("RGB"))
        elif picture.mode in ("L", "RGB") and "transparency" in picture.info:
            pixels = np.asarray(picture.convert(picture.mode + "A"))
        else:
            pixels = np.asarray(picture)
        is_lossy = picture.format in ("JPEG", "MPO") or (picture.format == "WEBP" and b"VP8L" not in start)
        return _upright(Picture(pixels, 1, palette, is_lossy), picture.getexif().get(EXIF_ORIENTATION))


def _upright(picture: Picture, orientation: object) -> Picture:
    turn = Turn.of_exif(orientation)
    if not turn:
        return picture
    pixels = picture.pixels
    if pixels.ndim == 2:
        return replace(picture, pixels=turn.upright(pixels), was_turned=True)
    channels = [turn.upright(pixels[..., channel]) for channel in range(pixels.shape[2])]
    return replace(picture, pixels=np.dstack(channels), was_turned=True)
