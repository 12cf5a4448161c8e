"""From a row of a table, or a contour on an open image, to a measured lesion."""

import threading
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from mammoview.detection.network import MassCheck
from mammoview.detection.segment import network, segment
from mammoview.exchange.lesion_table import Record
from mammoview.features.catalogue import stored_features
from mammoview.features.core import core_of
from mammoview.features.likeness import likeness
from mammoview.features.measure import Measures, measure
from mammoview.imaging.files import ImageFile, read_image
from mammoview.imaging.mammogram import Mammogram
from mammoview.imaging.masks import trace
from mammoview.imaging.polygons import clipped
from mammoview.imaging.tiles import preview_of
from mammoview.imaging.tissue import Tissue
from mammoview.model.arrays import Array
from mammoview.model.cached import computed_once
from mammoview.model.contour import Contour, Prompt
from mammoview.model.errors import FileError, MammoviewError, blaming
from mammoview.model.labels import MASS_FROM
from mammoview.model.spacing import Spacing
from mammoview.retrieval.references import Query
from mammoview.store.library import Crop, Entry
from mammoview.workflows.home import patient_aliases, patient_in_library

PROMPTS = ("outline", "mask", "box", "click")
_SHAPE_ONLY = Spacing(0.1, 0.1, "unknown", known=False)
_EVEN_SCALE = 0.01


@dataclass(frozen=True, eq=False)
class Measured:
    """A contour with all that is worked out from it, each part when it is first asked for.

    `image` and `crop` are None where there is only a shape.
    """

    contour: Contour
    spacing: Spacing
    image: Mammogram | None = None

    @computed_once
    def crop(self) -> Tissue | None:
        return self.image.tissue.crop(self.contour) if self.image else None

    @computed_once
    def core(self) -> Contour:
        return core_of(self.contour, self.spacing)

    @computed_once
    def measures(self) -> Measures:
        return measure(self.contour, self.spacing, self.crop, self.core)

    @computed_once
    def _check(self) -> MassCheck | None:
        return network().check(self.image.tissue, self.core) if self.image else None

    @property
    def mass_likeness(self) -> float | None:
        """From 0 to 1. Under 0.5, no mass was found in the contour."""
        return self._check.likeness if self._check else None

    @computed_once
    def likeness(self) -> dict[str, float]:
        if not (self.image and self.crop):
            return {}
        header = self.image.header
        return likeness(self.crop, self.core, (header.patient, header.tagged_patient))

    def holds_mass(self) -> bool:
        """For a click. The rest of its answer is begun meanwhile on other threads, so that both cores are used."""
        threading.Thread(target=lambda: self.measures).start()
        holds = self.mass_likeness is not None and self.mass_likeness >= MASS_FROM
        threading.Thread(target=lambda: self.likeness).start()
        return holds

    @property
    def features(self) -> Array:
        return stored_features(self.measures.values | self.likeness)

    def query(self, patient: str = "") -> Query:
        """`patient` is for a shape, which has no header to take one from."""
        if not (self.image and self._check):
            return Query(self.features, (patient,) if patient else ())
        header = self.image.header
        return Query(
            self.features,
            patient_aliases(header),
            self.image.identity,
            header.kind,
            header.synthetic,
            header.modality,
            self.mass_likeness,
            is_partial=self._check.is_partial,
            is_negative=self.image.looks_negative,
        )

    def entry(self, key: str, **fields: Any) -> Entry:
        """As a library stores it. Notes stay behind, since they may name someone."""
        if self.image and self.crop:
            header = self.image.header
            fields |= {name: getattr(header, name) for name in ("side", "view", "modality", "kind", "synthetic")}
            fields |= {"patient": patient_in_library(header), "image": self.image.identity, "frame": self.image.frame}
            fields |= {"crop": Crop.of(self.crop), "preview": preview_of(self.crop, self.contour)}
        entry = Entry(key, self.contour, replace(self.spacing, source="the library"), self.features, **fields)
        return replace(entry, labels=replace(entry.labels, notes=""))


