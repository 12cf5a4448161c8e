"""One small image in each format and codec, which the build must show as the source does."""

from collections.abc import Iterator
from pathlib import Path

import cv2
import imagecodecs
import numpy as np
import tifffile
from PIL import Image
from pydicom import Dataset, FileMetaDataset, uid
from pydicom.encaps import encapsulate

from benchmarks.desktop.program import failure_of, faults
from benchmarks.scoring import Figure
from mammoview.imaging.files import read_image
from mammoview.model.arrays import Array

_DEEP = np.linspace(0, 4095, 96 * 128).reshape(96, 128).astype(np.uint16)
_SHALLOW = (_DEEP >> 4).astype(np.uint8)
_TIFF_CODECS = ("none", "lzw", "zlib", "packbits", "zstd", "lzma", "lerc", "png", "jpeg2000", "jpegxl", "jpegxr")


def codecs(scratch: Path) -> Iterator[Figure]:
    for title, write in (("DICOM", _write_dicoms), ("TIFF", _write_tiffs), ("PNG, PGM, JPEG, BMP", _write_pictures)):
        folder = scratch / write.__name__
        folder.mkdir()
        write(folder)
        paths = sorted(folder.iterdir())
        yield faults(f"{title}, {len(paths)} kinds", [fault for path in paths for fault in _rendering_faults(path)])


def _rendering_faults(path: Path) -> list[str]:
    shown = path.with_name(f"{path.name}-shown.png")
    if failure := failure_of(path.parent, f"render {path.name} -o {shown.name}"):
        return failure
    is_same = np.array_equal(imagecodecs.png_decode(shown.read_bytes()), read_image(path).render())
    return [] if is_same else [f"{path.name} is shown differently"]


def _write_dicoms(folder: Path) -> None:
    streams = {
        uid.JPEGExtended12Bit: imagecodecs.jpeg8_encode(_DEEP, bitspersample=12),
        uid.JPEGLosslessSV1: imagecodecs.jpeg8_encode(_DEEP, lossless=True, bitspersample=12),
        uid.JPEGLSLossless: imagecodecs.jpegls_encode(_DEEP),
        uid.JPEG2000Lossless: imagecodecs.jpeg2k_encode(_DEEP, codecformat="j2k", reversible=True),
        uid.HTJ2KLossless: imagecodecs.htj2k_encode(_DEEP, reversible=True),
    }
    for syntax in (uid.ExplicitVRLittleEndian, uid.DeflatedExplicitVRLittleEndian, uid.RLELossless, *streams):
        dataset = _dataset(_DEEP)
        if syntax == uid.RLELossless:
            dataset.compress(syntax)
        elif syntax in streams:
            dataset.add_new("PixelData", "OB", encapsulate([bytes(streams[syntax])]))
        dataset.file_meta.TransferSyntaxUID = syntax
        dataset.save_as(folder / f"{syntax.keyword}.dcm", enforce_file_format=True)


def _dataset(pixels: Array) -> Dataset:
    dataset = Dataset()
    dataset.file_meta = FileMetaDataset()
    dataset.SOPClassUID = uid.DigitalMammographyXRayImageStorageForPresentation
    dataset.set_pixel_data(pixels, "MONOCHROME2", 12)
    return dataset


def _write_tiffs(folder: Path) -> None:
    for codec in _TIFF_CODECS:
        tifffile.imwrite(folder / f"{codec}.tif", _DEEP, compression=codec)
    tifffile.imwrite(folder / "jpeg.tif", _SHALLOW, compression="jpeg")
    tifffile.imwrite(folder / "webp.tif", np.dstack([_SHALLOW] * 3), compression="webp")
    tifffile.imwrite(folder / "predicted-floats.tif", _DEEP.astype(np.float32), compression="zlib", predictor=True)
    Image.fromarray(_SHALLOW > 128).save(folder / "fax.tif", compression="group4")


def _write_pictures(folder: Path) -> None:
    for name, pixels in (("a.png", _DEEP), ("a.pgm", _DEEP), ("a.jpg", _SHALLOW), ("a.bmp", _SHALLOW)):
        cv2.imwrite(str(folder / name), pixels)
