"""Can a classifier of calcifications that was trained on one kind of image be used on the other?"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from mammoview.exchange.report import Chart, Section, Series, Sheet, Style
from mammoview.model.arrays import Array, Mask
from mammoview.stats.by_subject import paired_p, share_interval
from mammoview.stats.paired import fisher_ratio
from mammoview.stats.roc import auc
from mammoview.stats.sampling import thinned
from mammoview.studies.evaluation.accuracy import roc_chart
from mammoview.studies.film.agreement import as_cell
from mammoview.studies.film.measuring import FFDM, FILM, SIDE_NAMES, PairResult

if TYPE_CHECKING:
    from sklearn.pipeline import Pipeline

FEWEST_MARKS = 15
_FOLDS = 5
_MOST_TRAINING = 1500
_MOST_DRAWN = 150
_GRID = {"svc__C": (1.0, 10.0), "svc__gamma": (0.03, 0.3)}
_FEATURE_UNITS = (0.01, 1, 1, 1, 1, 1)
"""Features are compressed by arcsinh, which is linear up to about this much of each and logarithmic beyond."""


@dataclass(frozen=True, eq=False)
class Samples:
    """The true and the false marks on one kind of image. Row for row, the other kind's are the same places."""

    features: Array
    truth: Mask
    subjects: Array
    keys: Array
    """Each mark's pair."""

    @property
    def has_enough(self) -> bool:
        return min(self.truth.sum(), (~self.truth).sum()) >= FEWEST_MARKS


def samples_of(results: Sequence[PairResult]) -> tuple[Samples, Samples]:
    """The film's and the FFDM's."""
    return _samples(FILM, results), _samples(FFDM, results)


def _samples(side: int, results: Sequence[PairResult]) -> Samples:
    features = []
    truth = []
    owners = []
    for result in results:
        for is_true, marks in ((True, result.specks[side]), (False, result.false_specks[side])):
            features += list(marks)
            truth += [is_true] * len(marks)
            owners += [result] * len(marks)
    return Samples(
        features=np.arcsinh(np.array(features) / _FEATURE_UNITS),
        truth=np.array(truth),
        subjects=np.array([result.subject for result in owners]),
        keys=np.array([result.pair.where for result in owners]),
    )


def folds_of(samples: Samples) -> Array:
    """Each mark's fold, on either image. A subject is held out whole, unless she is the only one."""
    names, group = np.unique(samples.subjects, return_inverse=True)
    if len(names) == 1:
        group = np.arange(len(group))
    return (np.random.default_rng(0).permutation(group.max() + 1) % _FOLDS)[group]


def classifier_study(film: Samples, ffdm: Samples) -> tuple[Section, dict[str, Any]]:
    sides = dict(zip(SIDE_NAMES, (film, ffdm)))
    scores = {
        trained: dict(zip(SIDE_NAMES, _held_out_scores(film, ffdm, training)))
        for trained, training in _training_sets(film, ffdm).items()
    }

    rows = []
    charts = []
    summary: dict[str, Any] = {}
    for tested, side in sides.items():
        by_training = {}
        for trained in scores:
            area = share_interval(partial(_auc_of, side, scores[trained][tested]), side.subjects)
            p = None
            if trained != tested:
                p = _paired_p(side, scores[trained][tested], scores[tested][tested])
            rows.append((tested, trained, as_cell(area), p))
            by_training[f"trained_on_{trained.lower()}"] = {"auc": area, "p": p}
        summary[f"tested_on_{tested.lower()}"] = by_training
        curves = {f"trained on {trained}": (side.truth, scores[trained][tested]) for trained in scores}
        charts.append(roc_chart(f"svm_roc_{tested.lower()}", f"Tested on {tested}", curves))
    film_against_ffdm = _paired_p(film, scores["film"]["film"], scores["FFDM"]["FFDM"])
    summary["film_against_ffdm_p"] = film_against_ffdm

    summary["fisher_ratio"] = {}
    for name, side in sides.items():
        chart, ratio = _principal_components(name, side)
        charts.append(chart)
        summary["fisher_ratio"][name.lower()] = ratio

    text = (
        "An RBF SVM tells true calcifications from the paper detector's false marks by their six features. The false "
        "marks are the same places on both images, half found on each, so that both face one task. Subjects are held "
        "out in up to five folds, and it is tuned inside each. Intervals and p are over subjects, and need three; each "
        "p is against training on the kind that is tested."
    )
    if len(set(film.subjects)) == 1:
        text += " There is only one subject, so marks are held out instead, and the AUCs flatter."
    if np.isfinite(film_against_ffdm):
        text += f" Film against FFDM, each trained on itself: p = {film_against_ffdm:.3f}."
    sheet = Sheet("svm", "AUC", ("Tested on", "Trained on", "AUC", "Paired p"), rows)
    return Section("One classifier for both", text, [sheet], charts), summary


