"""The Gaussian Bayes classifier of the fractal paper, always scored on rows that it did not see."""

import numpy as np

from mammoview.model.arrays import Array, Mask
from mammoview.stats.roc import auc

_RIDGE = 1e-4
_MOST_FEATURES = 5
_SETS_GROWN = 2
_SETS_AVERAGED = 8
FeatureSet = tuple[int, ...]


def held_out_odds(features: Array, truth: Mask, groups: Array, training: Mask | None = None) -> Array:
    """Each row's log odds of being positive, from Gaussians fitted on the `training` rows of the other groups.

    This is quadratic discriminant analysis. scikit-learn's would need one fit for each group, and a group may be a row.
    """
    scaled = (features - features.mean(axis=0)) / (features.std(axis=0) + 1e-12)
    _, group = np.unique(groups, return_inverse=True)
    if training is None:
        training = np.ones(len(truth), bool)

    def log_posterior(members: Mask) -> Array:
        # One prior for all rows: without a row its own class is rarer, which would rank it the wrong way.
        log_prior = np.log(max(members.sum(), 1))
        means, covariances = _gaussians_without_each_group(scaled, group, members & training)
        offsets = scaled - means[group]
        mahalanobis = np.einsum("ni,nij,nj->n", offsets, np.linalg.inv(covariances)[group], offsets)
        log_determinants = np.linalg.slogdet(covariances).logabsdet
        return log_prior - (mahalanobis + log_determinants[group]) / 2

    return log_posterior(truth) - log_posterior(~truth)


def _gaussians_without_each_group(features: Array, group: Array, members: Mask) -> tuple[Array, Array]:
    """The members' mean (group, feature) and covariance (group, feature, feature), with each group left out in turn."""
    width = features.shape[1]
    # With a 1 in front, the sum of the rows' outer products holds their count, their sum and their squares.
    rows = np.column_stack([np.ones(len(features)), features])[members]
    own_sums = np.zeros((group.max() + 1, width + 1, width + 1))
    np.add.at(own_sums, group[members], rows[:, :, None] * rows[:, None])
    other_sums = own_sums.sum(axis=0) - own_sums

    counts = np.maximum(other_sums[:, 0, 0], 1e-9)
    means = other_sums[:, 0, 1:] / counts[:, None]
    scatter = other_sums[:, 1:, 1:] - counts[:, None, None] * means[:, :, None] * means[:, None]
    covariances = scatter / np.maximum(counts - 1, 1)[:, None, None]
    return means, covariances + _RIDGE * np.eye(width)


def nested_odds(features: Array, truth: Mask, groups: Array, folds: Array) -> tuple[Array, list[FeatureSet]]:
    """Log odds where the feature sets too are chosen without the fold being scored; and each fold's best set.

    The best few sets are averaged: on a small sample, which single one wins is mostly luck.
    """
    odds = np.zeros(len(truth))
    best_sets = []
    for fold in np.unique(folds):
        held_out = folds == fold
        training = ~held_out
        ranked = _ranked_feature_sets(features[training], truth[training], groups[training])
        by_set = [held_out_odds(features[:, columns], truth, folds, training) for columns in ranked[:_SETS_AVERAGED]]
        odds[held_out] = np.mean(by_set, axis=0)[held_out]
        best_sets.append(ranked[0])
    return odds, best_sets


def _ranked_feature_sets(features: Array, truth: Mask, groups: Array) -> list[FeatureSet]:
    """A beam search that adds one feature at a time. Returns every set that it tried, best held-out AUC first."""
    width = features.shape[1]
    areas: dict[FeatureSet, float] = {}
    beam: list[FeatureSet] = [()]
    for _ in range(min(_MOST_FEATURES, width)):
        grown = {tuple(sorted((*base, column))) for base in beam for column in range(width) if column not in base}
        candidates = sorted(grown)
        for columns in candidates:
            areas[columns] = auc(truth, held_out_odds(features[:, columns], truth, groups))
        beam = sorted(candidates, key=lambda columns: -areas[columns])[:_SETS_GROWN]
    return sorted(areas, key=lambda columns: -areas[columns])
