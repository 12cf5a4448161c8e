"""The default metric: directions that predict the library's own labels, beside a few that always matter to the eye.

Each direction is a ridge regression whose penalty is chosen on held-out patients, so one that predicts nothing shrinks
to nothing. On a small or unlabelled library only the fixed directions remain.
"""

from functools import cache
from importlib import resources

import numpy as np

from mammoview.features.catalogue import keys_of
from mammoview.model.arrays import Array, Mask
from mammoview.retrieval.metrics import Metric, Scaling
from mammoview.retrieval.references import References

IMAGE_KEYS = (*keys_of("margin"), "fd_grey")
LOOKS = (
    *("area_mm2", "elongation", "contrast_to_clutter", "far_level", "sharpness_fine", "edge_evenness_medium"),
    *("radial_gradient_edge_medium", "line_alignment_near_medium"),
)
_FEWEST_ROWS = 30
_MOST_ROWS = 6000
_PENALTIES = np.logspace(-2, 3, 11)
_WEIGHTS = {"class": 1.0, "margin": 0.9, "shape": 0.4, "looks": 0.04}
_DRIFT_PENALTY = 3.0


def learned_metric(library: References, rows: Array, positive: Mask, labelled: Mask, *, sized: bool) -> Metric:
    """Fitted on `rows`. Without `sized`, size does not count."""
    rows = rows[:: len(rows) // _MOST_ROWS + 1]
    keys = (*IMAGE_KEYS, *("area_mm2",) * sized)
    scaling = Scaling.fit(library.features[rows], keys, limit=3)
    looks = np.eye(len(keys))[:, [keys.index(key) for key in LOOKS if key in keys]] * _WEIGHTS["looks"]
    rows = rows[labelled[rows]]
    if len(rows) < _FEWEST_ROWS:
        return Metric(scaling, looks.astype(np.float32))

    part = library.take(rows)
    targets = [_indicators(np.where(positive[rows], "yes", "no"))[:, :1] * np.sqrt(2) * _WEIGHTS["class"]]
    targets += [_indicators(part.first_words(column)) * _WEIGHTS[column] for column in ("margin", "shape")]
    # Within each source, so that a label which merely goes with a scanner or a way of drawing teaches nothing.
    source = _sources(part)
    x, y = _centred(scaling(part.features).astype(float), source), _centred(np.hstack(targets), source)
    drift = np.zeros((len(keys),) * 2)
    drift[: len(IMAGE_KEYS), : len(IMAGE_KEYS)] = _drift()
    weights = _ridge(x, y, part.fold % 4, _DRIFT_PENALTY * drift / np.outer(scaling.sd, scaling.sd))
    return Metric(scaling, np.hstack([weights, looks]).astype(np.float32))


@cache
def _drift() -> Array:
    """How the features of one mass vary with tone curve, pixel size, noise and contour: see training/."""
    with (resources.files("mammoview.resources") / "drift.npy").open("rb") as file:
        return np.load(file)


def _indicators(words: Array) -> Array:
    """A centred column for each of the commonest words, 0 where a row has none, of unit variance in all."""
    names, counts = np.unique(words[words != ""], return_counts=True)
    common = names[np.argsort(-counts, kind="stable")[:6]]
    flags = (words[:, None] == common).astype(float)
    if len(common) < 2:
        return np.zeros((len(words), 1))
    flags = (flags - flags[words != ""].mean(axis=0)) * (words != "")[:, None]
    return flags / np.sqrt(flags.var(axis=0).sum())


def _sources(library: References) -> Array:
    pixel_mm = np.sqrt(library.feature("area_mm2") / library.feature("area_px"))
    fine = np.where(pixel_mm < 0.125, "fine", "").astype(object)
    drawn = np.where(library.origin == "automatic", "", "drawn").astype(object)
    return np.unique(library.modality + fine + drawn, return_inverse=True)[1]


def _centred(values: Array, group: Array) -> Array:
    return values - np.array([values[group == index].mean(axis=0) for index in range(group.max() + 1)])[group]


def _ridge(x: Array, y: Array, fold: Array, drift: Array) -> Array:
    """Weights for each column of `y`, each with the penalty that predicts held-out folds best."""

    def solutions(rows: Mask) -> Array:
        count = max(int(rows.sum()), 1)
        strengths, axes = np.linalg.eigh(x[rows].T @ x[rows] / count + drift)
        return axes @ (axes.T @ (x[rows].T @ y[rows] / count) / (strengths + _PENALTIES[:, None])[..., None])

    errors = sum(((x[fold == held] @ solutions(fold != held) - y[fold == held]) ** 2).sum(axis=1) for held in set(fold))
    return solutions(fold >= 0)[np.argmin(errors, axis=0), :, np.arange(y.shape[1])].T
