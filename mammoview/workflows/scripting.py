"""One lesion at a time, for scripts."""

from pathlib import Path

from mammoview.detection.calcifications import Calcifications, find_calcifications
from mammoview.detection.segment import segment
from mammoview.imaging.files import ImageFile
from mammoview.imaging.mammogram import Mammogram
from mammoview.model.contour import Contour, Prompt
from mammoview.model.spacing import Spacing
from mammoview.retrieval.answer import Answer, Options
from mammoview.workflows.lesions import Measured, measure_on
from mammoview.workflows.libraries import open_search


def open_image(
    path: Path | str, frame: int = 0, *, spacing: float | Spacing | None = None, patient: str = ""
) -> Mammogram:
    """`spacing`, in mm, and `patient` override the file's own."""
    known: dict[str, object] = {"patient": patient, "patient_is_public": True} if patient else {}
    if spacing is not None:
        known["spacing"] = spacing if isinstance(spacing, Spacing) else Spacing(spacing, spacing)
    return ImageFile(path, **known).read(frame)


def outline(image: Mammogram, prompt: Prompt, method: str = "network") -> Contour:
    """The contour of the mass at a click (x, y), or in a Box."""
    return segment(image.tissue, prompt, method)


def measure(image: Mammogram, contour: Contour) -> Measured:
    return measure_on(image, contour)


def calcifications(image: Mammogram, detector: str = "default") -> Calcifications:
    return find_calcifications(image.tissue, detector)


class OpenLibrary:
    def __init__(self, path: Path | str) -> None:
        self._search = open_search(path)

    def __len__(self) -> int:
        return len(self._search.library)

    def query(self, lesion: Measured, *other_views: Measured, options: Options | None = None) -> Answer:
        return self._search.answer([view.query() for view in (lesion, *other_views)], options)


def open_library(path: Path | str) -> OpenLibrary:
    return OpenLibrary(path)
