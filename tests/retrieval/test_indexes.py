import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from mammoview.retrieval.indexes import BruteForce, SSTree


@given(
    dimension=st.integers(1, 4),
    count=st.integers(0, 150),
    k=st.integers(1, 20),
    capacity=st.integers(3, 9),
    seed=st.integers(0, 99),
    unit=st.sampled_from([1, 0.1]),
)
def test_the_ss_tree_is_exactly_brute_force_with_duplicates_and_ties(dimension, count, k, capacity, seed, unit):
    drawn = np.random.default_rng(seed).integers(0, 4, (count + 1, dimension)) * unit
    query = drawn[0].astype(float)
    points = drawn[1:]
    tree = SSTree(points[: count // 2], capacity)
    for row in range(count // 2, count):
        assert tree.insert(points[row]) == row

    distances = np.linalg.norm(points - query, axis=1)
    expected = sorted(range(count), key=lambda row: (distances[row], row))[:k]
    for index in (tree, BruteForce(points)):
        rows, found = index.nearest(query, k)
        assert rows.tolist() == expected
        assert found.tolist() == distances[expected].tolist()
