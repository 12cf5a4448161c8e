"""Writing files safely."""

import hashlib
import re
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import imagecodecs
import numpy as np
from PIL import ExifTags, Image, PngImagePlugin

from mammoview.imaging.files import IMAGE_SUFFIXES
from mammoview.imaging.turns import Turn
from mammoview.model.arrays import Array, Mask
from mammoview.model.errors import FileError, blaming

_UNSAFE = re.compile(r'[\x00-\x1f<>:"/\\|?*%]|^\.|^(?=(con|prn|aux|nul|com\d|lpt\d)(\.|$)).', re.IGNORECASE)
_LONGEST_NAME = 180


def file_name(text: str) -> str:
    """Text as one file name on any system. Ordinary ids stay as they are, and different ids stay different."""
    name = _UNSAFE.sub(lambda match: f"%{ord(match[0]):02X}", text)
    if len(name.encode()) <= _LONGEST_NAME:
        return name
    return f"{name[:40]}-{hashlib.sha256(text.encode()).hexdigest()[:16]}"


def refuse_to_overwrite(out: Path, *inputs: Path | None, picture: bool = False) -> None:
    """Neither an input, nor what by its name is some other image or a library."""
    suffix = out.suffix.lower()
    is_expected = picture and suffix == ".png"
    if suffix in (*IMAGE_SUFFIXES, ".mvlib", ".mvann", ".xlsx") and not is_expected:
        raise FileError(out, f"would be {'a PNG' if picture else 'text'}, not {out.suffix}; choose another output")
    if out.exists() and any(given and given.exists() and out.samefile(given) for given in inputs):
        raise FileError(out, "is an input, so it will not be overwritten; choose another output")


def make_folder(folder: Path) -> None:
    with blaming(folder, "cannot be made as a folder"):
        folder.mkdir(parents=True, exist_ok=True)


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A file to write, which becomes `path` once it is whole. A failure leaves what was there."""
    draft = path.with_name(f".{path.stem}.partial{path.suffix}")  # No id gives a name that starts with a dot.
    make_folder(path.parent)
    try:
        with blaming(path, "cannot be written"):
            yield draft
            draft.replace(path)
    except BaseException:
        if draft.exists():
            draft.unlink()
        raise


def write_commented_png(path: Path, pixels: Array, comment: str) -> None:
    text = PngImagePlugin.PngInfo()
    text.add_text("Comment", comment)
    with replacing(path) as draft:  # Tissue does not repeat itself, so only runs are looked for.
        Image.fromarray(pixels).save(draft, "PNG", pnginfo=text, compress_level=1, compress_type=zlib.Z_RLE)


def write_mask(path: Path, mask: Mask, turn: Turn) -> None:
    """With its picture's EXIF orientation, so that every program lays it on that picture in the same way."""
    if not turn:
        write_png(path, mask)
        return
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = turn.exif
    with replacing(path) as draft:
        Image.fromarray(mask * np.uint8(255)).save(draft, "PNG", exif=exif, compress_level=1)


def write_png(path: Path, pixels: Array) -> None:
    """A mask is written as 0 and 255."""
    with replacing(path) as draft:
        grey = pixels.view(np.uint8) * np.uint8(255) if pixels.dtype == bool else np.ascontiguousarray(pixels)
        row_filter = imagecodecs.PNG.FILTER.NONE if pixels.dtype == bool else None
        draft.write_bytes(imagecodecs.png_encode(grey, level=1, filter=row_filter))
