"""How far readers agree: kappa for categories, and the intraclass correlation for measures.

Each takes one row a subject and one column a reader.
"""

import numpy as np

from mammoview.model.arrays import Array

NOT_RATED = -1


def nominal(categories: int) -> Array:
    """The distances of an unweighted kappa: any two categories are as far apart as any others."""
    return 1 - np.eye(categories)


def cohen_kappa(ratings: Array, distances: Array) -> float:
    """Cohen (1960, 1968), for two readers. `ratings` index `distances`, which say how far apart two categories are.

    NaN if chance alone would give full agreement, as when only one category is used.
    """
    first, second = ratings[(ratings != NOT_RATED).all(axis=1)].T
    if not len(first):
        return np.nan
    first_shares = np.bincount(first, minlength=len(distances)) / len(first)
    second_shares = np.bincount(second, minlength=len(distances)) / len(second)
    return _beyond_chance(distances[first, second].mean(), float(first_shares @ distances @ second_shares))


def fleiss_kappa(ratings: Array, distances: Array) -> float:
    """Fleiss (1971), as `cohen_kappa` but for any number of readers. Each subject that two have rated counts once."""
    counts = (ratings[:, :, None] == np.arange(len(distances))).sum(axis=1)
    counts = counts[counts.sum(axis=1) > 1]
    if not len(counts):
        return np.nan
    raters = counts.sum(axis=1)
    between_pairs = ((counts @ distances) * counts).sum(axis=1) / (raters * (raters - 1))
    shares = (counts / raters[:, None]).mean(axis=0)
    return _beyond_chance(between_pairs.mean(), shares @ distances @ shares)


def icc(values: Array) -> float:
    """ICC(2,1) of Shrout and Fleiss (1979): the absolute agreement of single readers. NaN is a missing value.

    The variances of subjects, readers and error come from Henderson's first method. For a full table that is the
    two-way analysis of variance; it also serves where not every reader has measured every subject.
    """
    values = values[np.isfinite(values).sum(axis=1) > 1]
    values = values[:, np.isfinite(values).any(axis=0)]
    subjects, readers = values.shape
    if subjects < 2 or np.nanstd(values) <= 1e-9 * abs(np.nanmean(values)):
        return np.nan
    is_given = np.isfinite(values)
    centred = np.where(is_given, values - np.nanmean(values), 0)
    of_subject = is_given.sum(axis=1)
    of_reader = is_given.sum(axis=0)
    count = is_given.sum()
    if count < subjects + readers:  # Nothing is left to tell error from the rest.
        return np.nan

    squares = [
        (centred.sum(axis=1) ** 2 / of_subject).sum(),
        (centred.sum(axis=0) ** 2 / of_reader).sum(),
        (centred**2).sum(),
    ]
    # How much of each variance those three sums are expected to hold, less what the mean has taken.
    expected = np.array([[count, subjects, subjects], [readers, count, readers], [count, count, count]])
    taken_by_the_mean = np.array([(of_subject**2).sum() / count, (of_reader**2).sum() / count, 1])
    variances = np.linalg.solve(expected - taken_by_the_mean, squares)
    total = variances.sum()
    return float(variances[0] / total) if total > 1e-9 * squares[2] / count else np.nan


def _beyond_chance(observed: float, by_chance: float) -> float:
    """Both are disagreements."""
    return float(1 - observed / by_chance) if by_chance > 0 else np.nan
