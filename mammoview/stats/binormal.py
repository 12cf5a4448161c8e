"""The binormal ROC curve, fitted to ranks by maximum likelihood.

The scores are grouped into ordered categories. The model's parameters are (a, b, cuts...), where the cuts are the
boundaries between the categories on the negatives' scale.
"""

from dataclasses import dataclass

import numpy as np

from mammoview.model.arrays import Array, Mask
from mammoview.stats.roc import auc, counts_by_score

_MOST_CATEGORIES = 40


@dataclass(frozen=True)
class Binormal:
    """Negatives are N(0, 1) and positives N(a / b, 1 / b^2)."""

    a: float
    b: float
    az: float
    error: float
    """The standard error of `az`."""


def binormal(truth: Mask, scores: Array) -> Binormal | None:
    """None where there is no such fit: with one class, a perfect separation, or fewer than three categories."""
    from scipy import optimize, special

    counts = _categories(counts_by_score(truth, scores))
    if counts.shape[1] < 3 or not counts.sum(axis=1).all():
        return None
    start = _first_guess(counts, auc(truth, scores))
    bounds = [(-20, 20), (-3, 3), (-20, 20)]  # a, log b and the first cut.
    bounds += [(-14, 3) for _ in start[3:]]
    found = optimize.minimize(_cost, start, args=(counts,), jac=True, method="L-BFGS-B", bounds=bounds, tol=1e-12)
    parameters = _parameters(found.x)

    # The delta method carries the covariance of a and b over to Az.
    a, b = parameters[:2]
    z = a / np.hypot(1, b)
    gradient = _normal_density(z) * np.array([1, -a * b / (1 + b**2)]) / np.hypot(1, b)
    variance = gradient @ _covariance(parameters, counts)[:2, :2] @ gradient
    return Binormal(a=float(a), b=float(b), az=float(special.ndtr(z)), error=float(np.sqrt(max(variance, 0))))


def _categories(counts: Array) -> Array:
    """Join runs of one class, which loses nothing; then, if there are very many, join neighbours evenly."""
    kind = np.sign(counts[1]) - np.sign(counts[0])  # -1 for negatives alone, 1 for positives alone, 0 for both.
    previous_kind = np.append(0, kind[:-1])
    starts = np.flatnonzero((kind == 0) | (kind != previous_kind))
    runs = np.add.reduceat(counts, starts, axis=1) if len(starts) else counts
    if runs.shape[1] <= _MOST_CATEGORIES:
        return runs
    starts = np.linspace(0, runs.shape[1], _MOST_CATEGORIES, endpoint=False).astype(int)
    return np.add.reduceat(runs, starts, axis=1)


def _parameters(free: Array) -> Array:
    """From the optimiser's (a, log b, first cut, log gaps...), in which b stays positive and the cuts in order."""
    cuts = np.cumsum(np.append(free[2], np.exp(free[3:])))
    return np.concatenate([free[:1], np.exp(free[1:2]), cuts])


def _first_guess(counts: Array, area: float) -> Array:
    """In the optimiser's terms: equal spreads, as far apart as the empirical AUC implies."""
    from scipy.special import ndtri

    a = float(np.sqrt(2) * ndtri(np.clip(area, 0.01, 0.99)))
    share_below = np.cumsum(counts.sum(axis=0))[:-1] / counts.sum()
    mean_of_all = a * counts[1].sum() / counts.sum()
    cuts = ndtri(share_below) * 1.1 + mean_of_all
    return np.concatenate([[a, 0, cuts[0]], np.log(np.diff(cuts))])


def _probabilities(parameters: Array) -> tuple[Array, Array]:
    """Each category's probability, as (class, category), and its derivatives, as (class, category, parameter)."""
    from scipy.special import ndtr

    a, b = parameters[:2]
    cuts = parameters[2:]
    z = np.stack([cuts, b * cuts - a])
    negative_density, positive_density = _normal_density(z)

    # Derivatives of the probability below each cut.
    slopes = np.zeros((2, len(cuts), len(parameters)))
    slopes[0, :, 2:] = np.diag(negative_density)
    slopes[1, :, 0] = -positive_density
    slopes[1, :, 1] = cuts * positive_density
    slopes[1, :, 2:] = np.diag(b * positive_density)

    probabilities = np.diff(ndtr(z), axis=1, prepend=0, append=1)
    return np.maximum(probabilities, 1e-12), np.diff(slopes, axis=1, prepend=0, append=0)


def _cost(free: Array, counts: Array) -> tuple[float, Array]:
    """The negative log likelihood, and its gradient in the optimiser's terms."""
    probabilities, derivatives = _probabilities(_parameters(free))
    gradient = -np.einsum("ij,ijk->k", counts / probabilities, derivatives)
    gradient[2:] = np.cumsum(gradient[2:][::-1])[::-1]  # A gap moves every cut after it.
    gradient[1] *= np.exp(free[1])
    gradient[3:] *= np.exp(free[3:])
    return -float((counts * np.log(probabilities)).sum()), gradient


def _covariance(parameters: Array, counts: Array) -> Array:
    """The inverse of the Fisher information."""
    probabilities, derivatives = _probabilities(parameters)
    class_sizes = counts.sum(axis=1, keepdims=True)
    information = np.einsum("ij,ijk,ijl->kl", class_sizes / probabilities, derivatives, derivatives)
    return np.linalg.pinv(information, hermitian=True)


def _normal_density(z: Array) -> Array:
    return np.exp(-(z**2) / 2) / np.sqrt(2 * np.pi)
