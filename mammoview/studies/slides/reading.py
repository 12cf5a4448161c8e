"""Reading microscopy fields: a query's, and those of a table or of folders."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from mammoview.batch.running import Batch
from mammoview.exchange.field_table import SMALLEST_SIDE, SUFFIXES, FieldRecord, read_colour, read_field_source
from mammoview.exchange.lesion_table import Skipped
from mammoview.features.field_encoders import BUILT_IN, FieldEncoder
from mammoview.features.histology import shrunk
from mammoview.imaging.files import files_under, pixel_hash
from mammoview.model.arrays import Array
from mammoview.model.errors import MammoviewError
from mammoview.store.fields import Field

MOST_QUERY_FIELDS = 200
GivenField = Path | str | Array
"""A file, a folder of them, or 8-bit RGB pixels."""


def read_fields(given: Sequence[GivenField]) -> list[Field]:
    """A field that is given twice counts once."""
    sources: list[Path | Array] = []
    for one in given:
        if not isinstance(one, Path | str):
            sources.append(_checked_pixels(one))
        elif Path(one).is_dir():
            sources += [file for file in files_under(Path(one)) if file.suffix.lower() in SUFFIXES]
        else:
            sources.append(Path(one))
    if not 0 < len(sources) <= MOST_QUERY_FIELDS:
        raise MammoviewError(f"a query needs 1 to {MOST_QUERY_FIELDS} fields, not {len(sources)}")
    fields = [field_of(read_colour(one) if isinstance(one, Path) else one) for one in sources]
    return list({field.id: field for field in fields}.values())


def measured_fields(
    source: Path | str, batch: Batch | None = None, encoder: FieldEncoder = BUILT_IN
) -> Iterator[Field | Skipped]:
    rows = read_field_source(Path(source))
    return (batch or Batch()).run(partial(_from_record, encoder), rows, len(rows))


def field_of(rgb: Array, encoder: FieldEncoder = BUILT_IN) -> Field:
    identity = pixel_hash(rgb)
    picture = shrunk(rgb)
    return Field(id=identity, image=identity, picture=picture, features=encoder.vector(picture))


def own_slide(field_id: str) -> str:
    """A field with no slide named is a slide of its own."""
    return field_id[:8]


def _from_record(encoder: FieldEncoder, record: FieldRecord) -> Field:
    field = field_of(read_colour(record.image), encoder)
    return replace(
        field,
        disease=record.disease,
        subtype=record.subtype,
        slide=record.slide or own_slide(field.id),
        patient=record.patient,
        file_name=record.image.name,
    )


def _checked_pixels(pixels: Array) -> Array:
    rgb = np.ascontiguousarray(pixels)
    if rgb.dtype != np.uint8 or rgb.ndim != 3 or rgb.shape[2] != 3:
        raise MammoviewError(f"a field's pixels are uint8 of shape (rows, columns, 3), not {rgb.dtype} of {rgb.shape}")
    sides = rgb.shape[:2]
    if min(sides) < SMALLEST_SIDE or max(sides) > 6 * min(sides):
        raise MammoviewError(f"a field needs {SMALLEST_SIDE} pixels a side, and at most six times its width in length")
    return rgb
