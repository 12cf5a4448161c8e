import numpy as np
import pytest
from skimage.feature import graycomatrix

from mammoview.features.texture import Cooccurrence
from mammoview.model.errors import MammoviewError


@pytest.mark.parametrize(("dx", "dy"), [(3, 0), (0, -4), (-5, 2), (7, 6), (-1, -9)])
def test_pairs_inside_a_mask_are_counted_as_by_scikit_image(dx, dy):
    rng = np.random.default_rng(0)
    grey = rng.integers(16, size=(40, 50), dtype=np.uint8)
    inside = rng.random(grey.shape) < 0.7
    counts = graycomatrix(np.where(inside, grey, 16), [np.hypot(dx, dy)], [np.arctan2(dy, dx)], 17, symmetric=True)
    counts = counts[:16, :16, 0, 0]
    assert np.array_equal(Cooccurrence(levels=16).matrix_at(grey, dx, dy, inside), counts / counts.sum())


@pytest.mark.parametrize("dx", [4, 12, -12])
def test_a_mask_with_no_pair_is_refused(dx):
    inside = np.zeros((10, 10), bool)
    inside[:, :3] = True
    with pytest.raises(MammoviewError, match="too small"):
        Cooccurrence().matrix_at(np.zeros((10, 10), np.uint8), dx, 0, inside)
