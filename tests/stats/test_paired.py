import numpy as np
import pytest

from mammoview.stats.paired import Agreement, fisher_ratio, sign_test


def test_the_sign_test_gives_known_values():
    assert sign_test(9, 11) == pytest.approx(0.8238, abs=1e-4)
    assert sign_test(8, 12) == pytest.approx(0.5034, abs=1e-4)
    assert sign_test(7, 13) == pytest.approx(0.2632, abs=1e-4)
    assert sign_test(10, 10) == pytest.approx(1, abs=1e-4)


def test_fisher_ratio_by_hand():
    square = np.array([(0, 0), (2, 0), (0, 2), (2, 2)], float)
    assert fisher_ratio(np.vstack([square, square + (4, 0)]), np.arange(8) < 4) == pytest.approx(6)


def test_agreement_by_hand():
    agreement = Agreement.of(np.array([2.0, 4, 6]), np.array([1.0, 2, 3]))
    assert agreement.bias == pytest.approx(2)
    assert agreement.limits == pytest.approx((0.04, 3.96))
    assert agreement.correlation == pytest.approx(1)
    assert agreement.p == pytest.approx(0.25)


def test_six_pairs_of_three_subjects_count_as_three():
    agreement = Agreement.of(np.array([1.0, 3, 3, 5, 5, 7]), np.zeros(6), np.array(list("aabbcc")))
    assert agreement.p == pytest.approx(0.25)
    assert agreement.bias_interval == pytest.approx((4 - 4.9683, 4 + 4.9683), abs=1e-3)
    # The means vary by 4, and half of the variance of 2 within a subject was averaged out.
    assert agreement.limits == pytest.approx((4 - 1.96 * 5**0.5, 4 + 1.96 * 5**0.5))
