import cv2
import numpy as np
import pytest
from scipy import ndimage

from mammoview.imaging.grid_shapes import GRID_MM, filled, grown, joined, opened


def blobs(seed):
    """In a part of the grid, which for some seeds reaches its edges. For 0 there are none."""
    rng = np.random.default_rng(seed)
    mask = ndimage.gaussian_filter(rng.normal(size=(120, 100)), 2 + seed) > -0.005
    part = np.zeros(mask.shape, bool)
    part[seed % 2 * 30 : seed * 30, seed % 3 * 15 : 130 - 10 * seed] = True
    return mask & part


def grown_on_the_whole_grid(mask, mm):
    cells = round(mm / GRID_MM)
    if cells > 8:
        return cv2.distanceTransform((~mask).view(np.uint8), cv2.DIST_L2, 5) <= cells
    return ndimage.binary_dilation(mask, cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * cells + 1,) * 2))


@pytest.mark.parametrize("seed", range(8))
@pytest.mark.parametrize("mm", [0.8, 3.0, 8.0])
def test_growing_and_opening_within_a_box_is_as_on_the_whole_grid(seed, mm):
    mask = blobs(seed)
    core = ~grown_on_the_whole_grid(~mask, mm / 2)
    assert np.array_equal(grown(mask, mm), grown_on_the_whole_grid(mask, mm))
    assert np.array_equal(opened(mask, mm), grown_on_the_whole_grid(core, mm / 2) & mask)


@pytest.mark.parametrize("seed", range(8))
def test_joining_and_filling_agree_with_scipy(seed):
    mask = blobs(seed)
    seeds = np.zeros(mask.shape, bool)
    seeds[50] = True
    assert np.array_equal(joined(mask, seeds), ndimage.binary_propagation(seeds & mask, mask=mask))
    assert np.array_equal(filled(mask), ndimage.binary_fill_holes(mask))


def test_a_large_hole_stays_open_beside_a_small_one():
    expected = np.ones((200, 200), bool)
    expected[10:110, 10:110] = False
    mask = expected.copy()
    mask[150:160, 150:160] = False
    assert np.array_equal(filled(mask), expected)
