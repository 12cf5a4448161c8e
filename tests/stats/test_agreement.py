"""Kappa and the intraclass correlation, against published values and scikit-learn."""

import numpy as np
import pytest
from sklearn.metrics import cohen_kappa_score

from mammoview.stats.agreement import NOT_RATED, cohen_kappa, fleiss_kappa, icc, nominal

# Table 2 of Shrout and Fleiss (1979): six targets and four judges.
JUDGES = np.array([[9, 2, 5, 8], [6, 1, 3, 2], [8, 4, 6, 8], [7, 1, 2, 6], [10, 5, 6, 9], [6, 2, 4, 7]], float)
# How many of 14 raters put each of ten subjects into each of five categories.
COUNTS = [
    *([0, 0, 0, 0, 14], [0, 2, 6, 4, 2], [0, 0, 3, 5, 6], [0, 3, 9, 2, 0], [2, 2, 8, 1, 1]),
    *([7, 7, 0, 0, 0], [3, 2, 6, 3, 0], [2, 5, 3, 2, 2], [6, 5, 2, 1, 0], [0, 2, 2, 3, 7]),
]
LINEAR = np.abs(np.arange(5)[:, None] - np.arange(5))


def test_the_icc_is_shrout_and_fleiss():
    assert icc(JUDGES) == pytest.approx(0.29, abs=0.005)
    assert icc(JUDGES) == pytest.approx(0.289764, abs=1e-6)  # As pingouin gives it.


def test_the_icc_with_gaps_finds_the_variances_that_made_it():
    rng = np.random.default_rng(0)
    values = 2 * rng.normal(size=(3000, 1)) + rng.normal(size=(3000, 40))
    offsets = rng.normal(size=40)
    values += offsets / offsets.std(ddof=1)
    values[rng.random(values.shape) < 0.9] = np.nan
    assert icc(values) == pytest.approx(4 / 6, abs=0.02)


@pytest.mark.parametrize("values", [[[1, 2]], [[3, 3], [3, 3]], [[1, np.nan], [2, 3]]])
def test_an_icc_of_one_subject_or_of_no_variance_is_undefined(values):
    assert np.isnan(icc(np.array(values, float)))


@pytest.mark.parametrize(("distances", "weights"), [(nominal(5), None), (LINEAR, "linear")])
def test_cohens_kappa_is_scikit_learns(distances, weights):
    rng = np.random.default_rng(1)
    first = rng.integers(5, size=80)
    second = np.clip(first + rng.integers(-1, 3, size=80), 0, 4)
    expected = cohen_kappa_score(first, second, weights=weights)
    with_a_gap = np.vstack([np.column_stack([first, second]), [0, NOT_RATED]])
    assert cohen_kappa(with_a_gap, distances) == pytest.approx(expected)


def test_fleiss_kappa_is_that_of_other_programs():
    ratings = np.array([np.repeat(np.arange(5), counts) for counts in COUNTS])
    assert fleiss_kappa(ratings, nominal(5)) == pytest.approx(0.209931, abs=1e-6)  # statsmodels.
    ratings[::2, 3] = NOT_RATED
    ratings[1, 5:] = NOT_RATED
    assert fleiss_kappa(ratings, LINEAR) == pytest.approx(0.407887, abs=1e-6)  # irrCAC.


@pytest.mark.parametrize("kappa", [cohen_kappa, fleiss_kappa])
def test_kappa_of_one_category_is_undefined(kappa):
    assert np.isnan(kappa(np.zeros((5, 2), int), nominal(1)))
