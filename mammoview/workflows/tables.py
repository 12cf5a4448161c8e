"""Segmenting, measuring and querying every row of a lesion table."""

import json
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from mammoview.detection.segment import mass_likeness
from mammoview.exchange.lesion_table import Record, Skipped, read_lesion_table
from mammoview.exchange.outputs import file_name, make_folder, refuse_to_overwrite, replacing, write_png
from mammoview.exchange.tables import write_table
from mammoview.features.catalogue import KEYS
from mammoview.imaging.masks import fill
from mammoview.model.errors import FileError, MammoviewError
from mammoview.retrieval.answer import Answer, Options
from mammoview.retrieval.references import Query
from mammoview.workflows.batch import Batch
from mammoview.workflows.lesions import contour_of, image_of, measure_record, no_mass_remark
from mammoview.workflows.libraries import open_search
from mammoview.workflows.progress import silent


@dataclass
class Outcome:
    done: int = 0
    skipped: list[Skipped] = field(default_factory=list)
    flagged: list[Skipped] = field(default_factory=list)
    """Done, but worth a look."""

    def raise_first(self) -> None:
        """For work in which no row may fail."""
        if self.skipped:
            raise MammoviewError(str(self.skipped[0]))

    def good(self, results: Iterable[Any]) -> Iterator[Any]:
        for result in results:
            if isinstance(result, Skipped):
                self.skipped.append(result)
            else:
                self.done += 1
                yield result

    def noting_remarks(self, results: Iterable[Any]) -> Iterator[Any]:
        """`good` for results that come as where, remark and value."""
        for where, remark, value in self.good(results):
            if remark:
                self.flagged.append(Skipped(where, remark))
            yield value


def segment_table(
    table: Path | str, out: Path | str, prompt: str = "", method: str = "network", batch: Batch | None = None
) -> Outcome:
    """Write `out/<id>.png`, an image-sized mask, for each row."""
    folder, outcome = Path(out).absolute(), Outcome()
    records = [(row.id, row.image, row.mask) for row in _rows(table) if isinstance(row, Record)]
    inputs = {file.resolve() for _, *files in records for file in files if file}
    for target in (_mask_path(folder, key) for key, *_ in records):
        refuse_to_overwrite(target, target if target.resolve() in inputs else None, picture=True)
    make_folder(folder)
    work = partial(_write_mask, folder=folder, prompt=prompt, method=method)
    for _ in outcome.noting_remarks(_run(work, table, folder / "masks", f"segment {prompt} {method}", batch)):
        pass
    return outcome


def measure_table(
    table: Path | str, out: Path | str, prompt: str = "", method: str = "network", batch: Batch | None = None
) -> Outcome:
    """Write a CSV with `id` and a column for each feature."""
    outcome = Outcome()
    results = _run(
        partial(_features, prompt=prompt, method=method), table, Path(out), f"features {prompt} {method}", batch
    )
    write_table(Path(out), ("id", *KEYS), outcome.noting_remarks(results))
    return outcome


def query_table(
    library: Path | str,
    table: Path | str,
    out: Path | str,
    prompt: str = "",
    method: str = "network",
    batch: Batch | None = None,
    *,
    options: Options | None = None,
    by_lesion: bool = False,
) -> Outcome:
    """Write a line of JSON for each row, or `by_lesion` for each mass with its views joined."""
    refuse_to_overwrite(Path(out), Path(library))
    search = open_search(library, batch.progress if batch else silent)
    outcome = Outcome()
    if search.library.excluded.all():
        raise FileError(library, "the library is empty; add lesions with `mammoview library add`")
    results = _run(partial(_query, prompt=prompt, method=method), table, Path(out), f"query {prompt} {method}", batch)
    with replacing(Path(out)) as draft, draft.open("w", encoding="utf-8") as file:
        for key, views in _joined(outcome.good(results), table) if by_lesion else _single(outcome.good(results)):
            answer = search.answer(views, options, by_case=by_lesion)
            file.write(json.dumps(answer_line(key, answer, by_lesion)) + "\n")
    return outcome


