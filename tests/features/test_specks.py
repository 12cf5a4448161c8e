"""The outline of one calcification."""

import numpy as np

from mammoview.features.specks import outline


def test_a_calcification_is_outlined_at_three_sds():
    window = np.random.default_rng(0).normal(0, 0.1, (101, 101))
    window[49:52, 49:53] += 5
    window[10:13, 10:13] += 5
    assert np.argwhere(outline(window)).tolist() == [[y, x] for y in range(49, 52) for x in range(49, 53)]