@lru_cache(maxsize=1)  # A click's outline is asked about first, and measured a moment later.
def outlined_on(image: Mammogram, contour: Contour) -> Measured:
    """With nothing worked out yet."""
    return Measured(clipped(contour, image.tissue.bounds), image.spacing, image)


def measure_on(image: Mammogram, contour: Contour) -> Measured:
    """With its measures taken, so that they can be read on any thread."""
    lesion = outlined_on(image, contour)
    _ = lesion.measures
    return lesion


def remeasured(entry: Entry, contour: Contour | None = None) -> Entry:
    """A library's entry with today's features, and perhaps a new contour."""
    crop = entry.tissue()
    contour = clipped(contour, crop.bounds) if contour and crop else contour or entry.contour
    core = core_of(contour, entry.spacing)
    measures = measure(contour, entry.spacing, crop, core)
    features = stored_features(measures.values | (likeness(crop, core, [entry.patient]) if crop else {}))
    return replace(
        entry,
        contour=contour,
        features=features,
        preview=preview_of(crop, contour) if crop else b"",
        version=Entry.version,
    )


def no_mass_remark(likeness: float | None) -> str:
    """For a row that is kept all the same. Empty if there is nothing to say."""
    if likeness is None or likeness >= MASS_FROM:
        return ""
    return f"no mass was found here (mass likeness {likeness:.2f})"


def image_of(record: Record) -> Mammogram:
    if record.image is None:
        raise MammoviewError("a click or a box needs an image")
    with blaming(record.image, "cannot be opened"):
        changed = record.image.stat().st_mtime_ns
    return _read(record.image, changed, record.frame, tuple(record.known.items()))


@lru_cache(maxsize=1)  # Consecutive rows often share an image.
def _read(path: Path, changed: int, frame: int, known: tuple[tuple[str, Any], ...]) -> Mammogram:
    return ImageFile(path, **dict(known)).read(frame)


def source_of(record: Record, prompt: str = "") -> str:
    """Which of the row's columns gives its contour."""
    source = prompt or next((name for name in PROMPTS if getattr(record, name)), "")
    if source not in PROMPTS or not getattr(record, source):
        raise MammoviewError(f"the row has no {prompt or 'outline, mask, box or click'}")
    return source


def contour_of(record: Record, image: Mammogram | None, prompt: str = "", method: str = "network") -> Contour:
    source = source_of(record, prompt)
    if source == "outline" and record.outline:
        return record.outline
    if source == "mask" and record.mask:
        return _mask_contour(record.mask, image, record.mask_may_be_scaled)
    given: Prompt = getattr(record, source)
    return segment((image or image_of(record)).tissue, given, method)


def measure_record(record: Record, prompt: str = "", method: str = "network") -> Measured:
    image = image_of(record) if record.image else None
    contour = contour_of(record, image, prompt, method)
    if image:
        return measure_on(image, contour)
    spacing = record.spacing or _SHAPE_ONLY
    return Measured(contour, spacing)


def origin_of(record: Record, prompt: str = "") -> str:
    return "automatic" if source_of(record, prompt) in ("box", "click") else record.origin or "drawn"


def _mask_contour(path: Path, image: Mammogram | None, may_be_scaled: bool) -> Contour:
    pixels = read_image(path).pixels
    low, high = int(pixels.min()), int(pixels.max())
    if not high:
        raise FileError(path, "the mask is empty")
    # Halfway, so that a mask saved as JPEG loses its ringing.
    contour = trace(pixels > ((low + high) // 2 if low < high else 0))
    if image is None or pixels.shape == image.pixels.shape:
        return contour
    scale = np.divide(image.pixels.shape, pixels.shape)[::-1]
    if not may_be_scaled or abs(scale[0] / scale[1] - 1) > _EVEN_SCALE:
        sizes = (f"{shape[1]}x{shape[0]}" for shape in (pixels.shape, image.pixels.shape))
        raise FileError(path, "the mask is {} pixels, but its image is {}".format(*sizes))
    return Contour((contour.points + 0.5) * scale - 0.5)
