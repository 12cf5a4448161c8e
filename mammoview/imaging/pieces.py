"""Connected pieces of a map of labels. OpenCV and SciPy find them only in a mask of one value."""

import numpy as np

from mammoview.model.arrays import Array

_NEIGHBOURS_BELOW = (
    (np.s_[:-1, :], np.s_[1:, :]),
    (np.s_[:-1, :-1], np.s_[1:, 1:]),
    (np.s_[:-1, 1:], np.s_[1:, :-1]),
)


def numbered_pieces(labels: Array) -> tuple[Array, int]:
    """Pixels of one label that touch, if only at a corner, get one number: from 1, as one reads a page; and the count.

    Zero is the background. The graph's nodes are runs of one label along a row, which are far fewer than the pixels.
    """
    from scipy.sparse import coo_array, csgraph

    starts_run = np.ones(labels.shape, bool)
    starts_run[:, 1:] = labels[:, 1:] != labels[:, :-1]
    runs = np.cumsum(starts_run, dtype=np.int32).reshape(labels.shape) - 1
    run_count = runs[-1, -1] + 1
    links = []
    for upper, lower in _NEIGHBOURS_BELOW:
        # Two runs first touch where one of them starts.
        touch = (labels[upper] == labels[lower]) & (starts_run[upper] | starts_run[lower])
        links.append([runs[upper][touch], runs[lower][touch]])
    ends = np.hstack(links)
    graph = coo_array((np.ones(ends.shape[1], bool), ends), shape=(run_count, run_count))
    piece_count, piece_of_run = csgraph.connected_components(graph, directed=False)

    is_marked = np.zeros(piece_count, bool)
    is_marked[piece_of_run] = labels[starts_run] != 0
    numbers = np.where(is_marked, np.cumsum(is_marked, dtype=np.int32), 0)
    return numbers[piece_of_run][runs], int(is_marked.sum())
