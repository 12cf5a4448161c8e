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
_DEMO_SLIDES, _DEMO_FIELDS = 4, 5


def measured_fields(source: Path | str, batch: Batch | None = None) -> Iterator[Field | Skipped]:
    rows = read_field_source(Path(source))
    return (batch or Batch()).run(_from_record, rows, len(rows))


def add_fields(library: Path | str, source: Path | str, batch: Batch | None = None) -> Outcome:
    """A field is known by its pixels, so adding it twice adds nothing."""
    outcome = Outcome()
    fields = outcome.good(measured_fields(source, batch))
    store = Library(library, create=True)
    while some := list(itertools.islice(fields, 32)):
        write_fields(store, some)
    return outcome


def open_slides(library: Path | str) -> SlideSearch:
    with blaming(library, "cannot be read"):
        return SlideSearch(read_columns(Library(library)))


def read_fields(paths: Sequence[Path]) -> list[Field]:
    """From files and folders."""
    files = [
        file
        for path in paths
        for file in ((f for f in files_under(path) if f.suffix.lower() in SUFFIXES) if path.is_dir() else [path])
    ]
    if not 0 < len(files) <= MOST_QUERY_FIELDS:
        raise MammoviewError(f"a query needs 1 to {MOST_QUERY_FIELDS} fields, not {len(files)}")
    return [_field(read_colour(file)) for file in files]


def demo_slides(progress: Progress = silent) -> tuple[Path, Path]:
    """A generated library, and the folder of a slide that is not in it."""
    folder = demo_folder() / "slides"
    if not folder.exists():
        with made_whole(folder) as draft:
            rng, store = np.random.default_rng(3), Library(draft / "synthetic-slides.mvlib", create=True)
            slides = [
                (disease, *subtype, n + 1)
                for disease, kinds in PATTERNS.items()
                for subtype in kinds.items()
                for n in range(_DEMO_SLIDES)
            ]
            for done, (disease, subtype, pattern, number) in enumerate(slides):
                progress(done, len(slides))
                fields = map(_field, make_slide(rng, pattern, _DEMO_FIELDS))
                write_fields(
                    store,
                    [
                        replace(f, disease=disease, subtype=subtype, slide=f"{subtype} {number}", synthetic=True)
                        for f in fields
                    ],
                )
            for number, picture in enumerate(make_slide(rng, PATTERNS["synthetic glandular"]["tubular"], 4), 1):
                write_png(draft / "query" / f"field-{number}.png", picture)
    return folder / "synthetic-slides.mvlib", folder / "query"


def _field(rgb: Array) -> Field:
    identity, picture = pixel_hash(rgb), shrunk(rgb)
    return Field(identity, identity, picture, field_vector(picture))


def _from_record(record: FieldRecord) -> Field:
    """A field with no slide named is a slide of its own."""
    one = _field(read_colour(record.image))
    return replace(
        one, disease=record.disease, subtype=record.subtype, slide=record.slide or one.id[:8], patient=record.patient
    )
