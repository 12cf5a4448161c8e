import numpy as np
import pytest
from skimage.transform import SimilarityTransform

from mammoview.imaging import affine


@pytest.mark.parametrize("count", [2, 3, 50])
@pytest.mark.parametrize("seed", range(5))
def test_a_similarity_is_that_of_scikit_image(seed, count):
    source, target = np.random.default_rng(seed).uniform(0, 3000, (2, count, 2))
    expected = SimilarityTransform.from_estimate(source, target).params[:2]
    assert affine.fit_similarity(source, target) == pytest.approx(expected, rel=1e-9)
