"""The Gaussian Bayes classifier of the fractal paper, always scored on cases that it did not see."""

import numpy as np

from mammoview.model.arrays import Array, Mask
from mammoview.stats.roc import auc

_RIDGE = 1e-4
_MOST_FEATURES, _SETS_KEPT = 5, 8


def held_out_odds(features: Array, truth: Mask, groups: Array, training: Mask | None = None) -> Array:
    """Each row's log odds of being positive, from Gaussians fitted on the `training` rows of the other groups."""
    x = (features - features.mean(axis=0)) / (features.std(axis=0) + 1e-12)
    group = np.unique(groups, return_inverse=True)[1]
    count, width = group.max() + 1, x.shape[1]
    augmented = np.column_stack([np.ones(len(x)), x])
    odds = np.zeros(len(x))
    for sign, members in ((-1, ~truth), (1, truth)):
        # One prior for all rows: without a row its own class is rarer, which would rank it the wrong way.
        prior = np.log(max(members.sum(), 1))
        members = members if training is None else members & training
        # The class's sums less each group's own: one pass gives the fit without any group.
        own = np.zeros((count, width + 1, width + 1))
        np.add.at(own, group[members], augmented[members, :, None] * augmented[members, None])
        sums = own.sum(axis=0) - own
        size = np.maximum(sums[:, 0, 0], 1e-9)
        mean = sums[:, 0, 1:] / size[:, None]
        scatter = sums[:, 1:, 1:] - size[:, None, None] * mean[:, :, None] * mean[:, None]
        covariance = scatter / np.maximum(size - 1, 1)[:, None, None] + _RIDGE * np.eye(width)
        apart = x - mean[group]
        distance = np.einsum("ni,nij,nj->n", apart, np.linalg.inv(covariance)[group], apart)
        odds += sign * (prior - (distance + np.linalg.slogdet(covariance)[1][group]) / 2)
    return odds


def nested_odds(features: Array, truth: Mask, groups: Array, folds: Array) -> tuple[Array, list[tuple[int, ...]]]:
    """Log odds where the feature sets too are chosen without the fold being scored; and each fold's best set.

    The best few sets are averaged: on a small sample, which single one wins is mostly luck.
    """
    odds, best = np.zeros(len(truth)), []
    for fold in np.unique(folds):
        inner, scored = folds != fold, dict[tuple[int, ...], float]()
        grown: list[tuple[int, ...]] = [()]
        for _ in range(min(_MOST_FEATURES, features.shape[1])):
            tried = {
                tuple(sorted({*base, new})) for base in grown for new in range(features.shape[1]) if new not in base
            }
            scores = {
                s: auc(truth[inner], held_out_odds(features[inner][:, s], truth[inner], groups[inner]))
                for s in sorted(tried)
            }
            grown = sorted(scores, key=lambda s: -scores[s])[:2]
            scored |= scores
        kept = sorted(scored, key=lambda s: -scored[s])[:_SETS_KEPT]
        odds[~inner] = np.mean([held_out_odds(features[:, s], truth, folds, inner)[~inner] for s in kept], axis=0)
        best.append(kept[0])
    return odds, best
