"""How well each metric's score separates two classes."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from mammoview.exchange.report import Chart, Series, Sheet, Style, diagonal
from mammoview.model.arrays import Array
from mammoview.retrieval.metrics import METRICS
from mammoview.retrieval.pool import ReferencePool
from mammoview.retrieval.references import References
from mammoview.retrieval.reliability import HeldOutAnswers
from mammoview.stats.binormal import binormal
from mammoview.stats.intervals import auc_interval
from mammoview.stats.roc import auc, roc_curve
from mammoview.stats.sampling import thinned

VIEWS_JOINED = "by_lesion"
"""Stands beside the metrics' names, for the default metric given all the views of a mass at once."""
_TITLES = METRICS | {VIEWS_JOINED: "Default, views joined"}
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


def roc_chart(name: str, title: str, curves: Mapping[str, tuple[Array, Array]]) -> Chart:
    """From each curve's truth and scores."""
    series = [Series(label, *roc_curve(truth, scores)) for label, (truth, scores) in curves.items()]
    return Chart(name, title, "False-positive fraction", "True-positive fraction", [*series, diagonal()])


def separation(
    name: str, library: References, answers: Mapping[str, HeldOutAnswers]
) -> tuple[Sheet, Chart, dict[str, Any]]:
    """The areas, the ROC curves and the summary. `answers` is by metric."""
    rows = []
    curves = {}
    summary = {}
    for metric, held_out in answers.items():
        area = auc_interval(held_out.truth, held_out.score, library.owner[held_out.rows])
        fit = binormal(held_out.truth, held_out.score)
        az = fit.az if fit else None
        az_error = fit.error if fit else None
        rows.append([_TITLES[metric], len(held_out), area, az, az_error])
        curves[_TITLES[metric]] = (held_out.truth, held_out.score)
        summary[metric] = {"queries": len(held_out), "auc": area, "az": az, "az_error": az_error}
    columns = ("Metric", "Queries", "Empirical AUC", "Binormal Az", "Its SE")
    sheet = Sheet(f"{name}_auc", "Area under the ROC curve", columns, rows)
    return sheet, roc_chart(f"{name}_roc", "ROC of the vote", curves), summary


def by_library_size(name: str, pools: Sequence[ReferencePool], answers: Mapping[str, HeldOutAnswers], k: int) -> Chart:
    """The same queries, answered from libraries of fewer patients, each with a metric fitted on it alone."""
    series = [_size_curve(pool, answers[pool.metric], k) for pool in pools]
    return Chart(f"{name}_library_size", "Accuracy against library size", "References", "AUC", series)


def _size_curve(pool: ReferencePool, from_all: HeldOutAnswers, k: int) -> Series:
    # Each patient draws a place from 0 to 1, so that every smaller library lies within the larger ones.
    owners, owner = np.unique(pool.library.owner, return_inverse=True)
    place = np.random.default_rng(0).permutation(len(owners))[owner] / len(owners)
    queries = thinned(from_all.rows, _MOST_QUERIES)
    sizes = []
    areas = []
    for share in _SHARES_OF_PATIENTS:
        voters = pool.voters & (place < share)
        if voters.sum() < _FEWEST_REFERENCES:
            continue
        smaller = ReferencePool(pool.library, voters, pool.positive, pool.metric)
        held_out = smaller.answer_held_out(queries, k)
        sizes.append(voters.sum())
        areas.append(auc(held_out.truth, held_out.score))
    sizes.append(pool.voters.sum())
    areas.append(auc(from_all.truth, from_all.score))
    return Series(METRICS[pool.metric], sizes, areas, Style.LINE_AND_POINTS)
