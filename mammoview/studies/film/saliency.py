"""Can a classifier of calcifications that was trained on one kind of image be used on the other?"""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from mammoview.exchange.report import Chart, Section, Series, Sheet
from mammoview.model.arrays import Array, Mask
from mammoview.stats.intervals import auc_interval
from mammoview.stats.paired import bootstrap_p, fisher_ratio
from mammoview.stats.roc import auc
from mammoview.studies.evaluation.accuracy import roc_chart
from mammoview.studies.film.measuring import PairResult

FEWEST_MARKS = 15
NAMES = ("film", "FFDM")
_FOLDS, _MOST_TRAINING, _MOST_DRAWN = 5, 1500, 150
_GRID = tuple(itertools.product((1.0, 10.0), (0.03, 0.3)))


@dataclass(frozen=True, eq=False)
class Samples:
    features: Array
    truth: Mask
    group: Array
    """What is held out together: a subject if there are enough, or else an object and its counterpart."""
    keys: Array


def samples_of(results: Sequence[PairResult], subjects: Array, keys: Sequence[str]) -> tuple[Samples, Samples]:
    """The film's and the FFDM's."""
    by_subject, sides = len(set(subjects.tolist())) >= _FOLDS, []
    for side in (0, 1):
        features, truth, group, pair = [], [], [], []
        for number, result in enumerate(results):
            true, false = result.specks[side], result.false_specks[side]
            counterpart = (
                result.nearest_false if side == 0 and result.nearest_false is not None else np.arange(len(false))
            )
            objects = [*(f"true {index}" for index in range(len(true))), *(f"false {index}" for index in counterpart)]
            features += [*true, *false]
            truth += [True] * len(true) + [False] * len(false)
            group += [subjects[number] if by_subject else f"{number} {name}" for name in objects]
            pair += [keys[number]] * len(objects)
        sides.append(
            Samples(
                np.arcsinh(np.array(features) / (0.01, 1, 1, 1, 1, 1)), np.array(truth), np.array(group), np.array(pair)
            )
        )
    return sides[0], sides[1]


def folds_of(sides: Sequence[Samples]) -> list[Array]:
    names = np.unique(np.concatenate([side.group for side in sides]))
    fold = np.random.default_rng(0).permutation(len(names)) % _FOLDS
    return [fold[np.searchsorted(names, side.group)] for side in sides]


def saliency(sides: Sequence[Samples]) -> tuple[Section, dict[str, Any]]:
    folds, rng = folds_of(sides), np.random.default_rng(0)
    halves = [rng.permutation(len(side.truth)) % 2 == 0 for side in sides]
    trainings = {"film": (True, False), "FFDM": (False, True), "both": halves}
    scores = {
        (trained, tested): np.zeros(len(side.truth)) for trained in trainings for tested, side in zip(NAMES, sides)
    }
    for (trained, chosen), held in itertools.product(trainings.items(), range(_FOLDS)):
        rows = [(fold != held) & taken for fold, taken in zip(folds, chosen)]
        training = (
            np.concatenate([column[side][rows[side]] for side in (0, 1)])
            for column in ([s.features for s in sides], [s.truth for s in sides], folds)
        )
        model = _tuned_svm(*training)
        for tested, side, fold in zip(NAMES, sides, folds):
            if model and (fold == held).any():
                scores[trained, tested][fold == held] = model.decision_function(side.features[fold == held])

    table, summary = [], dict[str, Any]()
    for (trained, tested), score in sorted(scores.items(), key=lambda item: NAMES.index(item[0][1])):
        side, usual = sides[NAMES.index(tested)], scores[tested, tested]
        area = auc_interval(side.truth, score, side.group)
        p = None if trained == tested else _paired_p((side, score), (side, usual))
        table.append((tested, trained, area, p))
        summary.setdefault(f"tested_on_{tested.lower()}", {})[f"trained_on_{trained.lower()}"] = {"auc": area, "p": p}
    summary["film_against_ffdm_p"] = _paired_p(*((side, scores[name, name]) for name, side in zip(NAMES, sides)))
    charts = [
        roc_chart(
            f"svm_roc_{name.lower()}",
            f"Tested on {name}",
            {f"trained on {trained}": (side.truth, scores[trained, name]) for trained in trainings},
        )
        for name, side in zip(NAMES, sides)
    ]
    for name, side in zip(NAMES, sides):
        chart, summary.setdefault("fisher_ratio", {})[name.lower()] = _components(name, side)
        charts.append(chart)
    text = (
        "An RBF SVM tells true calcifications from the paper detector's false marks by their six features, in "
        "five folds, tuned inside each. "
        "An object and its counterpart on the other image are always in one fold; with five subjects or more, so "
        "is a whole subject. "
        "Each p is against training on the kind that is tested. Film against FFDM, each trained on itself: p = "
        f"{summary['film_against_ffdm_p']:.3f}."
    )
    return Section(
        "One classifier for both",
        text,
        [Sheet("svm", "AUC", ("Tested on", "Trained on", "AUC", "Paired p"), table)],
        charts,
    ), summary


def _paired_p(first: tuple[Samples, Array], second: tuple[Samples, Array]) -> float:
    truth, score, group = (
        np.concatenate(parts) for parts in zip(*((s.truth, scores, s.group) for s, scores in (first, second)))
    )
    split = len(first[1])
    return bootstrap_p(
        lambda rows: (
            auc(truth[rows[rows < split]], score[rows[rows < split]])
            - auc(truth[rows[rows >= split]], score[rows[rows >= split]])
        ),
        group,
    )


def _tuned_svm(features: Array, truth: Mask, fold: Array) -> Any:
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler
    from sklearn.svm import SVC

    features, truth, fold = (column[:: len(truth) // _MOST_TRAINING + 1] for column in (features, truth, fold))

    def fitted(setting: tuple[float, float], rows: Mask) -> Any:
        model = make_pipeline(StandardScaler(), SVC(C=setting[0], gamma=setting[1]))
        return model.fit(features[rows], truth[rows]) if len(set(truth[rows])) == 2 else None

    def merit(setting: tuple[float, float]) -> float:
        inner = np.isin(fold, np.unique(fold)[::2])
        models = ((fitted(setting, ~held), held) for held in (inner, ~inner) if held.any())
        return float(
            np.nansum([auc(truth[held], model.decision_function(features[held])) for model, held in models if model])
        )

    return fitted(max(_GRID, key=merit), fold >= 0)


def _components(name: str, side: Samples) -> tuple[Chart, float]:
    scaled = (side.features - side.features.mean(axis=0)) / (side.features.std(axis=0) + 1e-12)
    points = scaled @ np.linalg.svd(scaled, full_matrices=False)[2][:2].T
    ratio, series = fisher_ratio(points, side.truth), []
    for word, members in (("false marks", ~side.truth), ("calcifications", side.truth)):
        rows = np.flatnonzero(members)[:: int(members.sum()) // _MOST_DRAWN + 1]
        series.append(Series(word, points[rows, 0], points[rows, 1], "points", side.keys[rows].tolist()))
    return Chart(
        f"pca_{name.lower()}", f"Principal components on {name}: Fisher ratio {ratio:.2f}", "First", "Second", series
    ), ratio
