"""How well each metric's score separates two classes."""

import itertools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from mammoview.batch.ahead import ahead
from mammoview.exchange.report import Chart, Series, Sheet, Style, diagonal
from mammoview.model.arrays import Array, Mask
from mammoview.retrieval.metrics import title_of
from mammoview.retrieval.pool import ReferencePool
from mammoview.retrieval.reliability import HeldOutAnswers
from mammoview.stats.binormal import binormal
from mammoview.stats.delong import delong_test
from mammoview.stats.intervals import auc_interval
from mammoview.stats.roc import auc, corners_of, roc_curve
from mammoview.stats.sampling import thinned

VIEWS_JOINED = "by_lesion"
"""Stands beside the metrics' names, for the default metric given all the views of a mass at once."""
ABOUT_DELONG = (
    "DeLong's test takes the patient as the unit and the scores as given. Its p is two-sided, and is not corrected "
    "for the number of comparisons."
)
_SHARES_OF_PATIENTS = (1 / 16, 1 / 8, 1 / 4, 1 / 2)
_FEWEST_REFERENCES = 20
_MOST_QUERIES = 1500


@dataclass(frozen=True)
class Question:
    """Two classes to tell apart. `name` is the one that `Search.pool` takes."""

    name: str
    negatives: str
    positives: str

    @property
    def title(self) -> str:
        return f"{self.positives.capitalize()} against {self.negatives}"


MALIGNANCY = Question("malignancy", negatives="benign", positives="malignant")


@dataclass(frozen=True, eq=False)
class Scores:
    """One metric's, with one value a lesion."""

    truth: Mask
    score: Array
    patients: Array


def roc_chart(name: str, title: str, curves: Mapping[str, tuple[Array, Array]]) -> Chart:
    """From each curve's truth and scores."""
    series = [Series(label, *corners_of(*roc_curve(truth, scores))) for label, (truth, scores) in curves.items()]
    return Chart(name, title, "False-positive fraction", "True-positive fraction", [*series, diagonal()])


def separation(name: str, by_metric: Mapping[str, Scores]) -> tuple[list[Sheet], Chart, dict[str, Any]]:
    """The areas and their differences, the ROC curves, and the summary."""
    rows = []
    curves = {}
    summary: dict[str, Any] = {}
    for metric, scores in by_metric.items():
        title = "Default, views joined" if metric == VIEWS_JOINED else title_of(metric)
        area = auc_interval(scores.truth, scores.score, scores.patients)
        fit = binormal(scores.truth, scores.score)
        az = fit.az if fit else None
        az_error = fit.error if fit else None
        rows.append([title, len(scores.truth), area, az, az_error])
        curves[title] = (scores.truth, scores.score)
        summary[metric] = {"queries": len(scores.truth), "auc": area, "az": az, "az_error": az_error}
    columns = ("Metric", "Queries", "Empirical AUC", "Binormal Az", "Its SE")
    sheets = [Sheet(f"{name}_auc", "Area under the ROC curve", columns, rows)]

    differences, summary["delong"] = _differences(name, by_metric)
    if differences.rows:
        sheets.append(differences)
    return sheets, roc_chart(f"{name}_roc", "ROC of the vote", curves), summary


def _differences(name: str, by_metric: Mapping[str, Scores]) -> tuple[Sheet, list[dict[str, Any]]]:
    """Joined views are left out: their queries are masses, so they cannot be paired with the others."""
    rows = []
    summary = []
    for first, second in itertools.combinations([one for one in by_metric if one != VIEWS_JOINED], 2):
        scores = by_metric[first]
        test = delong_test(scores.truth, scores.score, by_metric[second].score, scores.patients)
        rows.append([title_of(first), title_of(second), *test])
        summary.append({"first": first, "second": second, **test._asdict()})
    columns = ("First", "Second", "AUC, first less second", "z", "p")
    return Sheet(f"{name}_delong", "DeLong's test between metrics", columns, rows), summary


def by_library_size(name: str, pools: Sequence[ReferencePool], answers: Mapping[str, HeldOutAnswers], k: int) -> Chart:
    """The same queries, answered from libraries of fewer patients, each with a metric fitted on it alone."""
    series = [_size_curve(pool, answers[pool.metric], k) for pool in pools]
    return Chart(f"{name}_library_size", "Accuracy against library size", "References", "AUC", series)


def _size_curve(pool: ReferencePool, from_all: HeldOutAnswers, k: int) -> Series:
    # Each patient draws a place from 0 to 1, so that every smaller library lies within the larger ones.
    owners, owner = np.unique(pool.library.owner, return_inverse=True)
    place = np.random.default_rng(0).permutation(len(owners))[owner] / len(owners)
    queries = thinned(from_all.rows, _MOST_QUERIES)
    subsets = [pool.voters & (place < share) for share in _SHARES_OF_PATIENTS]
    subsets = [voters for voters in subsets if voters.sum() >= _FEWEST_REFERENCES]
    answers = [*ahead(lambda voters: pool.with_voters(voters).answer_held_out(queries, k), subsets), from_all]
    sizes = [voters.sum() for voters in (*subsets, pool.voters)]
    areas = [auc(held_out.truth, held_out.score) for held_out in answers]
    return Series(title_of(pool.metric), sizes, areas, Style.LINE_AND_POINTS)
