import numpy as np
import pytest

from mammoview.retrieval.ranking import rank_groups


def test_slide_relevance_by_hand():
    ranked = rank_groups(
        neighbour_lists=[np.array([0, 2]), np.array([1, 3])],
        group_of=np.array(list("aabcc"), object),
        members={"a": [0, 1], "b": [2], "c": [3, 4]},
        subtype_of=np.array(list("xxyyy"), object),
    )
    # The mean score, times the subtype's rarity, times its share of all the scores.
    expected = {"a": 0.5 * np.log(4) * 2 / 3, "b": 0.25 * np.log(2.5) / 3, "c": 0.125 * np.log(2.5) / 3}
    assert dict(ranked) == pytest.approx(expected)
