"""ROC analysis: the empirical curve, and the binormal maximum-likelihood fit on ranks."""

from dataclasses import dataclass

import numpy as np

from mammoview.model.arrays import Array, Mask

_MOST_CATEGORIES = 40


def _counts(truth: Mask, scores: Array) -> Array:
    """Negatives and positives at each distinct score, lowest first, as (2, n)."""
    values, rank = np.unique(scores, return_inverse=True)
    return np.stack([np.bincount(rank[truth == side], minlength=len(values)) for side in (False, True)])


def auc(truth: Mask, scores: Array) -> float:
    """The chance that a positive outscores a negative, ties counting half. NaN without both classes."""
    negatives, positives = _counts(truth, scores)
    pairs = negatives.sum() * positives.sum()
    return float(positives @ (np.cumsum(negatives) - negatives / 2) / pairs) if pairs else np.nan


def auc_error(area: float, positives: int, negatives: int) -> float:
    """Hanley and McNeil's standard error."""
    spread = (positives - 1) * (area / (2 - area) - area**2) + (negatives - 1) * (2 * area**2 / (1 + area) - area**2)
    return float(np.sqrt(max(area * (1 - area) + spread, 0) / max(positives * negatives, 1)))


def roc_curve(truth: Mask, scores: Array) -> tuple[Array, Array]:
    """False- and true-positive fractions, from (0, 0) to (1, 1)."""
    above = np.cumsum(np.pad(_counts(truth, scores)[:, ::-1], ((0, 0), (1, 0))), axis=1)
    false, true = above / np.maximum(above[:, -1:], 1)
    return false, true


@dataclass(frozen=True)
class Binormal:
    """Negatives are N(0, 1) and positives N(a / b, 1 / b^2)."""

    a: float
    b: float
    az: float
    error: float


def binormal(truth: Mask, scores: Array) -> Binormal | None:
    """None where there is no such fit: with one class, a perfect separation, or fewer than three categories."""
    from scipy import optimize, special

    counts = _categories(_counts(truth, scores))
    if counts.shape[1] < 3 or not counts.sum(axis=1).all():
        return None
    totals = counts.sum(axis=1, keepdims=True)

    def model(parameters: Array) -> tuple[Array, Array]:
        """Each category's probability for each class, and their derivatives by (a, b, cuts...)."""
        a, b, cuts = parameters[0], parameters[1], parameters[2:]
        z = np.stack([cuts, b * cuts - a])
        density = np.exp(-(z**2) / 2) / np.sqrt(2 * np.pi)
        by = np.zeros((2, len(cuts), len(parameters)))
        by[0, :, 2:], by[1, :, 2:] = np.diag(density[0]), np.diag(b * density[1])
        by[1, :, 0], by[1, :, 1] = -density[1], cuts * density[1]
        shares = np.diff(special.ndtr(z), axis=1, prepend=0, append=1)
        return np.maximum(shares, 1e-12), np.diff(by, axis=1, prepend=0, append=0)

    def unpacked(free: Array) -> Array:
        return np.concatenate([free[:1], np.exp(free[1:2]), np.cumsum(np.append(free[2], np.exp(free[3:])))])

    def cost(free: Array) -> tuple[float, Array]:
        shares, by = model(unpacked(free))
        slope = -np.einsum("ij,ijk->k", counts / shares, by)
        slope[2:] = np.cumsum(slope[:1:-1])[::-1]
        slope[1] *= np.exp(free[1])
        slope[3:] *= np.exp(free[3:])
        return -float((counts * np.log(shares)).sum()), slope

    a = float(np.sqrt(2) * special.ndtri(np.clip(auc(truth, scores), 0.01, 0.99)))
    cuts = special.ndtri(np.cumsum(counts.sum(axis=0))[:-1] / counts.sum()) * 1.1 + a * totals[1, 0] / totals.sum()
    start = np.concatenate([[a, 0, cuts[0]], np.log(np.diff(cuts))])
    bounds = [(-20, 20), (-3, 3), (-20, 20)] + [(-14, 3)] * (len(cuts) - 1)
    best = unpacked(optimize.minimize(cost, start, jac=True, method="L-BFGS-B", bounds=bounds, tol=1e-12).x)
    shares, by = model(best)
    covariance = np.linalg.pinv(np.einsum("ij,ijk,ijl->kl", totals / shares, by, by), hermitian=True)[:2, :2]
    a, b = best[:2]
    z = a / np.hypot(1, b)
    slope = np.exp(-(z**2) / 2) / np.sqrt(2 * np.pi) * np.array([1, -a * b / (1 + b**2)]) / np.hypot(1, b)
    return Binormal(float(a), float(b), float(special.ndtr(z)), float(np.sqrt(max(slope @ covariance @ slope, 0))))


def _categories(counts: Array) -> Array:
    """Join runs of one class, which loses nothing; then, if there are very many, join neighbours evenly."""
    kind = np.sign(counts[1]) - np.sign(counts[0])
    starts = np.flatnonzero((kind == 0) | (kind != np.append(0, kind[:-1])))
    runs = np.add.reduceat(counts, starts, axis=1) if len(starts) else counts
    if runs.shape[1] <= _MOST_CATEGORIES:
        return runs
    return np.add.reduceat(runs, np.linspace(0, runs.shape[1], _MOST_CATEGORIES, endpoint=False).astype(int), axis=1)
