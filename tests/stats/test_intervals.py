import numpy as np
import pytest
from scipy import stats

from mammoview.stats.intervals import mean_of, wilson


def test_wilsons_interval_agrees_with_scipy():
    expected = stats.binomtest(81, 263).proportion_ci(method="wilson")
    assert wilson(81, 263) == pytest.approx(tuple(expected), abs=1e-4)


def test_an_interval_counts_patients_and_not_rows():
    values = np.random.default_rng(0).normal(size=50)
    patients = np.arange(50)
    once = mean_of(values, patients)
    repeated = mean_of(np.repeat(values, 8), np.repeat(patients, 8))
    assert repeated == pytest.approx(once)
    assert once.high - once.low == pytest.approx(2 * 1.96 * values.std() / 50**0.5, rel=0.15)


def test_three_right_out_of_three_is_not_certainty():
    share = mean_of(np.ones(6, bool), np.repeat(np.arange(3), 2))
    assert share.low == pytest.approx(0.4385, abs=1e-4)  # Wilson's, for three patients.
    assert share.high == pytest.approx(1)
