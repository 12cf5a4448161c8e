"""The evidence behind the default score: what the library's own proven masses teach about a mass's features.

It is a ridge regression whose penalty is chosen on held-out patients, so features that predict nothing count for
nothing. It may weigh more than the references that are shown, which are chosen only for looking alike.
"""

from dataclasses import dataclass
from functools import cache
from importlib import resources

import numpy as np

from mammoview.features.catalogue import MARGIN_CHANCES, RISK_KEYS, SHAPE_CHANCES, keys_of
from mammoview.model.arrays import Array, Mask
from mammoview.retrieval.metrics import Scaling
from mammoview.retrieval.references import References
from mammoview.stats.sampling import thinned

IMAGE_KEYS = (*keys_of("margin"), "fd_grey")
_FEWEST_ROWS = 30
_MOST_ROWS = 6000
_INNER_FOLDS = 4
_PENALTIES = np.logspace(-1, 4, 11)
_DRIFT_PENALTY = 3.0
# A feature that is stretched needs a smaller weight, and so is penalised less. The networks' own estimates of risk
# were learned from many patients, so a small library leans on them first.
_STRETCHES = {**dict.fromkeys(RISK_KEYS, 1.5), **dict.fromkeys((*MARGIN_CHANCES, *SHAPE_CHANCES), 0.5)}
_SIZE_STRETCH = 2.0
_LEAST_ERROR = 0.05


@dataclass(frozen=True, eq=False)
class Evidence:
    scaling: Scaling
    weights: Array
    base: float

    def log_odds(self, features: Array) -> Array:
        return self.scaling(features) @ self.weights + self.base

    def strangeness(self, features: Array) -> Array:
        """How many of the library's SDs the features lie from its mean, as a root mean square."""
        return np.sqrt((self.scaling(features) ** 2).mean(axis=-1))


def learn_evidence(library: References, rows: Array, positive: Mask, *, sized: bool) -> Evidence | None:
    """Fitted on `rows`, or None if they are too few or of one class. Without `sized`, size does not count."""
    rows = thinned(rows, _MOST_ROWS)
    truth = positive[rows]
    if len(rows) < _FEWEST_ROWS or truth.all() or not truth.any():
        return None
    stretches = dict.fromkeys(IMAGE_KEYS, 1.0) | _STRETCHES
    if sized:
        stretches["area_mm2"] = _SIZE_STRETCH
    stretch = np.array(list(stretches.values()))
    part = library.take(rows)
    scaling = Scaling.fit(part.features, list(stretches), limit=3)

    # Within each source, so that a label which merely goes with a scanner or a way of drawing teaches nothing.
    source = _sources(part)
    x = _centred(scaling(part.features) * stretch, source)
    y = _centred(truth.astype(float), source)
    # Features that drift with the way an image was made are penalised more.
    drift = np.zeros((len(stretch), len(stretch)))
    drift[: len(IMAGE_KEYS), : len(IMAGE_KEYS)] = _drift()
    drift *= _DRIFT_PENALTY / np.outer(scaling.sd, scaling.sd)
    weights, error = _ridge(x, y, part.fold % _INNER_FOLDS, drift)

    # For Gaussian classes, the log odds are the regression's prediction over its residual variance.
    share = float(truth.mean())
    error = max(error, _LEAST_ERROR)
    explained = max(1 - error / (share * (1 - share)), 0)
    base = np.log(share / (1 - share)) + (share - 0.5) * explained / error
    return Evidence(scaling, weights=(weights * stretch / error).astype(np.float32), base=float(base))


@cache
def _drift() -> Array:
    """How the features of one mass vary with tone curve, pixel size, noise and contour: see training/."""
    with (resources.files("mammoview.resources") / "drift.npy").open("rb") as file:
        return np.load(file)


def _sources(library: References) -> Array:
    """A number for each combination of modality, pixel size and way of drawing."""
    pixel_mm = np.sqrt(library.feature("area_mm2") / library.feature("area_px"))
    fine = np.where(pixel_mm < 0.125, "fine", "").astype(object)
    drawn = np.where(library.origin == "automatic", "", "drawn").astype(object)
    _, source = np.unique(library.modality + fine + drawn, return_inverse=True)
    return source


def _centred(values: Array, group: Array) -> Array:
    means = np.array([values[group == index].mean(axis=0) for index in range(group.max() + 1)])
    return values - means[group]


def _ridge(x: Array, y: Array, fold: Array, drift: Array) -> tuple[Array, float]:
    """The weights at the penalty that predicts held-out folds best, and their mean squared error there."""

    def solutions(rows: Mask) -> Array:
        """(feature, penalty). One eigendecomposition serves every penalty."""
        count = max(int(rows.sum()), 1)
        chosen = x[rows]
        strengths, axes = np.linalg.eigh(chosen.T @ chosen / count + drift)
        along_axes = axes.T @ (chosen.T @ y[rows] / count)
        return axes @ (along_axes[:, None] / (strengths[:, None] + _PENALTIES))

    errors = np.zeros(len(_PENALTIES))
    for held_out in np.unique(fold):
        predicted = x[fold == held_out] @ solutions(fold != held_out)
        errors += ((predicted - y[fold == held_out, None]) ** 2).sum(axis=0)
    best = errors.argmin()
    every_row = np.ones(len(y), bool)
    return solutions(every_row)[:, best], float(errors[best] / len(y))