def _training_sets(film: Samples, ffdm: Samples) -> dict[str, Mask]:
    """Which of the film's marks, followed by the FFDM's, each classifier may learn from."""
    is_film = np.arange(len(film.truth) + len(ffdm.truth)) < len(film.truth)
    # Half of each, so that the mixed classifier does not gain by seeing twice as many.
    rng = np.random.default_rng(0)
    halves = [rng.permutation(len(side.truth)) % 2 == 0 for side in (film, ffdm)]
    return {"film": is_film, "FFDM": ~is_film, "both": np.concatenate(halves)}


def _held_out_scores(film: Samples, ffdm: Samples, training: Mask) -> list[Array]:
    """The film's and the FFDM's, each fold by an SVM that learned from the other folds' `training` marks."""
    features = np.concatenate([film.features, ffdm.features])
    truth = np.concatenate([film.truth, ffdm.truth])
    folds = np.tile(folds_of(film), 2)
    scores = np.zeros(len(truth))
    for fold in np.unique(folds):
        held_out = folds == fold
        rows = thinned(np.flatnonzero(training & ~held_out), _MOST_TRAINING)
        if _has_both_classes(truth[rows]):
            svm = _tuned_svm(features[rows], truth[rows], folds[rows])
            scores[held_out] = svm.decision_function(features[held_out])
    return np.split(scores, [len(film.truth)])


def _has_both_classes(truth: Mask) -> bool:
    return bool(truth.any() and not truth.all())


def _tuned_svm(features: Array, truth: Mask, folds: Array) -> "Pipeline":
    """Tuned on two halves of the folds, each tested by the other."""
    from sklearn.model_selection import GridSearchCV, PredefinedSplit
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler
    from sklearn.svm import SVC

    svm = make_pipeline(StandardScaler(), SVC())
    first_half = np.isin(folds, np.unique(folds)[::2])
    if not (_has_both_classes(truth[first_half]) and _has_both_classes(truth[~first_half])):
        first_setting = {name: values[0] for name, values in _GRID.items()}  # There is no AUC to choose by.
        return svm.set_params(**first_setting).fit(features, truth)
    search = GridSearchCV(svm, _GRID, scoring="roc_auc", cv=PredefinedSplit(first_half))
    return search.fit(features, truth).best_estimator_


def _auc_of(samples: Samples, scores: Array, rows: Array) -> float:
    return auc(samples.truth[rows], scores[rows])


def _paired_p(samples: Samples, first: Array, second: Array) -> float:
    """That two sets of scores for the same marks have the same AUC."""
    return paired_p(lambda rows: _auc_of(samples, first, rows) - _auc_of(samples, second, rows), samples.subjects)


def _principal_components(name: str, side: Samples) -> tuple[Chart, float]:
    """The marks on their first two components, and the Fisher ratio there."""
    from sklearn.decomposition import PCA
    from sklearn.preprocessing import StandardScaler

    points = PCA(n_components=2).fit_transform(StandardScaler().fit_transform(side.features))
    ratio = fisher_ratio(points, side.truth)
    series = []
    for word, members in (("false marks", ~side.truth), ("calcifications", side.truth)):
        rows = thinned(np.flatnonzero(members), _MOST_DRAWN)
        series.append(Series(word, points[rows, 0], points[rows, 1], Style.POINTS, keys=side.keys[rows].tolist()))
    title = f"Principal components on {name}: Fisher ratio {ratio:.2f}"
    return Chart(f"pca_{name.lower()}", title, "First", "Second", series), ratio
