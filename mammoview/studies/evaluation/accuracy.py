"""How well each metric's vote separates two classes, and how alike its neighbours are."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from mammoview.exchange.report import Chart, Section, Series, Sheet, diagonal
from mammoview.model.arrays import Array
from mammoview.retrieval.metrics import METRICS
from mammoview.retrieval.pool import Pool
from mammoview.retrieval.references import References
from mammoview.retrieval.reliability import Trials
from mammoview.stats.intervals import Estimate, auc_interval, mean_of
from mammoview.stats.roc import auc, binormal, roc_curve

_SHARES = (1 / 16, 1 / 8, 1 / 4, 1 / 2)
_FEWEST_REFERENCES = 20


def auc_of(library: References, trials: Trials) -> Estimate:
    return auc_interval(trials.truth, trials.score, library.owner[trials.rows])


def roc_chart(name: str, title: str, curves: Mapping[str, tuple[Array, Array]]) -> Chart:
    """From each curve's truth and scores."""
    series = [Series(label, *roc_curve(truth, scores)) for label, (truth, scores) in curves.items()]
    return Chart(name, title, "False-positive fraction", "True-positive fraction", [*series, diagonal()])


def separation(name: str, library: References, answers: Mapping[str, Trials]) -> tuple[Sheet, Chart, dict[str, Any]]:
    rows, summary = [], {}
    for metric, trials in answers.items():
        area, fit = auc_of(library, trials), binormal(trials.truth, trials.score)
        rows.append([METRICS.get(metric, metric), len(trials.rows), area, fit and fit.az, fit and fit.error])
        summary[metric] = {
            "queries": len(trials.rows),
            "auc": area,
            "az": fit and fit.az,
            "az_error": fit and fit.error,
        }
    sheet = Sheet(
        f"{name}_auc", "Area under the ROC curve", ("Metric", "Queries", "Empirical AUC", "Binormal Az", "Its SE"), rows
    )
    curves = {METRICS.get(metric, metric): (trials.truth, trials.score) for metric, trials in answers.items()}
    return sheet, roc_chart(f"{name}_roc", "ROC of the vote", curves), summary


def by_library_size(name: str, pools: Mapping[str, Pool], answers: Mapping[str, Trials], k: int) -> Chart:
    """The same queries, answered from libraries of fewer patients, each with a metric fitted on it alone."""
    series = []
    for metric, pool in pools.items():
        library, trials = pool.library, answers[metric]
        owners, owner = np.unique(library.owner, return_inverse=True)
        luck, queries = (
            np.random.default_rng(0).permutation(len(owners))[owner] / len(owners),
            trials.rows[:: len(trials.rows) // 1500 + 1],
        )
        points = []
        for part in (pool.voters & (luck < share) for share in _SHARES):
            if part.sum() >= _FEWEST_REFERENCES:
                smaller = Pool(library, part, pool.positive, metric).trials(queries, k)
                points.append((part.sum(), auc(smaller.truth, smaller.score)))
        points.append((pool.voters.sum(), auc(trials.truth, trials.score)))
        series.append(Series(METRICS[metric], [size for size, _ in points], [area for _, area in points], "both"))
    return Chart(f"{name}_library_size", "Accuracy against library size", "References", "AUC", series)


def likeness(library: References, voters: Array, answers: Mapping[str, Trials]) -> tuple[Section, dict[str, Any]]:
    """Precision and recall at k, where a neighbour is relevant if it shares the query's diagnosis, or its margin."""
    rows, charts, summary = [], [], dict[str, Any]()
    for what, words in (("diagnosis", library.diagnosis), ("margin", library.first_words("margin"))):
        names, code = np.unique(words, return_inverse=True)
        owner = np.unique(library.owner, return_inverse=True)[1]
        held = np.zeros((owner.max() + 1, len(names)))
        np.add.at(held, (owner[voters], code[voters]), 1)
        curves = []
        for metric, trials in answers.items():
            known = trials.where(words[trials.rows] != "")
            if not len(known.rows):
                continue
            relevant = (held.sum(axis=0) - held)[owner[known.rows], code[known.rows]]
            hits = np.cumsum((code[known.neighbours] == code[known.rows, None]) & (known.neighbours >= 0), axis=1)
            ranks, patients = np.arange(1, hits.shape[1] + 1), library.owner[known.rows]
            precision, recall = hits / ranks, hits / np.maximum(relevant, 1)[:, None]
            chance = float((relevant / np.maximum(voters.sum() - held.sum(axis=1)[owner[known.rows]], 1)).mean())
            curves.append(Series(METRICS[metric], ranks, precision.mean(axis=0), "both"))
            for k in sorted({min(k, len(ranks)) for k in (1, 5, 10, len(ranks))}):
                found = {
                    "precision": mean_of(precision[:, k - 1], patients),
                    "recall": float(recall[:, k - 1].mean()),
                    "chance": chance,
                }
                summary.setdefault(what, {}).setdefault(metric, {})[k] = found
                rows.append([what, METRICS[metric], k, *found.values()])
        if curves:
            guide = Series("chance", [1, ranks[-1]], [chance, chance], "guide")
            charts.append(
                Chart(f"precision_{what}", f"Neighbours that share the {what}", "k", "Precision at k", [*curves, guide])
            )
    sheet = Sheet(
        "precision_recall",
        "Precision and recall at k",
        ("Shares the", "Metric", "k", "Precision", "Recall", "Chance"),
        rows,
    )
    text = "Do the references look alike? A margin counts as shared if its first word is the same."
    return Section("Likeness", text, [sheet], charts), summary
