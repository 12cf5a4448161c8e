"""Whether the score and the reliability mean what they say."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from mammoview.exchange.report import Chart, Report, Section, Series, Sheet, Style, diagonal
from mammoview.model.arrays import Array, Mask
from mammoview.retrieval.pool import ReferencePool
from mammoview.retrieval.reliability import FEWEST_HELD_OUT, Calibration, HeldOutAnswers
from mammoview.retrieval.votes import similarity
from mammoview.stats.intervals import Estimate, mean_of
from mammoview.stats.roc import auc
from mammoview.studies.evaluation.accuracy import Scores

_INNER_EDGES = np.linspace(0, 1, 6)[1:-1]


@dataclass(frozen=True, eq=False)
class Verdicts:
    """The default metric's answers, with one value a lesion."""

    ids: Array
    scores: Scores
    reliability: Array
    decided: Mask
    best_similarity: Array
    are_in_library: bool
    """Then the window can open them."""

    @property
    def right(self) -> Mask:
        return (self.scores.score > 0.5) == self.scores.truth

    def keys(self, members: Array) -> list[str]:
        return self.ids[members].tolist() if self.are_in_library else []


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


def held_out_verdicts(pool: ReferencePool, held_out: HeldOutAnswers) -> Verdicts:
    library = pool.library
    reliability, decided = held_out_reliability(pool, held_out)
    return Verdicts(
        ids=library.id[held_out.rows],
        scores=Scores(held_out.truth, held_out.score, library.owner[held_out.rows]),
        reliability=reliability,
        decided=decided,
        best_similarity=similarity(held_out.best_distance),
        are_in_library=True,
    )


def say_if_unusable(report: Report, held_out: HeldOutAnswers) -> None:
    """Before all else, since a library that gives no verdict also gets none wrong."""
    calibration = Calibration(held_out, by_paper=False)
    area = auc(held_out.truth, held_out.score)
    why = ""
    if len(held_out) < FEWEST_HELD_OUT:
        why = f"it has {len(held_out)} proven lesions, and needs at least {FEWEST_HELD_OUT}"
    elif not calibration.beats_chance:
        why = f"it does not tell its own held-out patients apart surely better than chance (AUC {area:.2f})"
    elif not calibration.gives_verdicts:
        why = f"at no score are its held-out answers right often enough for a verdict (AUC {area:.2f})"
    report.summary["can_score"] = not why
    if why:
        report.warn(f"This library cannot be used to score: {why}. It still finds similar cases.", first=True)


def trust(verdicts: Verdicts, thresholds: str) -> tuple[Section, dict[str, Any]]:
    """`thresholds` is a sentence on where those of the verdicts came from."""
    truth = verdicts.scores.truth
    score = verdicts.scores.score
    patients = verdicts.scores.patients
    decided = verdicts.decided
    right = verdicts.right
    cancers = int(truth.sum())
    missed_cancers = int((decided & truth & ~right).sum())
    figures = {
        "decided_share": mean_of(decided, patients),
        "accuracy_all": mean_of(right, patients),
        "accuracy_decided": mean_of(right[decided], patients[decided]),
        "accuracy_undecided": mean_of(right[~decided], patients[~decided]),
        "cancers": cancers,
        "cancers_with_decided_benign_vote": missed_cancers,
        "brier_score": float(np.mean((score - truth) ** 2)),
    }
    by_reliability = _bands(verdicts.reliability, right, patients)
    by_score = _bands(score, truth, patients)

    figure_rows = [(name.replace("_", " ").capitalize(), value) for name, value in figures.items()]
    band_columns = ("Mean reliability", "Answers", "Right")
    sheets = [
        Sheet("decisions", "Decisions", ("Figure", "Value"), figure_rows),
        Sheet("accuracy_by_reliability", "Accuracy by reliability", band_columns, by_reliability),
        Sheet("calibration", "Calibration", ("Mean score", "Answers", "Malignant"), by_score),
        _errors(verdicts),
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
        _every_answer(verdicts),
    ]
    outcome = "No lesion got a verdict."
    if decided.any():
        outcome = (
            f"{decided.sum():,} of {len(decided):,} lesions got a verdict, and {right[decided].sum():,} of those were "
            f"right. {missed_cancers} of {cancers} cancers got a decided benign vote."
        )
    text = f"{outcome} An answer is right if its score is on the proven side of one half. {thresholds}"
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


def _errors(verdicts: Verdicts) -> Sheet:
    truth = verdicts.scores.truth
    wrong = np.flatnonzero(verdicts.decided & ~verdicts.right)
    wrong = wrong[np.lexsort((-verdicts.reliability[wrong], ~truth[wrong]))]  # Cancers first, and then the surest.
    columns = {
        "Lesion": verdicts.ids[wrong],
        "Proven": np.where(truth[wrong], "malignant", "benign"),
        "Score": verdicts.scores.score[wrong],
        "Reliability": verdicts.reliability[wrong],
    }
    keys = "Lesion" if verdicts.are_in_library else ""
    return Sheet.of_columns("errors", "Decided and wrong, cancers first", columns, keys)


def _every_answer(verdicts: Verdicts) -> Chart:
    scores = verdicts.scores
    series = []
    for name, members in (("benign", ~scores.truth), ("malignant", scores.truth)):
        similarities = verdicts.best_similarity[members]
        series.append(Series(name, scores.score[members], similarities, Style.POINTS, verdicts.keys(members)))
    return Chart("answers", "Every answer", "Score", "Similarity of the best match", series)
