"""A library's answers for a table of other proven masses, such as another hospital's."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np

from mammoview.batch.corrections import Corrections
from mammoview.batch.outcome import Outcome
from mammoview.batch.rows import masses_among, measure_record
from mammoview.batch.running import Batch
from mammoview.exchange.datasets.provenance import dataset_of
from mammoview.exchange.lesion_table import Record, Skipped
from mammoview.exchange.report import Input, Report, Section, Sheet
from mammoview.exchange.sources import read_source
from mammoview.library.grouped_patients import GroupedPatients
from mammoview.library.own_vectors import batch_for, own_vectors
from mammoview.library.searching import answer_for, as_known_to, open_search
from mammoview.model.arrays import Array
from mammoview.model.datasets import DATASETS, credits_for
from mammoview.model.errors import FileError
from mammoview.model.ids import id_from
from mammoview.model.wording import counted
from mammoview.retrieval.answer import Answer, Options
from mammoview.retrieval.lesion_crop import LesionCrop
from mammoview.retrieval.metrics import METRICS
from mammoview.retrieval.own_metric import OwnMetric, OwnVectors
from mammoview.retrieval.references import Query
from mammoview.retrieval.search import Search
from mammoview.retrieval.votes import K
from mammoview.stats.intervals import DRAWS
from mammoview.store.library import Library
from mammoview.store.pseudonyms import hidden
from mammoview.studies.evaluation.accuracy import ABOUT_DELONG, MALIGNANCY, VIEWS_JOINED, Scores, separation
from mammoview.studies.evaluation.metrics import GivenMetric, new_report, own_metrics
from mammoview.studies.evaluation.trust import Verdicts, say_if_unusable, trust

_PROVEN = (MALIGNANCY.negatives, MALIGNANCY.positives)


@dataclass(frozen=True, eq=False)
class _Lesion:
    id: str
    diagnosis: str
    query: Query
    own_vectors: list[Array]
    identifiers: tuple[str, ...]
    """The names and ids in its image's tags."""
    dataset: str

    @property
    def owner(self) -> str:
        """Its patient or, failing that, the best stand-in for one."""
        return next(filter(None, (*self.query.patients, self.query.mass, self.query.image, self.id)))


def evaluate_on_table(
    library: Path | str,
    table: Path | str,
    k: int = K,
    batch: Batch | None = None,
    *,
    metrics: GivenMetric | Sequence[GivenMetric] = (),
    prompt: str = "",
    as_written: bool = False,
) -> tuple[Report, list[Skipped]]:
    """Each row gets the answer that `query` gives it. Nothing is fitted on the table."""
    k = Options(k=k).k
    batch = batch or Batch()
    store = Library(library)
    chosen = own_metrics(metrics)
    search = open_search(store, batch.progress)
    default = search.pool()
    if not (default.voters & default.positive).any() or not (default.voters & ~default.positive).any():
        raise FileError(
            library, f"cannot score: it needs proven benign and malignant masses ({search.library.summary})"
        )

    outcome = Outcome()
    work = partial(_measure, prompt=prompt, metrics=chosen, by_shape=search.is_mostly_shapes)
    lesions = _measured(Path(table), work, batch_for(chosen, batch), outcome, as_written=as_written)
    report = new_report("Evaluation on an external table", store.path, search.library, k, chosen)
    report.inputs.append(_as_input(Path(table), lesions))
    report.settings |= {"prompt": prompt or "the first that a row has", "corrected rows": outcome.corrected}
    report.settings["bootstrap"] = f"{DRAWS} draws of patients, seed 0"
    _add_notes(report, search, lesions, outcome)
    say_if_unusable(report, default.calibration(k).held_out)

    answers = {}
    # A library of shapes answers every built-in metric by shape.
    for metric in ["shape"] if search.is_mostly_shapes else METRICS:
        answers[metric] = [answer_for(search, [one.query], Options(metric, k)) for one in lesions]
    for index, own_metric in enumerate(chosen):
        own = own_vectors(store, search, own_metric, batch.progress)
        answers[own_metric.key] = _own_answers(search, lesions, own, index, k)
    _add_results(report, search, lesions, answers, k)
    return report, outcome.skipped


def _measured(
    table: Path, work: Callable[[Record], _Lesion], batch: Batch, outcome: Outcome, *, as_written: bool
) -> list[_Lesion]:
    written = read_source(table)
    corrections = Corrections() if as_written else Corrections.of(lambda: written, batch)
    outcome.corrected = len(corrections)
    rows = [_if_proven(row) for row in masses_among(corrections.applied(written), "get a verdict")]
    lesions: list[_Lesion] = list(outcome.good(batch.run(work, rows, len(rows))))
    for diagnosis in _PROVEN:
        if len({one.owner for one in lesions if one.diagnosis == diagnosis}) < 2:
            cause = f"needs proven {diagnosis} masses of at least two patients"
            raise FileError(table, f"{cause}; {outcome.skipped[0]}" if outcome.skipped else cause)
    grouped = GroupedPatients({}) if as_written else GroupedPatients.stored()
    return [replace(one, query=grouped.widened(one.query)) for one in lesions]


def _if_proven(row: Record | Skipped) -> Record | Skipped:
    if isinstance(row, Skipped):
        return row
    if row.labels.voting_diagnosis not in _PROVEN:
        return Skipped(row.where, "it is not proven benign or malignant", fault=False)
    return row.absolute()


