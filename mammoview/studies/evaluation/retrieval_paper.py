"""Wang, Park and Zheng's sweep: accuracy among the queries whose best match passes a rising threshold."""

from typing import Any

import numpy as np

from mammoview.exchange.report import Chart, Section, Series, Sheet
from mammoview.model.arrays import Array, Mask
from mammoview.retrieval import votes
from mammoview.retrieval.pool import Pool
from mammoview.retrieval.reliability import Trials
from mammoview.stats.roc import auc, binormal
from mammoview.studies.evaluation.trust import held_out_reliability

THRESHOLDS = np.arange(10) / 10
_FEWEST_OF_A_CLASS = 5


def trend(thresholds: Array, areas: Array) -> tuple[float, float, float, float]:
    """The slope, R squared, standard error and p of a straight line. The subsets are nested, so p is descriptive."""
    from scipy import stats

    kept = np.isfinite(areas)
    if kept.sum() < 3 or not np.ptp(areas[kept]):
        return (np.nan,) * 4
    line = stats.linregress(thresholds[kept], areas[kept])
    residuals = areas[kept] - line.intercept - line.slope * thresholds[kept]
    return (
        float(line.slope),
        float(line.rvalue**2),
        float(np.sqrt((residuals**2).sum() / (kept.sum() - 2))),
        float(line.pvalue),
    )


def _sweep(truth: Mask, score: Array, levels: Array) -> Array:
    """Az, its SE and the empirical AUC at each threshold."""
    found = np.full((len(THRESHOLDS), 3), np.nan)
    for row, kept in zip(found, levels >= THRESHOLDS[:, None]):
        if min(truth[kept].sum(), (~truth[kept]).sum()) >= _FEWEST_OF_A_CLASS:
            fit = binormal(truth[kept], score[kept])
            row[:] = *((fit.az, fit.error) if fit else (np.nan, np.nan)), auc(truth[kept], score[kept])
    return found


def threshold_sweep(
    name: str, classes: tuple[str, str], paper: tuple[Pool, Trials], ours: tuple[Pool, Trials]
) -> tuple[Section, dict[str, Any]]:
    """`classes` names the negatives and the positives."""
    pool, trials = paper
    levels, truth = held_out_reliability(pool, trials)[0], trials.truth
    second = votes.share(votes.rank_weighted(votes.inverse_square(trials.distances)), pool.positive[trials.neighbours])
    sweeps = {"D1": _sweep(truth, trials.score, levels), "D2": _sweep(truth, second, levels)}
    sweeps["Learned"] = _sweep(ours[1].truth, ours[1].score, held_out_reliability(*ours)[0])
    passing = [[int((levels[side] >= threshold).sum()) for threshold in THRESHOLDS] for side in (~truth, truth)]
    heads = ("Threshold", *(f"{threshold:g}" for threshold in THRESHOLDS))
    lines = {index: trend(THRESHOLDS, sweep[:, 0]) for index, sweep in sweeps.items()}
    areas = [
        (f"{index} {what}", *column.tolist())
        for index, sweep in sweeps.items()
        for what, column in zip(("Az", "SE", "AUC"), sweep.T)
    ]
    sheets = [
        Sheet(
            f"{name}_table_1",
            "Table 1. Queries that pass the threshold",
            heads,
            [(word, *counts) for word, counts in zip(classes, passing)],
        ),
        Sheet(f"{name}_table_2", "Table 2. Accuracy among them", heads, areas),
        Sheet(
            f"{name}_table_3",
            "Table 3. Az against the threshold",
            ("Index", "Slope", "R²", "Standard error", "p"),
            [(i, *line) for i, line in lines.items()],
        ),
    ]
    spread = [
        Series(word, THRESHOLDS + 0.05, -np.diff(counts, append=0), "both") for word, counts in zip(classes, passing)
    ]
    charts = [
        Chart(f"{name}_figure_1", "Figure 1. Similarity of the best match", "Normalised similarity", "Queries", spread)
    ]
    for title, index in (
        ("Figure 2. D1", "D1"),
        ("Figure 3. D2", "D2"),
        ("The learned metric, by its own reliability", "Learned"),
    ):
        az, error, _ = sweeps[index].T
        series = [
            Series("Az", THRESHOLDS, az, "both"),
            Series("± SE", THRESHOLDS, az + error, "guide"),
            Series("", THRESHOLDS, az - error, "guide"),
        ]
        charts.append(Chart(f"{name}_sweep_{index.lower()}", title, "Threshold", "Az", series))
    text = (
        f"{classes[1].capitalize()} against {classes[0]}, by the paper's 14 features and decision indices, with "
        "whole patients left out. "
        "The learned metric is swept by its own reliability, which also counts how clear the score is. "
        "The subsets are nested, so Table 3's p only describes."
    )
    summary = {
        index: {"az": sweep[:, 0], "az_error": sweep[:, 1], "auc": sweep[:, 2], "slope": lines[index][0]}
        for index, sweep in sweeps.items()
    }
    return Section(f"Retrieval paper: {classes[1]}", text, sheets, charts), {"thresholds": THRESHOLDS, **summary}
