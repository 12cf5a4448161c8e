import numpy as np
import pytest
from scipy import stats

from mammoview.stats.binormal import binormal


def test_the_binormal_fit_recovers_its_parameters_and_its_error_is_the_true_spread():
    a = 1.2
    b = 0.7
    rng = np.random.default_rng(0)
    truth = np.arange(600) < 300
    fits = []
    for _ in range(40):
        latent = np.where(truth, rng.normal(a / b, 1 / b, 600), rng.normal(0, 1, 600))
        fits.append(binormal(truth, np.exp(latent)))  # Only the ranks should count.
    areas = [fit.az for fit in fits]
    assert np.mean([fit.a for fit in fits]) == pytest.approx(a, abs=0.04)
    assert np.mean([fit.b for fit in fits]) == pytest.approx(b, abs=0.04)
    assert np.mean(areas) == pytest.approx(stats.norm.cdf(a / np.hypot(1, b)), abs=0.008)
    assert np.mean([fit.error for fit in fits]) == pytest.approx(np.std(areas), rel=0.3)
    assert binormal(truth, truth.astype(float)) is None
