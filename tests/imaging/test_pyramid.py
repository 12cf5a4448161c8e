import numpy as np
import pytest

from mammoview.imaging import affine
from mammoview.imaging.grey import Grey
from mammoview.imaging.pyramid import Pyramid


@pytest.mark.parametrize("shape", [(512, 64), (513, 65), (1101, 40), (1538, 33)])
def test_the_half_size_is_the_mean_of_four_levels_in_every_row(shape):
    pixels = np.random.default_rng(0).integers(0, 4096, shape).astype("u2")
    grey = Grey.plain(pixels, inverted=True)
    levels = np.pad(grey.levels[pixels], [(0, side % 2) for side in shape], "edge")
    means = levels.reshape(len(levels) // 2, 2, -1, 2).mean(axis=(1, 3))
    rows, columns = means.shape
    halved = Pyramid(pixels, grey).sample(affine.shrinking(np.array([2.0, 2.0])), columns, rows)
    assert np.abs(halved - means).max() <= 0.5
