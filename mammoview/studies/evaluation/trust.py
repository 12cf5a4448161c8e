"""Whether the score and the reliability mean what they say."""

from typing import Any

import numpy as np

from mammoview.exchange.report import Chart, Section, Series, Sheet, diagonal
from mammoview.model.arrays import Array, Mask
from mammoview.retrieval.pool import Pool
from mammoview.retrieval.reliability import Calibration, Trials
from mammoview.stats.intervals import mean_of

_EDGES = np.linspace(0, 1, 6)


def held_out_reliability(pool: Pool, trials: Trials) -> tuple[Array, Mask]:
    """Each answer's reliability and whether it was decided, by thresholds that were set without its fold."""
    levels, decided = np.zeros(len(trials.rows)), np.zeros(len(trials.rows), bool)
    for fold in np.unique(trials.fold):
        own = trials.fold == fold
        calibration = Calibration(trials.where(~own), pool.metric == "paper")
        scores, best_distances = trials.score[own], trials.distances[own, 0]
        levels[own] = calibration.reliability(scores, best_distances)
        decided[own] = [not calibration.doubt(*answer) for answer in zip(scores, trials.tally[own], best_distances)]
    return levels, decided


def trust(pool: Pool, trials: Trials) -> tuple[Section, dict[str, Any]]:
    library, (levels, decided) = pool.library, held_out_reliability(pool, trials)
    ids, patients, right = library.id[trials.rows], library.owner[trials.rows], trials.right
    missed = decided & trials.truth & ~right
    summary = {
        "decided_share": mean_of(decided, patients),
        "accuracy_all": mean_of(right, patients),
        "accuracy_decided": mean_of(right[decided], patients[decided]),
        "accuracy_undecided": mean_of(right[~decided], patients[~decided]),
        "cancers": int(trials.truth.sum()),
        "cancers_with_decided_benign_vote": int(missed.sum()),
        "brier_score": float(((trials.score - trials.truth) ** 2).mean()),
    }
    figures = Sheet(
        "decisions",
        "Decisions",
        ("Figure", "Value"),
        [(name.replace("_", " ").capitalize(), value) for name, value in summary.items()],
    )

    def bands(values: Array) -> list[Mask]:
        band = np.minimum(np.searchsorted(_EDGES, values, side="right") - 1, len(_EDGES) - 2)
        return [band == index for index in np.unique(band)]

    by_level = [
        (float(levels[band].mean()), int(band.sum()), mean_of(right[band], patients[band])) for band in bands(levels)
    ]
    by_score = [
        (float(trials.score[band].mean()), int(band.sum()), mean_of(trials.truth[band], patients[band]))
        for band in bands(trials.score)
    ]
    summary["accuracy_by_reliability"] = [dict(zip(("reliability", "answers", "right"), row)) for row in by_level]
    summary["calibration"] = [dict(zip(("score", "answers", "malignant"), row)) for row in by_score]
    wrong = np.flatnonzero(decided & ~right)
    wrong = wrong[np.lexsort((-levels[wrong], ~trials.truth[wrong]))]
    errors = [(ids[at], library.diagnosis[trials.rows[at]], float(trials.score[at]), float(levels[at])) for at in wrong]
    sheets = [
        figures,
        Sheet("accuracy_by_reliability", "Accuracy by reliability", ("Mean reliability", "Answers", "Right"), by_level),
        Sheet("calibration", "Calibration", ("Mean score", "Answers", "Malignant"), by_score),
        Sheet(
            "errors",
            "Decided and wrong, cancers first",
            ("Lesion", "Proven", "Score", "Reliability"),
            errors,
            ids[wrong].tolist(),
        ),
    ]
    clouds = [
        Series(name, trials.score[side], trials.distances[side, 0], "points", ids[side].tolist())
        for name, side in (("benign", ~trials.truth), ("malignant", trials.truth))
    ]
    observed = Series("", [row[0] for row in by_score], [row[2].value for row in by_score], "both")
    rising = Series("", [row[0] for row in by_level], [row[2].value for row in by_level], "both")
    charts = [
        Chart("calibration", "Calibration", "Score", "Share that was malignant", [observed, diagonal()]),
        Chart("accuracy_by_reliability", "Accuracy by reliability", "Reliability", "Share that was right", [rising]),
        Chart("answers", "Every answer", "Score", "Distance to the best match", clouds),
    ]
    text = (
        f"{missed.sum()} of {trials.truth.sum()} cancers got a decided benign vote. An answer is right if its "
        "score is on "
        "the proven side of one half. Each fold's thresholds for a verdict were set on the other folds."
    )
    return Section("Reliability and errors", text, sheets, charts), summary
