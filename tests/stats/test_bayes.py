import numpy as np
import pytest
from sklearn.discriminant_analysis import QuadraticDiscriminantAnalysis

from mammoview.stats.bayes import held_out_odds, nested_odds
from mammoview.stats.roc import auc
from tests.making import read_rows


def test_held_out_bayes_agrees_with_refitting_scikit_learn():
    rng = np.random.default_rng(0)
    truth = np.arange(600) % 3 == 0
    groups = np.arange(600) // 20
    features = rng.normal(size=(600, 3)) * (1 + truth[:, None]) + truth[:, None]
    held_out = groups == 4
    refitted = QuadraticDiscriminantAnalysis().fit(features[~held_out], truth[~held_out])
    expected = refitted.decision_function(features[held_out])
    assert held_out_odds(features, truth, groups)[held_out] == pytest.approx(expected, rel=0.01, abs=0.02)


def test_choosing_features_inside_the_folds_finds_nothing_in_noise():
    rng = np.random.default_rng(1)
    rows = np.arange(100)
    truth = rows % 2 == 0
    areas = []
    for _ in range(6):
        odds, _ = nested_odds(rng.normal(size=(100, 10)), truth, groups=rows, folds=rows // 2 % 5)
        areas.append(auc(truth, odds))
    assert np.mean(areas) == pytest.approx(0.5, abs=0.06)


def test_the_published_values_give_the_fractal_papers_areas(data):
    rows = read_rows(data / "contours" / "published.csv")
    truth = np.array([row["type"].endswith("M") for row in rows])
    both = np.array([(row["fd_ruler_1d"], row["fractional_concavity"]) for row in rows], float)
    dimension = both[:, :1]
    groups = np.arange(111)
    assert auc(truth, held_out_odds(dimension, truth, groups)) == pytest.approx(0.89, abs=0.004)
    assert auc(truth, held_out_odds(both, truth, groups)) == pytest.approx(0.925, abs=0.004)
