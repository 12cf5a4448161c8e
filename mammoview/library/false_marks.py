"""Normal tissue for a library: what the mass finder marks on normal films, and away from known masses."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace

from mammoview.batch.rows import contour_of, has_prompt, image_of
from mammoview.batch.running import Batch
from mammoview.detection.masses import find_masses
from mammoview.exchange.lesion_table import Record, Skipped
from mammoview.model.labels import Labels

_BOX_SLACK = 0.12


@dataclass(frozen=True)
class _Film:
    where: str
    records: list[Record]
    count: int


def is_normal_film(record: Record) -> bool:
    """A row that says the whole image is normal, and marks nothing on it."""
    return record.labels.diagnosis == "normal" and not has_prompt(record)


def false_marks(rows: Sequence[Record | Skipped], count: int, batch: Batch) -> list[Record]:
    """Up to `count` rows for each image. A film that fails here fails again in its own row, and is reported there."""
    by_image = defaultdict(list)
    for row in rows:
        if isinstance(row, Record) and row.image:
            by_image[row.image, row.frame].append(row)
    films = [_Film(records[0].where, records, count) for records in by_image.values()]
    marks = []
    for found in batch.run(_find, films, len(films)):
        if not isinstance(found, Skipped):
            marks += found
    return marks


def _find(film: _Film) -> list[Record]:
    first = film.records[0]
    image = image_of(first)
    known = [record.box or contour_of(record, image).box for record in film.records if not is_normal_film(record)]
    made = []
    for number, mark in enumerate(find_masses(image.tissue, film.count, known), 1):
        box = mark.contour.box
        # An outline that runs into a known mass is no longer normal tissue.
        if not any(((box.low < other.high) & (box.high > other.low)).all() for other in known):
            blank = replace(
                first, outline=None, mask=None, mass="", author="mass finder", origin="automatic", remark=""
            )
            marked = replace(blank, click=mark.click, box=box.grown(_BOX_SLACK * box.size), false_mark=True)
            made.append(replace(marked, id=f"{first.id}~normal{number}", labels=Labels("normal"), approved=False))
    return made
