import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from skimage.measure import label

from mammoview.imaging.pieces import numbered_pieces


@given(
    arrays(np.int16, array_shapes(min_dims=2, max_dims=2, max_side=14), elements=st.integers(-1, 2), fill=st.nothing())
)
def test_pieces_are_numbered_as_by_scikit_image(labels):
    numbered, count = numbered_pieces(labels)
    expected, expected_count = label(labels, connectivity=2, return_num=True)
    assert np.array_equal(numbered, expected)
    assert count == expected_count
