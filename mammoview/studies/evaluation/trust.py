"""Whether the score and the reliability mean what they say."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from mammoview.exchange.report import Chart, Section, Series, Sheet, Style, diagonal
from mammoview.model.arrays import Array, Mask
from mammoview.retrieval.pool import ReferencePool
from mammoview.retrieval.references import References
from mammoview.retrieval.reliability import Calibration, HeldOutAnswers
from mammoview.stats.intervals import Estimate, mean_of

_INNER_EDGES = np.linspace(0, 1, 6)[1:-1]


class _Band(NamedTuple):
    """The answers whose score, or whose reliability, lies in one fifth of the range from 0 to 1."""

    mean: float
    answers: int
    share: Estimate


def held_out_reliability(pool: ReferencePool, held_out: HeldOutAnswers) -> tuple[Array, Mask]:
    """Each answer's reliability and whether it was decided, by thresholds that were set without its fold."""
    reliability = np.zeros(len(held_out))
    decided = np.zeros(len(held_out), bool)
    for fold in np.unique(held_out.fold):
        in_fold = held_out.fold == fold
        calibration = Calibration(held_out.where(~in_fold), by_paper=pool.metric == "paper")
        own = held_out.where(in_fold)
        reliability[in_fold] = calibration.reliability(own.score, own.best_distance)
        doubts = map(calibration.doubt, own.score, own.positive_share, own.best_distance)
        decided[in_fold] = [doubt is None for doubt in doubts]
    return reliability, decided


def trust(pool: ReferencePool, held_out: HeldOutAnswers) -> tuple[Section, dict[str, Any]]:
    from sklearn.metrics import brier_score_loss

    reliability, decided = held_out_reliability(pool, held_out)
    patients = pool.library.owner[held_out.rows]
    right = held_out.right
    cancers = int(held_out.truth.sum())
    missed_cancers = int((decided & held_out.truth & ~right).sum())
    figures = {
        "decided_share": mean_of(decided, patients),
        "accuracy_all": mean_of(right, patients),
        "accuracy_decided": mean_of(right[decided], patients[decided]),
        "accuracy_undecided": mean_of(right[~decided], patients[~decided]),
        "cancers": cancers,
        "cancers_with_decided_benign_vote": missed_cancers,
        "brier_score": float(brier_score_loss(held_out.truth, held_out.score.clip(0, 1))),  # A vote can round past 1.
    }
    by_reliability = _bands(reliability, right, patients)
    by_score = _bands(held_out.score, held_out.truth, patients)

    figure_rows = [(name.replace("_", " ").capitalize(), value) for name, value in figures.items()]
    band_columns = ("Mean reliability", "Answers", "Right")
    sheets = [
        Sheet("decisions", "Decisions", ("Figure", "Value"), figure_rows),
        Sheet("accuracy_by_reliability", "Accuracy by reliability", band_columns, by_reliability),
        Sheet("calibration", "Calibration", ("Mean score", "Answers", "Malignant"), by_score),
        _errors(pool.library, held_out, reliability, decided),
    ]
    charts = [
        Chart("calibration", "Calibration", "Score", "Share that was malignant", [_curve(by_score), diagonal()]),
        Chart(
            "accuracy_by_reliability",
            "Accuracy by reliability",
            "Reliability",
            "Share that was right",
            [_curve(by_reliability)],
        ),
        _every_answer(pool.library, held_out),
    ]
    text = (
        f"{missed_cancers} of {cancers} cancers got a decided benign vote. An answer is right if its score is on the "
        "proven side of one half. Each fold's thresholds for a verdict were set on the other folds."
    )
    summary = {
        **figures,
        "accuracy_by_reliability": [
            {"reliability": band.mean, "answers": band.answers, "right": band.share} for band in by_reliability
        ],
        "calibration": [{"score": band.mean, "answers": band.answers, "malignant": band.share} for band in by_score],
    }
    return Section("Reliability and errors", text, sheets, charts), summary


def _bands(values: Array, outcome: Mask, patients: Array) -> list[_Band]:
    """The share of answers with that outcome, in each band of the values that is not empty."""
    band = np.digitize(values, _INNER_EDGES)
    bands = []
    for number in np.unique(band):
        inside = band == number
        share = mean_of(outcome[inside], patients[inside])
        bands.append(_Band(mean=float(values[inside].mean()), answers=int(inside.sum()), share=share))
    return bands


def _curve(bands: Sequence[_Band]) -> Series:
    return Series("", [band.mean for band in bands], [band.share.value for band in bands], Style.LINE_AND_POINTS)


def _errors(library: References, held_out: HeldOutAnswers, reliability: Array, decided: Mask) -> Sheet:
    wrong = np.flatnonzero(decided & ~held_out.right)
    order = np.lexsort((-reliability[wrong], ~held_out.truth[wrong]))  # Cancers first, and then the surest.
    wrong = wrong[order]
    ids = library.id[held_out.rows[wrong]].tolist()
    diagnoses = library.diagnosis[held_out.rows[wrong]]
    rows = list(zip(ids, diagnoses, held_out.score[wrong].tolist(), reliability[wrong].tolist()))
    columns = ("Lesion", "Proven", "Score", "Reliability")
    return Sheet("errors", "Decided and wrong, cancers first", columns, rows, keys=ids)


def _every_answer(library: References, held_out: HeldOutAnswers) -> Chart:
    series = []
    for name, members in (("benign", ~held_out.truth), ("malignant", held_out.truth)):
        side = held_out.where(members)
        series.append(Series(name, side.score, side.best_distance, Style.POINTS, keys=library.id[side.rows].tolist()))
    return Chart("answers", "Every answer", "Score", "Distance to the best match", series)