def answer_line(key: str, answer: Answer, by_lesion: bool = False) -> dict[str, Any]:
    neighbours = [
        {"id": n.case if by_lesion else n.id, "similarity": round(n.similarity, 6), "diagnosis": n.diagnosis}
        | {"margin": n.margin, "votes": n.votes}
        | ({"views": n.views} if by_lesion else {})
        for n in answer.neighbours
    ]
    return {
        "id": key,
        "malignancy": round(answer.malignancy, 6),
        "reliability": round(answer.reliability, 6),
        "decided": answer.decided,
        "undecided_because": answer.undecided_because or None,
        "verdict": f"{answer.headline}. {answer.sentence}",
        "mass_likeness": None if answer.mass_likeness is None else round(answer.mass_likeness, 6),
        "suggested_shape": answer.suggested.shape or None,
        "suggested_margin": answer.suggested.margin or None,
        **({"view_scores": answer.view_scores, "views_disagree": answer.views_disagree} if by_lesion else {}),
        "notes": answer.notes,
        "neighbours": neighbours,
    }


def _rows(table: Path | str) -> Iterator[Record | Skipped]:
    """With full paths, which a worker needs."""
    for row in read_lesion_table(Path(table), labels=False):
        yield row.absolute() if isinstance(row, Record) else row


def _run(
    work: Callable[[Record], Any], table: Path | str, out: Path, setting: str, batch: Batch | None
) -> Iterator[Any]:
    refuse_to_overwrite(out, Path(table))
    total = sum(1 for _ in _rows(table))
    make_folder(out.parent)
    return (batch or Batch()).resumable(work, _rows(table), total, out, setting)


def _mask_path(folder: Path, key: str) -> Path:
    return folder / f"{file_name(key)}.png"


def _write_mask(record: Record, folder: Path, prompt: str, method: str) -> list[Any]:
    image = image_of(record)
    contour = contour_of(record, image, prompt, method)
    write_png(_mask_path(folder, record.id), fill(contour, image.pixels.shape))
    return [record.where, no_mass_remark(mass_likeness(image.tissue, contour)), record.id]


def _features(record: Record, prompt: str, method: str) -> list[Any]:
    lesion = measure_record(record, prompt, method)
    values = lesion.measures.values
    cells = [float(f"{values[key]:.7g}") if key in values else None for key in KEYS]
    return [record.where, no_mass_remark(lesion.mass_likeness), [record.id, *cells]]


def _query(record: Record, prompt: str, method: str) -> list[Any]:
    query = measure_record(record, prompt, method).query(record.patient)
    return [record.id, _mass_of(record), vars(query) | {"features": query.features.tolist()}]


def _mass_of(record: Record) -> list[str]:
    return [record.patient, record.mass or record.id, "mass" if record.mass else "row"]


def _restored(fields: dict[str, Any]) -> Query:
    query = Query(**fields)
    return replace(query, features=np.array(query.features, np.float32), patients=tuple(query.patients))


def _single(results: Iterable[list[Any]]) -> Iterator[tuple[str, list[Query]]]:
    return ((key, [_restored(fields)]) for key, _, fields in results)


def _joined(results: Iterable[list[Any]], table: Path | str) -> Iterator[tuple[str, list[Query]]]:
    """Each mass as soon as its last view is in, so that only unfinished ones are held."""
    last = {tuple(_mass_of(row)): row.id for row in _rows(table) if isinstance(row, Record)}
    waiting: dict[tuple[str, ...], list[Query]] = {}
    for key, mass, fields in results:
        waiting.setdefault(tuple(mass), []).append(_restored(fields))
        if last[tuple(mass)] == key:
            yield mass[1], waiting.pop(tuple(mass))
    yield from ((mass[1], views) for mass, views in waiting.items())
