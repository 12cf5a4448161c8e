"""One image or lesion at a time."""

from dataclasses import astuple
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from mammoview.detection.calcifications import Calcifications, find_calcifications
from mammoview.detection.segment import segment
from mammoview.exchange.masks.reading import traced_array
from mammoview.imaging.files import ImageFile
from mammoview.imaging.formats.array import NAME, InMemory, as_picture
from mammoview.imaging.mammogram import Mammogram
from mammoview.imaging.masks import fill
from mammoview.model.arrays import Mask
from mammoview.model.contour import Box, Contour
from mammoview.model.errors import MammoviewError
from mammoview.model.spacing import Spacing
from mammoview.retrieval.lesion_crop import LesionCrop
from mammoview.retrieval.measured import Measured, measure_on


def open_image(
    path: Path | str | ArrayLike, frame: int = 0, *, spacing: ArrayLike | Spacing | None = None, patient: str = ""
) -> Mammogram:
    """A file, or an array of (rows, columns). `spacing`, in mm, and `patient` override the file's own."""
    known: dict[str, Any] = {"patient": str(patient), "patient_is_public": True, "issuer": ""} if patient != "" else {}
    if isinstance(spacing, Spacing):
        known["spacing"] = spacing
    elif spacing is not None:
        sizes = _numbers(spacing, (1, 2), "spacing is one size in mm, or those between rows and between columns")
        known["spacing"] = Spacing(sizes[0], sizes[-1])
    if isinstance(path, str | PathLike):
        return ImageFile(Path(path), **known).read(frame)
    return ImageFile(NAME, InMemory(path), **known).read(frame)


def outline(image: Mammogram, prompt: ArrayLike | Box, method: str = "network") -> Contour:
    """The contour of the mass at a click (x, y), or in a box."""
    given = astuple(prompt) if isinstance(prompt, Box) else prompt
    x, y, *far = _numbers(given, (2, 4), "a prompt is a click (x, y) or a box (x0, y0, x1, y1)")
    return segment(_opened(image).tissue, Box.around([[x, y], far]) if far else (x, y), method)


def measure(image: Mammogram, contour: ArrayLike | Contour, label: int | str = "") -> Measured:
    """`contour` may also be its points (x, y), or a mask of the image's size, of which `label` chooses one lesion."""
    image = _opened(image)
    if isinstance(contour, Contour):
        return measure_on(image, contour)
    given = np.squeeze(contour)
    if given.ndim == 1 or given.shape[1:] == (2,):
        return measure_on(image, Contour(given))
    return measure_on(image, traced_array(as_picture(given, "a mask"), image.header, str(label)))


def mask_of(image: Mammogram, contour: Contour) -> Mask:
    """True for the pixels whose centres are inside."""
    return fill(contour, _opened(image).pixels.shape)


def crop_of(lesion: Measured) -> LesionCrop:
    return LesionCrop.of(lesion)


def calcifications(image: Mammogram, detector: str = "default") -> Calcifications:
    return find_calcifications(_opened(image).tissue, detector)


def _opened(image: Mammogram) -> Mammogram:
    if not isinstance(image, Mammogram):
        raise MammoviewError("open the image first: mammoview.open_image(path_or_array, spacing=...)")
    return image


def _numbers(given: ArrayLike, counts: tuple[int, ...], rule: str) -> list[float]:
    numbers = np.ravel(given)
    if len(numbers) not in counts or numbers.dtype.kind not in "iuf":
        raise MammoviewError(rule)
    return numbers.astype(float).tolist()
