"""The short formulas that spare a slow import or a slow call."""

import numpy as np
import pytest
from scipy import stats
from sklearn import metrics

from mammoview.stats.intervals import auc_interval, bootstrap
from mammoview.stats.roc import roc_curve
from mammoview.studies.evaluation.retrieval_paper import THRESHOLDS, trend

RNG = np.random.default_rng(0)
TRUTH = RNG.random(80) < 0.4
TIED_SCORES = (TRUTH + RNG.normal(size=80)).round(1)


def test_the_roc_curve_is_scikit_learns():
    expected = metrics.roc_curve(TRUTH, TIED_SCORES, drop_intermediate=False)[:2]
    assert np.array_equal(roc_curve(TRUTH, TIED_SCORES), expected)


def test_the_interval_of_an_area_is_that_of_resampled_mann_whitney_statistics():
    def area(rows):
        scores = TIED_SCORES[rows]
        differences = scores[TRUTH[rows], None] - scores[~TRUTH[rows]]
        return (np.sign(differences).mean() + 1) / 2

    patients = np.arange(80) // 3
    assert auc_interval(TRUTH, TIED_SCORES, patients) == pytest.approx(bootstrap(area, patients))


def test_the_trend_is_scipys_line():
    areas = 0.7 + 0.05 * THRESHOLDS + np.random.default_rng(1).normal(0, 0.02, 10)
    line = stats.linregress(THRESHOLDS, areas)
    found = trend(THRESHOLDS, areas)
    assert found.slope == pytest.approx(line.slope)
    assert found.r_squared == pytest.approx(line.rvalue**2)
    assert found.p == pytest.approx(line.pvalue)
