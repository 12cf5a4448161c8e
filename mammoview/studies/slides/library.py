"""Building and opening a library of fields, and reading a query's."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from mammoview.batch.outcome import Outcome
from mammoview.batch.progress import Progress, silent
from mammoview.batch.running import Batch
from mammoview.exchange.field_table import SUFFIXES, FieldRecord, read_colour, read_field_source
from mammoview.exchange.lesion_table import Skipped
from mammoview.exchange.outputs import write_png
from mammoview.features.histology import field_vector, shrunk
from mammoview.imaging.files import files_under, pixel_hash
from mammoview.model.arrays import Array
from mammoview.model.errors import MammoviewError, blaming
from mammoview.phantoms.slides import PATTERNS, make_slide
from mammoview.retrieval.two_tier import SlideSearch
from mammoview.review.demo import demo_folder, made_whole
from mammoview.store.fields import Field, read_columns, write_fields
from mammoview.store.library import Library

MOST_QUERY_FIELDS = 200
_FIELDS_A_TRANSACTION = 32
_DEMO_SLIDES_A_SUBTYPE = 4
_DEMO_FIELDS_A_SLIDE = 5
_DEMO_LIBRARY = "synthetic-slides.mvlib"


def measured_fields(source: Path | str, batch: Batch | None = None) -> Iterator[Field | Skipped]:
    rows = read_field_source(Path(source))
    return (batch or Batch()).run(_from_record, rows, len(rows))


def add_fields(library: Path | str, source: Path | str, batch: Batch | None = None) -> Outcome:
    """A field is known by its pixels, so adding it twice adds nothing."""
    outcome = Outcome()
    fields = outcome.good(measured_fields(source, batch))
    store = Library(library, create=True)
    while some := list(itertools.islice(fields, _FIELDS_A_TRANSACTION)):
        write_fields(store, some)
    return outcome


def open_slides(library: Path | str) -> SlideSearch:
    with blaming(library, "cannot be read"):
        return SlideSearch(read_columns(Library(library)))


def read_fields(paths: Sequence[Path]) -> list[Field]:
    """From files and folders."""
    files: list[Path] = []
    for path in paths:
        if path.is_dir():
            files += [file for file in files_under(path) if file.suffix.lower() in SUFFIXES]
        else:
            files.append(path)
    if not 0 < len(files) <= MOST_QUERY_FIELDS:
        raise MammoviewError(f"a query needs 1 to {MOST_QUERY_FIELDS} fields, not {len(files)}")
    return [_field(read_colour(file)) for file in files]


def demo_slides(progress: Progress = silent) -> tuple[Path, Path]:
    """A generated library, and the folder of a slide that is not in it."""
    folder = demo_folder() / "slides"
    if not folder.exists():
        with made_whole(folder) as draft:
            _make_demo(draft, progress)
    return folder / _DEMO_LIBRARY, folder / "query"


def _make_demo(folder: Path, progress: Progress) -> None:
    rng = np.random.default_rng(3)
    store = Library(folder / _DEMO_LIBRARY, create=True)
    subtypes = [(disease, subtype) for disease in PATTERNS for subtype in PATTERNS[disease]]
    slides = list(itertools.product(subtypes, range(1, _DEMO_SLIDES_A_SUBTYPE + 1)))
    for done, ((disease, subtype), number) in enumerate(slides):
        progress(done, len(slides))
        fields = [
            replace(_field(picture), disease=disease, subtype=subtype, slide=f"{subtype} {number}", synthetic=True)
            for picture in make_slide(rng, PATTERNS[disease][subtype], _DEMO_FIELDS_A_SLIDE)
        ]
        write_fields(store, fields)

    query = make_slide(rng, PATTERNS["synthetic glandular"]["tubular"], 4)
    for number, picture in enumerate(query, 1):
        write_png(folder / "query" / f"field-{number}.png", picture)


def _field(rgb: Array) -> Field:
    identity = pixel_hash(rgb)
    picture = shrunk(rgb)
    return Field(id=identity, image=identity, picture=picture, features=field_vector(picture))


def _from_record(record: FieldRecord) -> Field:
    field = _field(read_colour(record.image))
    slide = record.slide or field.id[:8]  # A field with no slide named is a slide of its own.
    return replace(field, disease=record.disease, subtype=record.subtype, slide=slide, patient=record.patient)
