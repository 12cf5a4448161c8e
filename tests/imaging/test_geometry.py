import numpy as np
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st
from skimage.draw import polygon2mask

from mammoview.imaging import affine
from mammoview.imaging.masks import fill, trace
from mammoview.imaging.polygons import clipped, hausdorff, overlap, simple
from mammoview.model.contour import Box, Contour
from mammoview.model.errors import MammoviewError
from mammoview.model.history import History
from tests.making import circle, star

stars = st.builds(
    star, st.floats(6, 30), st.floats(0, 0.4), st.integers(2, 7), st.tuples(st.floats(10, 70), st.floats(10, 70))
)


@given(stars)
def test_area_length_and_centroid_agree_with_shapely(contour):
    oracle = shapely.Polygon(contour.points)
    assert (contour.area, contour.perimeter) == pytest.approx((oracle.area, oracle.length))
    assert contour.centroid == pytest.approx(oracle.centroid.coords[0])
    assert contour.contains((33.3, 41.7)) == oracle.contains(shapely.Point(33.3, 41.7))


@given(stars)
def test_filling_agrees_with_scikit_image_also_at_the_edge(contour):
    contour = Contour(contour.points + 0.01234)
    assert np.array_equal(fill(contour, (80, 90)), polygon2mask((80, 90), contour.points[:, ::-1]))


@given(stars)
def test_a_mask_survives_tracing_and_filling(contour):
    mask = fill(Contour(contour.points + 40), (160, 160))
    assert np.array_equal(fill(trace(mask), mask.shape), mask)


@pytest.mark.parametrize(
    "points", [[], [(0, 0), (5, 5)], [(0, 0), (1, 1), (2, 2)], [(0, 0), (0, 0), (1, 1)], [(0, 0), (1, 0), (np.nan, 1)]]
)
def test_a_contour_must_enclose_something(points):
    with pytest.raises(MammoviewError, match="contour"):
        Contour(points)


def test_a_figure_of_eight_becomes_its_larger_loop():
    assert simple(Contour([(0, 0), (30, 30), (30, -10), (0, 10)])).area == pytest.approx(480)


def test_overlap_distance_and_clipping_have_known_values():
    assert overlap(circle(10), circle(20)) == pytest.approx(0.4, abs=1e-3)
    assert hausdorff(circle(10), circle(10, (3, 0))) == pytest.approx(3, abs=0.01)
    assert clipped(circle(10), Box(0, -50, 50, 50)).area == pytest.approx(np.pi * 50, rel=1e-3)


@pytest.mark.parametrize("mirrored", [False, True])
def test_a_similarity_is_recovered(mirrored):
    truth = np.array([[1.2 * (-1) ** mirrored, -0.5, 7], [0.5 * (-1) ** mirrored, 1.2, -3]])
    points = np.random.default_rng(0).random((5, 2))
    assert affine.fit_similarity(points, affine.apply(truth, points), mirrored=mirrored) == pytest.approx(truth)


@given(st.lists(st.tuples(st.sampled_from("abc"), st.none() | st.integers()), max_size=12))
def test_undo_and_redo_retrace_every_state(edits):
    state = dict.fromkeys("abc")

    def write(values):
        replaced = {key: state[key] for key in values}
        state.update(values)
        return replaced

    history, seen = History(write), [dict(state)]
    for key, value in edits:
        history.do("edit", {key: value})
        seen.append(dict(state))
    for step, expected in [(history.undo, s) for s in seen[-2::-1]] + [(history.redo, s) for s in seen[1:]]:
        step()
        assert state == expected
    assert history.redo() is None
