import numpy as np
import pytest

from mammoview.studies.evaluation.retrieval_paper import THRESHOLDS, trend


def test_the_papers_own_table_gives_its_regression():
    first = np.array([0.854, 0.859, 0.859, 0.864, 0.877, 0.888, 0.908, 0.911, 0.919, 0.932])
    second = np.array([0.838, 0.840, 0.849, 0.858, 0.868, 0.866, 0.881, 0.882, 0.887, 0.898])
    assert trend(THRESHOLDS, first).r_squared == pytest.approx(0.9584, abs=1e-4)
    assert trend(THRESHOLDS, second).r_squared == pytest.approx(0.9774, abs=1e-4)
