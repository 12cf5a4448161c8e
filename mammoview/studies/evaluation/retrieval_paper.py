"""Wang, Park and Zheng's sweep: accuracy among the queries whose best match passes a rising threshold."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from mammoview.exchange.report import Chart, Section, Series, Sheet, Style
from mammoview.model.arrays import Array, Mask
from mammoview.retrieval import votes
from mammoview.retrieval.pool import ReferencePool
from mammoview.retrieval.reliability import HeldOutAnswers
from mammoview.stats.binormal import binormal
from mammoview.stats.roc import auc
from mammoview.studies.evaluation.accuracy import Question
from mammoview.studies.evaluation.trust import held_out_reliability

THRESHOLDS = np.arange(10) / 10
_FEWEST_OF_A_CLASS = 5
_FIGURE_TITLES = {"D1": "Figure 2. D1", "D2": "Figure 3. D2", "Learned": "The learned metric, by its own reliability"}


class Trend(NamedTuple):
    """A straight line through the areas. The subsets are nested, so p is descriptive."""

    slope: float = np.nan
    r_squared: float = np.nan
    standard_error: float = np.nan
    p: float = np.nan


def trend(thresholds: Array, areas: Array) -> Trend:
    from scipy.special import stdtr  # scipy.stats would take longer to load than the whole sweep.

    kept = np.isfinite(areas)
    thresholds = thresholds[kept]
    areas = areas[kept]
    if len(areas) < 3 or np.ptp(areas) == 0:
        return Trend()
    slope, intercept = np.polyfit(thresholds, areas, 1)
    residuals = areas - intercept - slope * thresholds
    freedom = len(areas) - 2
    standard_error = np.sqrt((residuals**2).sum() / freedom)
    slope_error = standard_error / (thresholds.std() * np.sqrt(len(areas)))
    return Trend(
        slope=float(slope),
        r_squared=float(np.corrcoef(thresholds, areas)[0, 1] ** 2),
        standard_error=float(standard_error),
        p=float(2 * stdtr(freedom, -abs(slope) / slope_error)) if slope_error else 0.0,
    )


@dataclass(frozen=True, eq=False)
class _Sweep:
    """One value a threshold, or NaN where too few queries pass it."""

    az: Array
    az_error: Array
    auc: Array
    trend: Trend


def _sweep(truth: Mask, score: Array, reliability: Array) -> _Sweep:
    az = np.full(len(THRESHOLDS), np.nan)
    az_error = az.copy()
    empirical = az.copy()
    for index, threshold in enumerate(THRESHOLDS):
        passes = reliability >= threshold
        if min((passes & truth).sum(), (passes & ~truth).sum()) < _FEWEST_OF_A_CLASS:
            continue
        empirical[index] = auc(truth[passes], score[passes])
        if fit := binormal(truth[passes], score[passes]):
            az[index] = fit.az
            az_error[index] = fit.error
    return _Sweep(az=az, az_error=az_error, auc=empirical, trend=trend(THRESHOLDS, az))


def threshold_sweep(
    question: Question, pools: Mapping[str, ReferencePool], answers: Mapping[str, HeldOutAnswers], default_metric: str
) -> tuple[Section, dict[str, Any]]:
    """The paper's two decision indices, with the default metric beside them. `pools` and `answers` are by metric."""
    paper = answers["paper"]
    similarity, _ = held_out_reliability(pools["paper"], paper)
    rank_weights = votes.rank_weighted(votes.inverse_square(paper.distances))
    d2 = votes.share(rank_weights, pools["paper"].positive[paper.neighbours])
    default = answers[default_metric]
    reliability, _ = held_out_reliability(pools[default_metric], default)
    sweeps = {
        "D1": _sweep(paper.truth, paper.score, similarity),
        "D2": _sweep(paper.truth, d2, similarity),
        "Learned": _sweep(default.truth, default.score, reliability),
    }
    passing = {
        question.negatives: _count_passing(similarity[~paper.truth]),
        question.positives: _count_passing(similarity[paper.truth]),
    }

    text = (
        f"{question.title}, by the paper's 14 features and decision indices, with whole patients left out. "
        "The learned metric is swept by its own reliability, which also counts how clear the score is. "
        "The subsets are nested, so Table 3's p only describes."
    )
    sheets = _tables(question.name, passing, sweeps)
    charts = _figures(question.name, passing, sweeps)
    summary: dict[str, Any] = {"thresholds": THRESHOLDS}
    for index, sweep in sweeps.items():
        summary[index] = {"az": sweep.az, "az_error": sweep.az_error, "auc": sweep.auc, "slope": sweep.trend.slope}
    return Section(f"Retrieval paper: {question.positives}", text, sheets, charts), summary


def _count_passing(similarity: Array) -> list[int]:
    return [int((similarity >= threshold).sum()) for threshold in THRESHOLDS]


def _tables(name: str, passing: Mapping[str, list[int]], sweeps: Mapping[str, _Sweep]) -> list[Sheet]:
    headings = ("Threshold", *(f"{threshold:g}" for threshold in THRESHOLDS))
    count_rows = [(word, *counts) for word, counts in passing.items()]
    area_rows = []
    for index, sweep in sweeps.items():
        area_rows.append((f"{index} Az", *sweep.az.tolist()))
        area_rows.append((f"{index} SE", *sweep.az_error.tolist()))
        area_rows.append((f"{index} AUC", *sweep.auc.tolist()))
    trend_headings = ("Index", "Slope", "R²", "Standard error", "p")
    trend_rows = [(index, *sweep.trend) for index, sweep in sweeps.items()]
    return [
        Sheet(f"{name}_table_1", "Table 1. Queries that pass the threshold", headings, count_rows),
        Sheet(f"{name}_table_2", "Table 2. Accuracy among them", headings, area_rows),
        Sheet(f"{name}_table_3", "Table 3. Az against the threshold", trend_headings, trend_rows),
    ]


def _figures(name: str, passing: Mapping[str, list[int]], sweeps: Mapping[str, _Sweep]) -> list[Chart]:
    histograms = []
    for word, counts in passing.items():
        between_thresholds = -np.diff(counts, append=0)
        histograms.append(Series(word, THRESHOLDS + 0.05, between_thresholds, Style.LINE_AND_POINTS))
    title = "Figure 1. Similarity of the best match"
    charts = [Chart(f"{name}_figure_1", title, "Normalised similarity", "Queries", histograms)]
    for index, sweep in sweeps.items():
        series = [
            Series("Az", THRESHOLDS, sweep.az, Style.LINE_AND_POINTS),
            Series("± SE", THRESHOLDS, sweep.az + sweep.az_error, Style.GUIDE),
            Series("", THRESHOLDS, sweep.az - sweep.az_error, Style.GUIDE),
        ]
        charts.append(Chart(f"{name}_sweep_{index.lower()}", _FIGURE_TITLES[index], "Threshold", "Az", series))
    return charts
