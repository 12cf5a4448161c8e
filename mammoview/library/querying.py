"""Answering every row of a lesion table from a library."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from mammoview.batch.outcome import Outcome
from mammoview.batch.progress import silent
from mammoview.batch.rows import measure_record
from mammoview.batch.running import Batch
from mammoview.batch.tables import _rows, _run
from mammoview.exchange.lesion_table import Record
from mammoview.exchange.outputs import refuse_to_overwrite, replacing
from mammoview.library.searching import open_search
from mammoview.model.errors import FileError
from mammoview.retrieval.answer import Answer, Options
from mammoview.retrieval.references import Query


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