def _measure(record: Record, prompt: str, metrics: Sequence[OwnMetric], by_shape: bool) -> _Lesion:
    lesion = measure_record(record, prompt)
    vectors = [metric.vector_of(LesionCrop.of(lesion), "this row", by_shape=by_shape) for metric in metrics]
    identifiers = lesion.image.header.identifiers if lesion.image else ()
    dataset = record.dataset or (dataset_of(lesion.image.header) if lesion.image else "")
    query = lesion.query(record.patient, record.mass)
    return _Lesion(record.id, record.labels.voting_diagnosis, query, vectors, identifiers, dataset)


def _as_input(table: Path, lesions: Sequence[_Lesion]) -> Input:
    holds = f"{counted(len(lesions), 'proven lesion')} of {counted(len({one.owner for one in lesions}), 'patient')}"
    if table.is_file():
        return Input.of_file(table, holds)
    return Input(table.name, holds, id_from([(one.id, one.diagnosis, one.query.image) for one in lesions]))


def _add_notes(report: Report, search: Search, lesions: Sequence[_Lesion], outcome: Outcome) -> None:
    shared = {one.owner for one in lesions if search.library.own_rows(as_known_to(search.library, one.query))}
    report.summary |= {"lesions": len(lesions), "patients": len({one.owner for one in lesions})}
    report.summary |= {"patients_in_library": len(shared), "rows_left_out": len(outcome.skipped)}
    if shared:
        report.warn(
            f"NOT EXTERNAL: the library holds {counted(len(shared), 'patient')} of this table. None was answered by "
            "her own rows, but the two share a source."
        )
    if any(one.query.synthetic for one in lesions) and not report.summary["synthetic"]:
        report.summary["synthetic"] = True
        report.warn("SYNTHETIC: the table holds phantoms, which say nothing about real masses.")
    report.notes.append(f"{report.inputs[-1].holds}, answered from a library of {search.library.summary}.")
    datasets = {*search.library.dataset.tolist(), *(one.dataset for one in lesions if one.dataset in DATASETS)}
    report.summary["credits"] = credits_for(sorted(datasets))
    report.notes += [f"Data from {credit}." for credit in report.summary["credits"]]
    report.notes.append("Nothing is fitted on the table. Intervals are 95 %, from resampling its patients.")
    if outcome.skipped:  # Their names and causes may hold paths, which a report must not pass on.
        failed = sum(row.fault for row in outcome.skipped)
        unproven = len(outcome.skipped) - failed
        report.notes.append(
            f"Rows left out: {unproven} that are no proven masses, and {failed} that could not be read."
        )
    if without_id := sum(not one.query.patients for one in lesions):
        report.notes.append(f"{without_id} lesions have no patient id, so the intervals may be too narrow.")


def _own_answers(search: Search, lesions: Sequence[_Lesion], own: OwnVectors, index: int, k: int) -> list[Answer]:
    queries = [replace(one.query, own_vector=one.own_vectors[index]) for one in lesions]
    return [answer_for(search, [query], Options(own.metric, k), own=own) for query in queries]


def _add_results(
    report: Report, search: Search, lesions: Sequence[_Lesion], answers: Mapping[str, list[Answer]], k: int
) -> None:
    truth = np.array([one.diagnosis == MALIGNANCY.positives for one in lesions])
    ids = np.array([hidden(one.id, one.identifiers) for one in lesions], object)
    patients = np.array([hidden(one.owner, one.identifiers) for one in lesions], object)
    scores = {
        metric: Scores(truth, np.array([answer.malignancy for answer in found]), patients)
        for metric, found in answers.items()
    }
    default_metric = search.pool().metric
    default = answers[default_metric]
    columns = {"id": ids, "patient": patients, "diagnosis": np.array([one.diagnosis for one in lesions])}
    columns |= {"truth": truth.astype(int)} | {metric: one.score for metric, one in scores.items()}
    columns["undecided_because"] = np.array([answer.undecided_because for answer in default])

    joined = _views_joined(search, lesions, k)
    sheets, chart, areas = separation(MALIGNANCY.name, scores | ({VIEWS_JOINED: joined} if joined else {}))
    sheets.append(Sheet.of_columns("malignancy_scores", "Every lesion's score", columns))
    text = f"Each row is answered as a query is, and counts whether or not it is decided. {ABOUT_DELONG}"
    report.sections.append(Section(MALIGNANCY.title, text, sheets, [chart]))

    verdicts = Verdicts(
        ids=ids,
        scores=scores[default_metric],
        reliability=np.array([answer.reliability for answer in default]),
        decided=np.array([answer.decided for answer in default]),
        best_similarity=np.array([answer.neighbours[0].similarity if answer.neighbours else 0 for answer in default]),
        are_in_library=False,
    )
    section, reliability = trust(verdicts, "The thresholds were set on the library alone.")
    report.sections.append(section)
    report.summary[MALIGNANCY.name] = {"default_metric": default_metric, **areas, "reliability": reliability}


def _views_joined(search: Search, lesions: Sequence[_Lesion], k: int) -> Scores | None:
    """None if no mass has two views."""
    masses: dict[tuple[str, str, str], list[_Lesion]] = {}
    for one in lesions:
        masses.setdefault((one.owner, one.query.mass or f"\n{one.id}", one.diagnosis), []).append(one)
    if len(masses) == len(lesions):
        return None
    answers = [
        answer_for(search, [one.query for one in views], Options(k=k), by_mass=True) for views in masses.values()
    ]
    return Scores(
        truth=np.array([diagnosis == MALIGNANCY.positives for _, _, diagnosis in masses]),
        score=np.array([answer.malignancy for answer in answers]),
        patients=np.array([owner for owner, _, _ in masses]),
    )
