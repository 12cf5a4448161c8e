"""Answering every row of a lesion table from a library."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from mammoview.batch.outcome import Outcome
from mammoview.batch.rows import measure_record
from mammoview.batch.running import Batch
from mammoview.batch.tables import TableJob
from mammoview.exchange.lesion_table import Record, Skipped
from mammoview.exchange.outputs import refuse_to_overwrite, replacing
from mammoview.library.grouped_patients import GroupedPatients
from mammoview.library.own_vectors import batch_for, own_vectors
from mammoview.library.searching import answer_for, open_search
from mammoview.model.errors import FileError
from mammoview.model.ids import new_id
from mammoview.retrieval.answer import Answer, Neighbour, Options
from mammoview.retrieval.lesion_crop import LesionCrop
from mammoview.retrieval.own_metric import OwnMetric
from mammoview.retrieval.references import Query
from mammoview.store.library import Library

Views = tuple[str, list[Query]]
"""The id of a line, and what is asked about in it."""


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
    as_written: bool = False,
) -> Outcome:
    """Write a line of JSON for each row, or `by_lesion` for each mass with its views joined."""
    refuse_to_overwrite(Path(out), Path(library))
    batch = batch or Batch()
    options = options or Options()
    store = Library(library)
    search = open_search(store, batch.progress)
    if search.library.excluded.all():
        raise FileError(library, "the library is empty; add lesions with `mammoview library add`")

    metric = options.metric if isinstance(options.metric, OwnMetric) else None
    setting = f"query {prompt} {method}"
    if metric:
        setting += new_id()  # Rows of a stopped run are not taken over, since the metric may have changed.
    job = TableJob(
        table, batch_for([metric] if metric else [], batch), as_written=as_written, for_masses="get a verdict"
    )
    work = partial(_query, prompt=prompt, method=method, metric=metric, by_shape=search.is_mostly_shapes)
    results = job.run(work, Path(out), setting)
    own = own_vectors(store, search, metric, batch.progress) if metric else None
    questions = _by_mass(results, job.rows()) if by_lesion else _by_row(results)
    grouped = GroupedPatients({}) if as_written else GroupedPatients.stored()
    with replacing(Path(out)) as draft, draft.open("w", encoding="utf-8") as file:
        for key, views in questions:
            answer = answer_for(search, list(map(grouped.widened, views)), options, by_mass=by_lesion, own=own)
            file.write(json.dumps(answer_line(key, answer, by_lesion)) + "\n")
    return job.outcome


def answer_line(key: str, answer: Answer, by_lesion: bool = False) -> dict[str, Any]:
    line: dict[str, Any] = {
        "id": key,
        "malignancy": round(answer.malignancy, 6),
        "reliability": round(answer.reliability, 6),
        "decided": answer.decided,
        "undecided_because": answer.undecided_because or None,
        "verdict": f"{answer.headline}. {answer.sentence}",
        "mass_likeness": None if answer.mass_likeness is None else round(answer.mass_likeness, 6),
        "suggested_shape": answer.suggested.shape or None,
        "suggested_margin": answer.suggested.margin or None,
    }
    if by_lesion:
        line["view_scores"] = answer.view_scores
        line["views_disagree"] = answer.views_disagree
    line["notes"] = answer.notes
    line["neighbours"] = [_neighbour_entry(neighbour, by_lesion) for neighbour in answer.neighbours]
    line["credits"] = answer.credits
    return line


def _neighbour_entry(neighbour: Neighbour, by_lesion: bool) -> dict[str, Any]:
    entry = {
        "id": neighbour.mass if by_lesion else neighbour.id,
        "similarity": round(neighbour.similarity, 6),
        "diagnosis": neighbour.diagnosis,
        "margin": neighbour.margin,
        "votes": neighbour.votes,
        "birads": neighbour.birads,
        "density": neighbour.density,
        "dataset": neighbour.dataset,
    }
    if by_lesion:
        entry["views"] = neighbour.views
    return entry


def _query(record: Record, prompt: str, method: str, metric: OwnMetric | None, by_shape: bool) -> dict[str, Any]:
    lesion = measure_record(record, prompt, method)
    query = lesion.query(record.patient, record.mass)
    own_vector = metric.vector_of(LesionCrop.of(lesion), "this row", by_shape=by_shape).tolist() if metric else None
    return {
        "id": record.id,
        "mass": _mass_key(record),
        "query": vars(query) | {"features": query.features.tolist(), "own_vector": own_vector},
    }


def _mass_key(record: Record) -> str:
    """The same for the views of one mass. Two patients may both have a lesion called 1."""
    return json.dumps([record.patient, record.mass] if record.mass else record.id)


def _restored(result: dict[str, Any]) -> Query:
    query = Query(**result["query"])
    return replace(query, features=np.array(query.features, np.float32), patients=tuple(query.patients))


def _by_row(results: Iterable[dict[str, Any]]) -> Iterator[Views]:
    for result in results:
        yield result["id"], [_restored(result)]


def _by_mass(results: Iterable[dict[str, Any]], rows: Iterable[Record | Skipped]) -> Iterator[Views]:
    """Each mass as soon as its last view is in, so that only unfinished ones are held."""
    last_view = {_mass_key(row): row.id for row in rows if isinstance(row, Record)}
    waiting: dict[str, Views] = {}
    for result in results:
        query = _restored(result)
        _, views = waiting.setdefault(result["mass"], (query.mass or result["id"], []))
        views.append(query)
        if last_view[result["mass"]] == result["id"]:
            yield waiting.pop(result["mass"])
    yield from waiting.values()  # Their last view failed.
