import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from sklearn.discriminant_analysis import QuadraticDiscriminantAnalysis
from sklearn.metrics import roc_auc_score

from mammoview.stats import froc
from mammoview.stats.bayes import held_out_odds, nested_odds
from mammoview.stats.intervals import mean_of, wilson
from mammoview.stats.paired import Agreement, fisher_ratio, sign_test
from mammoview.stats.roc import auc, binormal, roc_curve
from mammoview.studies.evaluation.retrieval_paper import THRESHOLDS, trend
from tests.making import read_rows


@given(st.lists(st.tuples(st.booleans(), st.integers(0, 6)), max_size=40))
def test_auc_and_the_curve_agree_with_scikit_learn(rows):
    truth, scores = map(np.array, zip((True, 3), (False, 2), *rows))
    false, true = roc_curve(truth, scores)
    assert [auc(truth, scores), np.trapezoid(true, false)] == pytest.approx([roc_auc_score(truth, scores)] * 2)


def test_the_binormal_fit_recovers_its_parameters_and_its_error_is_the_true_spread():
    rng, truth = np.random.default_rng(0), np.arange(600) < 300
    fits = [
        binormal(truth, np.exp(np.where(truth, rng.normal(1.2 / 0.7, 1 / 0.7, 600), rng.normal(0, 1, 600))))
        for _ in range(40)
    ]
    assert np.mean([(fit.a, fit.b) for fit in fits], axis=0) == pytest.approx((1.2, 0.7), abs=0.04)
    assert np.mean([fit.az for fit in fits]) == pytest.approx(stats.norm.cdf(1.2 / np.hypot(1, 0.7)), abs=0.008)
    assert np.mean([fit.error for fit in fits]) == pytest.approx(np.std([fit.az for fit in fits]), rel=0.3)
    assert binormal(truth, truth.astype(float)) is None


def test_the_papers_own_table_gives_its_regression():
    first = [0.854, 0.859, 0.859, 0.864, 0.877, 0.888, 0.908, 0.911, 0.919, 0.932]
    second = [0.838, 0.840, 0.849, 0.858, 0.868, 0.866, 0.881, 0.882, 0.887, 0.898]
    assert [trend(THRESHOLDS, np.array(areas))[1] for areas in (first, second)] == pytest.approx(
        [0.9584, 0.9774], abs=1e-4
    )


def test_held_out_bayes_agrees_with_refitting_scikit_learn():
    rng = np.random.default_rng(0)
    truth, groups = np.arange(600) % 3 == 0, np.arange(600) // 20
    features = rng.normal(size=(600, 3)) * (1 + truth[:, None]) + truth[:, None]
    oracle = (
        QuadraticDiscriminantAnalysis()
        .fit(features[groups != 4], truth[groups != 4])
        .decision_function(features[groups == 4])
    )
    assert held_out_odds(features, truth, groups)[groups == 4] == pytest.approx(oracle, rel=0.01, abs=0.02)


def test_choosing_features_inside_the_folds_finds_nothing_in_noise():
    rng, truth, rows = np.random.default_rng(1), np.arange(100) % 2 == 0, np.arange(100)
    areas = [auc(truth, nested_odds(rng.normal(size=(100, 10)), truth, rows, rows // 2 % 5)[0]) for _ in range(6)]
    assert np.mean(areas) == pytest.approx(0.5, abs=0.06)


def test_the_published_values_give_the_fractal_papers_areas(data):
    rows = read_rows(data / "contours" / "published.csv")
    truth, both = (
        np.array([row["type"].endswith("M") for row in rows]),
        np.array([(row["fd_ruler_1d"], row["fractional_concavity"]) for row in rows], float),
    )
    assert [auc(truth, held_out_odds(x, truth, np.arange(111))) for x in (both[:, :1], both)] == pytest.approx(
        [0.89, 0.925], abs=0.004
    )


def test_known_values():
    assert [sign_test(n, 20 - n) for n in (9, 8, 7, 10)] == pytest.approx([0.8238, 0.5034, 0.2632, 1], abs=1e-4)
    assert wilson(81, 263) == pytest.approx(tuple(stats.binomtest(81, 263).proportion_ci(method="wilson")), abs=1e-4)
    square = np.array([(0, 0), (2, 0), (0, 2), (2, 2)], float)
    assert fisher_ratio(np.vstack([square, square + (4, 0)]), np.arange(8) < 4) == pytest.approx(6)
    agreement = Agreement.of(np.array([2.0, 4, 6]), np.array([1.0, 2, 3]))
    assert (agreement.bias, *agreement.limits, agreement.correlation, agreement.p) == pytest.approx(
        (2, 0.04, 3.96, 1, 0.25)
    )


def test_an_interval_counts_patients_and_not_rows():
    values = np.random.default_rng(0).normal(size=50)
    once, repeated = mean_of(values, np.arange(50)), mean_of(np.repeat(values, 8), np.repeat(np.arange(50), 8))
    assert repeated == pytest.approx(once)
    assert once.high - once.low == pytest.approx(2 * 1.96 * values.std() / 50**0.5, rel=0.15)


def test_froc_by_hand():
    points = np.array([(0, 0.2), (9, 9), (5, 5.1), (8, 8), (0.1, 0)], float)
    scored = froc.Scored.of(points, np.array([9, 8, 7, 6, 5.0]), np.array([(0, 0), (5, 5), (20, 20)], float))
    assert froc.sensitivity([scored], np.array([0, 1, 20])) == pytest.approx([1 / 3, 2 / 3, 2 / 3])
    assert len(scored.false) == 2
