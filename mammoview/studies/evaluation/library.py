"""The whole evaluation of a library."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path

import numpy as np

from mammoview.batch.progress import Progress, silent
from mammoview.exchange.report import Report, Section, Sheet
from mammoview.library.own_vectors import own_vectors
from mammoview.library.searching import open_search
from mammoview.model.errors import FileError
from mammoview.retrieval.answer import Options
from mammoview.retrieval.metrics import METRICS
from mammoview.retrieval.own_metric import OwnVectors
from mammoview.retrieval.pool import ReferencePool
from mammoview.retrieval.references import FOLDS, References
from mammoview.retrieval.reliability import HeldOutAnswers
from mammoview.retrieval.search import Search
from mammoview.retrieval.votes import K
from mammoview.stats.intervals import DRAWS
from mammoview.stats.sampling import thinned
from mammoview.store.library import Library
from mammoview.studies.evaluation.accuracy import (
    ABOUT_DELONG,
    MALIGNANCY,
    VIEWS_JOINED,
    Question,
    Scores,
    by_library_size,
    separation,
)
from mammoview.studies.evaluation.fractal_paper import FEWEST_OF_A_CLASS, fractal_study, has_enough_of_each_class
from mammoview.studies.evaluation.likeness import likeness
from mammoview.studies.evaluation.metrics import GivenMetric, new_report, own_metrics
from mammoview.studies.evaluation.retrieval_paper import threshold_sweep
from mammoview.studies.evaluation.trust import held_out_verdicts, say_if_unusable, trust

MOST_QUERIES = 5000
_MASS = Question("mass", negatives="normal tissue", positives="masses")
_STEPS = 5
"""Two for each question, and one for the fractal paper."""


def evaluate_library(
    library: Library | Path | str,
    k: int = K,
    progress: Progress = silent,
    *,
    metrics: GivenMetric | Sequence[GivenMetric] = (),
) -> Report:
    """Every figure is out of fold: no patient is answered by their own rows, or by anything fitted on them.

    The user's own `metrics` are set beside the built-in ones.
    """
    k = Options(k=k).k
    store = library if isinstance(library, Library) else Library(library)
    chosen = own_metrics(metrics)
    search = open_search(store, progress)
    own = [own_vectors(store, search, metric, progress) for metric in chosen]
    references = search.library
    report = new_report("Library evaluation", store.path, references, k, chosen)
    _add_notes(report, references, k)
    for number, question in enumerate((MALIGNANCY, _MASS)):
        progress(2 * number, _STEPS)
        _add_question(report, search, question, own, k, halfway=partial(progress, 2 * number + 1, _STEPS))
    progress(_STEPS - 1, _STEPS)
    _add_fractal_paper(report, store, references)
    if not report.sections:
        cause = f"that needs two proven classes, each from several patients ({references.summary})"
        raise FileError(store.path, f"cannot be evaluated: {cause}")
    return report


def _add_notes(report: Report, references: References, k: int) -> None:
    report.summary |= {"lesions": len(references), "patients": len(set(references.owner))}
    report.settings |= {
        "folds": f"{FOLDS}, by a hash of the patient",
        "bootstrap": f"{DRAWS} draws of patients, seed 0",
    }
    report.notes.append(f"{references.summary}. K = {k}.")
    report.notes += [f"Data from {credit}." for credit in references.credits]
    report.notes.append(
        "Patients are held out in ten folds, and all fitting is inside them. Intervals are 95 %, from resampling "
        "patients."
    )
    without_id = int((references.voters & (references.patient == "")).sum())
    if without_id:
        report.notes.append(f"{without_id} lesions have no patient id, so their other images may be answering them.")


def _add_question(
    report: Report, search: Search, question: Question, own: Sequence[OwnVectors], k: int, halfway: Callable[[], None]
) -> None:
    # A library of shapes answers every built-in metric by shape, which leaves one pool of them.
    metrics: list[str | OwnVectors] = [*METRICS, *own]
    pools = {}
    for metric in metrics:
        pool = search.pool(question.name, metric)
        pools[pool.metric] = pool
    default = search.pool(question.name)
    if not _has_two_patients_of_each_class(default):
        report.leave_out(question.title.lower(), "it needs both from at least two patients")
        return

    rows = np.flatnonzero(default.voters)
    if len(rows) > MOST_QUERIES:
        rows = thinned(rows, MOST_QUERIES)
        report.notes.append(
            f"{question.title}: an even sample of {len(rows):,} lesions was asked, against the whole library."
        )
    answers = {metric: pool.answer_held_out(rows, k) for metric, pool in pools.items()}
    compared = dict(answers)
    first_views = default.first_views(rows)
    if question is MALIGNANCY and len(first_views) < len(rows):
        compared[VIEWS_JOINED] = default.answer_held_out(first_views, k, by_mass=True)
    owner = search.library.owner
    scores = {metric: Scores(one.truth, one.score, owner[one.rows]) for metric, one in compared.items()}
    sheets, roc_chart, areas = separation(question.name, scores)
    summary = {"default_metric": default.metric, **areas}
    halfway()

    # Each curve answers every query four more times, so only the first two metrics get one.
    size_chart = by_library_size(question.name, list(pools.values())[:2], answers, k)
    text = f"Each lesion is answered from other patients' references. {ABOUT_DELONG}"
    sheets.append(_every_score(question, default, answers))
    report.sections.append(Section(question.title, text, sheets, [roc_chart, size_chart]))
    if question is MALIGNANCY:
        say_if_unusable(report, answers[default.metric])
        section, summary["likeness"] = likeness(search.library, default.voters, answers)
        report.sections.append(section)
        verdicts = held_out_verdicts(default, answers[default.metric])
        section, summary["reliability"] = trust(verdicts, "Each fold's thresholds were set on the other folds.")
        report.sections.append(section)
    if "paper" in pools:
        section, summary["retrieval_paper"] = threshold_sweep(question, pools, answers, default.metric)
        report.sections.append(section)
    else:
        why = "its features need pixels, and this library holds shapes"
        report.leave_out(f"the retrieval paper on {question.positives}", why)
    report.summary[question.name] = summary


def _every_score(question: Question, default: ReferencePool, answers: Mapping[str, HeldOutAnswers]) -> Sheet:
    """All that is needed to work the areas and their tests out again."""
    library = default.library
    held_out = answers[default.metric]
    rows = held_out.rows
    columns = {"id": library.id[rows], "patient": library.owner[rows], "fold": held_out.fold}
    columns |= {"diagnosis": library.diagnosis[rows], "truth": held_out.truth.astype(int)}
    columns |= {metric: one.score for metric, one in answers.items()}
    return Sheet.of_columns(f"{question.name}_scores", "Every lesion's score and fold", columns, keys="id")


def _has_two_patients_of_each_class(pool: ReferencePool) -> bool:
    positives = set(pool.library.owner[pool.voters & pool.positive])
    negatives = set(pool.library.owner[pool.voters & ~pool.positive])
    return len(positives) >= 2 and len(negatives) >= 2


def _add_fractal_paper(report: Report, store: Library, references: References) -> None:
    masses = references.take(thinned(np.flatnonzero(references.voters), MOST_QUERIES))
    if has_enough_of_each_class(masses) and len(set(masses.fold)) > 1:
        sections, report.summary["fractal_paper"] = fractal_study(store, masses)
        report.sections += sections
    else:
        why = f"it needs {FEWEST_OF_A_CLASS} benign and {FEWEST_OF_A_CLASS} malignant masses"
        report.leave_out("the fractal paper", why)
