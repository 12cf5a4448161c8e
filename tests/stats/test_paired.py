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
