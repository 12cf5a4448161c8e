import numpy as np
import pytest

from mammoview.stats import froc


def test_froc_by_hand():
    points = np.array([(0, 0.2), (9, 9), (5, 5.1), (8, 8), (0.1, 0)], float)
    scored = froc.Scored.of(points, np.array([9, 8, 7, 6, 5.0]), np.array([(0, 0), (5, 5), (20, 20)], float))
    assert froc.sensitivity([scored], np.array([0, 1, 20])) == pytest.approx([1 / 3, 2 / 3, 2 / 3])
    assert len(scored.false) == 2
