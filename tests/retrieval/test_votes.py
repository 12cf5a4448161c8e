import numpy as np

from mammoview.retrieval import votes


def test_d2_weights_by_rank():
    assert votes.share(votes.rank_weighted(np.ones(3)), np.array([True, False, False])) == 0.5
