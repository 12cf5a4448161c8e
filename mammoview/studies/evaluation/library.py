"""The whole evaluation of a library."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np

from mammoview.batch.progress import Progress, silent
from mammoview.exchange.report import Report, Section
from mammoview.library.searching import open_search
from mammoview.model.errors import FileError
from mammoview.retrieval.metrics import METRICS
from mammoview.retrieval.search import Search
from mammoview.retrieval.votes import K
from mammoview.store.library import Library
from mammoview.studies.evaluation import accuracy
from mammoview.studies.evaluation.fractal_paper import FEWEST_OF_A_CLASS, fractal_study
from mammoview.studies.evaluation.retrieval_paper import threshold_sweep
from mammoview.studies.evaluation.trust import trust

MOST_QUERIES = 5000
_QUESTIONS = {"malignancy": ("benign", "malignant"), "mass": ("normal tissue", "masses")}
_STEPS = 5


def evaluate_library(library: Library | Path | str, k: int = K, progress: Progress = silent) -> Report:
    """Every figure is out of fold: no patient is answered by their own rows, or by anything fitted on them."""
    store = library if isinstance(library, Library) else Library(library)
    search = open_search(store, progress)
    references = search.library
    report = Report("Library evaluation", [f"{references.summary}. K = {k}."])
    report.notes.append(
        "Patients are held out in ten folds, and all fitting is inside them. Intervals are 95 %, from resampling "
        "patients."
    )
    report.summary = {
        "lesions": len(references),
        "patients": len(set(references.owner)),
        "k": k,
        "synthetic": bool(references.synthetic.any()),
    }
    if references.synthetic.any():
        report.notes.insert(0, "SYNTHETIC: these figures come from phantoms and say nothing about real masses.")
    if unknown := int((references.voters & (references.patient == "")).sum()):
        report.notes.append(f"{unknown} lesions have no patient id, so their other images may be answering them.")

    for number, question in enumerate(_QUESTIONS):
        progress(2 * number, _STEPS)
        _evaluate(report, search, question, k, partial(progress, 2 * number + 1, _STEPS))
    progress(_STEPS - 1, _STEPS)
    voters = np.flatnonzero(references.voters)
    masses = references.take(voters[:: len(voters) // MOST_QUERIES + 1])
    if min(masses.malignant.sum(), (~masses.malignant).sum()) >= FEWEST_OF_A_CLASS and len(set(masses.fold)) > 1:
        sections, report.summary["fractal_paper"] = fractal_study(store, masses)
        report.sections += sections
    else:
        report.leave_out(
            "the fractal paper", f"it needs {FEWEST_OF_A_CLASS} benign and {FEWEST_OF_A_CLASS} malignant masses"
        )
    if not report.sections:
        raise FileError(
            store.path,
            f"cannot be evaluated: that needs two proven classes, each from several patients ({references.summary})",
        )
    return report


def _evaluate(report: Report, search: Search, question: str, k: int, halfway: Callable[[], None]) -> None:
    library, classes = search.library, _QUESTIONS[question]
    pools = {pool.metric: pool for pool in (search.pool(question, metric) for metric in METRICS)}
    default, title = next(iter(pools.values())), f"{classes[1].capitalize()} against {classes[0]}"
    if min(len(set(library.owner[default.voters & side])) for side in (default.positive, ~default.positive)) < 2:
        report.leave_out(title.lower(), "it needs both from at least two patients")
        return
    rows = np.flatnonzero(default.voters)
    if len(rows) > MOST_QUERIES:
        rows = rows[:: len(rows) // MOST_QUERIES + 1]
        report.notes.append(f"{title}: an even sample of {len(rows):,} lesions was asked, against the whole library.")
    answers = {metric: pool.trials(rows, k) for metric, pool in pools.items()}
    cases = default.one_row_a_case(rows)
    joined = (
        {"Default, views joined": default.trials(cases, k, by_case=True)}
        if question == "malignancy" and len(cases) < len(rows)
        else {}
    )
    sheet, roc, summary = accuracy.separation(question, library, answers | joined)
    summary = {
        "default_metric": default.metric,
        **{"by_lesion" if name in joined else name: found for name, found in summary.items()},
    }
    halfway()
    sizes = accuracy.by_library_size(question, dict(list(pools.items())[:2]), answers, k)
    report.sections.append(
        Section(title, "Each lesion is answered from other patients' references.", [sheet], [roc, sizes])
    )
    if question == "malignancy":
        for name, (section, found) in (
            ("likeness", accuracy.likeness(library, default.voters, answers)),
            ("reliability", trust(default, answers[default.metric])),
        ):
            report.sections.append(section)
            summary[name] = found
    if "paper" in pools:
        section, summary["retrieval_paper"] = threshold_sweep(
            question, classes, (pools["paper"], answers["paper"]), (default, answers[default.metric])
        )
        report.sections.append(section)
    else:
        report.leave_out(
            f"the retrieval paper on {classes[1]}", "its features need pixels, and this library holds shapes"
        )
    report.summary[question] = summary
