import cv2
import numpy as np
import pytest
from skimage import segmentation

from mammoview.detection.active_contour import active_contour
from tests.making import circle


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("grain", [0, 0.01, 5])
def test_the_snake_moves_as_that_of_scikit_image(grain, dtype):
    """With no grain it settles early, and with much it takes every step."""
    y, x = np.indices((80, 100))
    ridge = np.exp(-(((np.hypot(x - 50, y - 40) - 20) / 3) ** 2))
    pull = (ridge + grain * cv2.blur(np.random.default_rng(0).random(ridge.shape), (3, 3))).astype(dtype)
    start = circle(22, (51, 40), 96).points
    settings = {"alpha": 0.005, "beta": 0.05, "w_line": 1, "w_edge": 0, "gamma": 0.3, "max_num_iter": 30}
    expected = segmentation.active_contour(pull, start[:, ::-1], **settings)[:, ::-1]
    assert np.array_equal(active_contour(pull, start), expected)
