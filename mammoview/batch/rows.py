"""From a row of a lesion table to its image, contour and measures."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import Any

from mammoview.detection.segment import segment
from mammoview.exchange.lesion_table import Record, Skipped
from mammoview.exchange.masks.outlines import region_of
from mammoview.exchange.masks.reading import traced
from mammoview.imaging.files import ImageFile, file_state
from mammoview.imaging.mammogram import Mammogram
from mammoview.model.contour import Contour, Prompt
from mammoview.model.errors import MammoviewError
from mammoview.model.findings import TABLE_AUTHOR, TableRow
from mammoview.model.labels import MASS, Labels
from mammoview.model.lexicon import only_masses
from mammoview.model.regions import region_at
from mammoview.model.spacing import Spacing
from mammoview.retrieval.measured import Measured, measure_on, no_mass_remark
from mammoview.store.opinions import is_a_reader

PROMPTS = ("outline", "mask", "box", "click")
_SHAPE_ONLY = Spacing(0.1, 0.1, "unknown", known=False)


def image_of(record: Record) -> Mammogram:
    if record.image is None:
        raise MammoviewError("a click or a box needs an image")
    return _read(record.image, file_state(record.image), record.frame, tuple(record.known.items()))


@lru_cache(maxsize=1)  # Consecutive rows often share an image.
def _read(path: Path, state: tuple[int, ...], frame: int, known: tuple[tuple[str, Any], ...]) -> Mammogram:
    return ImageFile(path, **dict(known)).read(frame)


def has_prompt(record: Record) -> bool:
    """Whether the row marks anything on its image."""
    return any(getattr(record, name) for name in PROMPTS)


def says_nothing_was_found(record: Record) -> bool:
    """It has an image and a reader, but no contour and no label."""
    if has_prompt(record) or not (record.image and is_a_reader(record.author)):
        return False
    return replace(record.labels, notes="") == Labels()


def masses_among(rows: Iterable[Record | Skipped], rule: str) -> Iterator[Record | Skipped]:
    """Other findings are left out, by a `rule` such as "get a verdict"."""
    for row in rows:
        if isinstance(row, Record) and row.kind != MASS:
            yield Skipped(row.where, only_masses(row.kind, rule), fault=False)
        else:
            yield row


def table_row(record: Record, image: Mammogram) -> TableRow:
    """`image` is the row's own slice."""
    is_automatic = source_of(record) in ("box", "click")
    return TableRow(
        name=record.id,
        table=record.table,
        line=record.line,
        image=image.identity,
        frame=image.frame,
        contour=contour_of(record, image),
        origin=origin_of(record),
        author=record.author or TABLE_AUTHOR,
        labels=record.labels,
        mass=record.mass,
        approved=record.approved,
        prompt=(record.box or record.click) if is_automatic else None,
        collection=record.collection,
        density=record.density,
        dataset=record.dataset,
        kind=record.kind,
    )


def table_rows(records: Iterable[Record], slice_at: Callable[[int], Mammogram]) -> list[TableRow | Skipped]:
    """For the rows of one image that mark something on it."""
    rows: list[TableRow | Skipped] = []
    for record in filter(has_prompt, records):
        try:
            rows.append(table_row(record, slice_at(record.frame)))
        except MammoviewError as error:
            rows.append(Skipped(record.where, str(error)))
    return rows


def source_of(record: Record, prompt: str = "") -> str:
    """Which of the row's columns gives its contour."""
    source = prompt or next((name for name in PROMPTS if getattr(record, name)), "")
    if source not in PROMPTS or not getattr(record, source):
        raise MammoviewError(f"the row has no {prompt or 'outline, mask, box or click'}")
    return source


def contour_of(record: Record, image: Mammogram | None, prompt: str = "", method: str = "network") -> Contour:
    source = source_of(record, prompt)
    if source == "outline" and record.outline:
        outline = Contour(record.outline.points)  # A copy, so that what is worked out on it is not kept with the row.
        return region_of(outline, image.bounds if image else None)
    if source == "mask":
        return traced(record, image).contour
    given: Prompt = getattr(record, source)
    image = image or image_of(record)
    if record.kind != MASS:  # The networks would outline whatever there is most like a mass.
        return region_of(region_at(given, image.spacing), image.bounds)
    return segment(image.tissue, given, method)


def remark_of(record: Record, image: Mammogram | None, prompt: str, mass_likeness: float | None) -> str:
    """Why the row deserves a look: what its importer says, how its image and mask were read, and that it is no mass."""
    remarks = [record.remark, no_mass_remark(mass_likeness if record.kind == MASS else None)]
    if image:
        remarks += [remark for remark in image.header.remarks if remark not in image.header.notes]
    if record.mask_may_be_scaled and source_of(record, prompt) == "mask":
        remarks.append(traced(record, image).remark)
    return "; ".join(filter(None, remarks))


def measure_record(record: Record, prompt: str = "", method: str = "network") -> Measured:
    image = image_of(record) if record.image else None
    contour = contour_of(record, image, prompt, method)
    if image:
        return measure_on(image, contour)
    spacing = record.spacing or _SHAPE_ONLY
    return Measured(contour, spacing)


def origin_of(record: Record, prompt: str = "") -> str:
    return "automatic" if source_of(record, prompt) in ("box", "click") else record.origin or "drawn"
