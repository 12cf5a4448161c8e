"""The Gaussian Bayes classifier of the fractal paper, always scored on rows that it did not see."""

import itertools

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
    by_feature = np.ascontiguousarray(scaled.T)

    def log_posterior(members: Mask) -> Array:
        # One prior for all rows: without a row its own class is rarer, which would rank it the wrong way.
        log_prior = np.log(max(members.sum(), 1))
        means, covariances = _gaussians_without_each_group(by_feature, group, members & training)
        return log_prior + _log_densities(by_feature - means.take(group, axis=1), covariances, group)

    return log_posterior(truth) - log_posterior(~truth)


def _gaussians_without_each_group(features: Array, group: Array, members: Mask) -> tuple[Array, Array]:
    """The members' mean (feature, group) and covariance (feature, feature, group), with each group left out in turn.

    `features` are (feature, row).
    """
    width = len(features)
    group_count = group.max() + 1
    their_features = features.compress(members, axis=1)
    their_groups = group[members]

    def sum_of_others(values: Array) -> Array:
        own = np.bincount(their_groups, values, group_count)
        return own.sum() - own

    counts = np.maximum(sum_of_others(np.ones(len(their_groups))), 1e-9)
    means = np.array([sum_of_others(values) for values in their_features]) / counts
    scatter = np.empty((width, width, group_count))
    for i, j in itertools.combinations_with_replacement(range(width), 2):
        scatter[i, j] = sum_of_others(their_features[i] * their_features[j]) - counts * means[i] * means[j]
        scatter[j, i] = scatter[i, j]
    return means, scatter / np.maximum(counts - 1, 1) + _RIDGE * np.eye(width)[..., None]


def _log_densities(offsets: Array, covariances: Array, group: Array) -> Array:
    """Of each row under its group's Gaussian, but for a constant. `offsets` from the mean are (feature, row).

    It is the density of the first feature times that of the rest given the first, and so on. That takes all groups at
    once, where inverting a small matrix for each is several times slower.
    """
    log_densities = np.zeros(len(group))
    while len(offsets):
        variance = covariances[0, 0]
        log_densities -= (offsets[0] ** 2 / variance[group] + np.log(variance)[group]) / 2
        slopes = covariances[1:, 0] / variance
        offsets = offsets[1:] - slopes.take(group, axis=1) * offsets[0]
        covariances = covariances[1:, 1:] - slopes[:, None] * covariances[0, 1:]
    return log_densities


def nested_odds(features: Array, truth: Mask, groups: Array, folds: Array) -> tuple[Array, list[FeatureSet]]:
    """Log odds where the feature sets too are chosen without the fold being scored; and each fold's best set.

    The best few sets are averaged: on a small sample, which single one wins is mostly luck.
    """
    _, groups = np.unique(groups, return_inverse=True)  # Numbers are quicker than names to sort for each fit.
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
