import numpy as np
import pytest
from scipy.stats import ttest_1samp

from mammoview.stats.by_subject import paired_p, share_interval


def mean_of(values):
    return lambda rows: values[rows].mean()


def test_the_interval_of_a_mean_is_students_on_the_subjects_means():
    values = np.array([0.4, 0.5, 0.5, 0.6, 0.3, 0.5, 0.6, 0.6])
    found = share_interval(mean_of(values), np.repeat(list("abcd"), 2))
    assert found[1:] == pytest.approx(ttest_1samp([0.45, 0.55, 0.4, 0.6], 0).confidence_interval())


@pytest.mark.parametrize(("values", "subjects"), [([0.2, 0.4, 0.9], "aab"), ([1.0, 1, 1], "abc")])
def test_there_is_no_interval_of_two_subjects_and_none_of_no_width(values, subjects):
    found = share_interval(mean_of(np.array(values)), np.array(list(subjects)))
    assert found.value == pytest.approx(np.mean(values))
    assert np.isnan(found.low)


@pytest.mark.parametrize("count", [3, 6])
def test_subjects_that_all_lean_one_way_give_the_exact_p(count):
    values = np.arange(1.0, 10 * count + 1)
    assert paired_p(mean_of(values), np.repeat(np.arange(count), 10)) == pytest.approx(2 / 2**count)
