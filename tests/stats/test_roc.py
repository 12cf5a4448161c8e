import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import roc_auc_score

from mammoview.stats.roc import auc, corners_of, roc_curve


@given(st.lists(st.tuples(st.booleans(), st.integers(0, 6)), max_size=40))
def test_auc_and_the_curve_agree_with_scikit_learn(rows):
    rows = [(True, 3), (False, 2), *rows]  # Both classes are always there.
    truth = np.array([is_positive for is_positive, _ in rows])
    scores = np.array([score for _, score in rows])
    expected = roc_auc_score(truth, scores)
    false_positive, true_positive = roc_curve(truth, scores)
    assert auc(truth, scores) == pytest.approx(expected)
    assert np.trapezoid(true_positive, false_positive) == pytest.approx(expected)
    x, y = corners_of(false_positive, true_positive)
    assert np.trapezoid(y, x) == pytest.approx(expected)


def test_a_curve_is_drawn_by_its_corners():
    truth = np.array([True, True, True, False, False, True, False])
    x, y = corners_of(*roc_curve(truth, -np.arange(7)))
    assert (3 * x).tolist() == pytest.approx([0, 0, 2, 2, 3])
    assert (4 * y).tolist() == pytest.approx([0, 3, 3, 4, 4])
