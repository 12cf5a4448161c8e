import numpy as np
import pytest

from mammoview.stats.unpaired import Difference, holm


def test_students_sleep_data_give_welchs_interval_and_hedges_g():
    first = np.array([0.7, -1.6, -0.2, -1.2, -0.1, 3.4, 3.7, 0.8, 0.0, 2.0])
    second = np.array([1.9, 0.8, 1.1, 0.1, -0.1, 4.4, 5.5, 1.6, 4.6, 3.4])
    found = Difference.of(first, second)
    assert found.difference == pytest.approx((-1.58, -3.3654832, 0.2054832))
    assert found.hedges_g.value == pytest.approx(-0.797, abs=1e-3)
    assert found.p == pytest.approx(0.08, abs=0.01)


def test_holm_by_hand():
    adjusted = holm(np.array([0.04, np.nan, 0.01, 0.03, 0.6]))
    assert adjusted == pytest.approx([0.09, np.nan, 0.04, 0.09, 0.6], nan_ok=True)


def test_two_subjects_get_no_test():
    found = Difference.of(np.array([1.0, 2]), np.array([5.0, 6, 7]))
    assert np.isnan(found.p)
    assert np.isnan(found.difference.low)


def test_a_skewed_cohort_split_unevenly_holds_its_level():
    rng = np.random.default_rng(0)
    found = [Difference.of(*np.split(rng.lognormal(size=11), [4])) for _ in range(300)]
    assert 0.02 < np.mean([one.p < 0.05 for one in found]) < 0.08
    assert np.mean([one.hedges_g.low < 0 < one.hedges_g.high for one in found]) > 0.92
