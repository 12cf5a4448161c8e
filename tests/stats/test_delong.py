import numpy as np
import pytest

from mammoview.stats.delong import delong_test


def tied_scores():
    number = np.arange(60)
    truth = number % 3 == 0
    return truth, (number * 7) % 11 + 4 * truth, (number * 5) % 13 + 2 * truth


def test_it_agrees_with_proc():
    """The values of roc.test(method="delong") in R's pROC 1.19.1."""
    truth, first, second = tied_scores()
    result = delong_test(truth, first, second, np.arange(60))
    assert result.z == pytest.approx(2.00388010165707)
    assert result.p == pytest.approx(0.04508290555561)
    assert result.difference.low == pytest.approx(0.00417765005926)
    assert result.difference.high == pytest.approx(0.37707234994074)


def test_a_patients_second_view_of_the_same_adds_no_evidence():
    truth, first, second = tied_scores()
    once = delong_test(truth, first, second, np.arange(60))
    twice = delong_test(*(np.tile(column, 2) for column in (truth, first, second, np.arange(60))))
    assert twice.p == pytest.approx(once.p)


def test_it_holds_its_level_when_a_patients_lesions_are_alike():
    rng = np.random.default_rng(0)
    patients = np.repeat(np.arange(80), 3)
    rejections = []
    for _ in range(1000):
        truth = np.where(rng.random(240) < 0.8, rng.random(80)[patients], rng.random(240)) < 0.4
        first, second = truth + rng.normal(size=(2, 80))[:, patients] + 0.3 * rng.normal(size=(2, 240))
        rejections.append(delong_test(truth, first, second, patients).p < 0.05)
    assert 0.03 < np.mean(rejections) < 0.07


def test_what_cannot_be_tested_has_no_p():
    truth, first, _ = tied_scores()
    assert np.isnan(delong_test(truth, first, 2 * first, np.arange(60)).p)
    assert np.isnan(delong_test(truth, first, -first, truth).p)
