"""A contour's own geometry, with Shapely as the oracle."""

import numpy as np
import pytest
import shapely
from hypothesis import given

from mammoview.model.contour import Contour
from mammoview.model.errors import MammoviewError
from tests.making import stars


@given(stars())
def test_area_length_and_centroid_agree_with_shapely(contour):
    oracle = shapely.Polygon(contour.points)
    assert contour.area == pytest.approx(oracle.area)
    assert contour.perimeter == pytest.approx(oracle.length)
    assert contour.centroid == pytest.approx(oracle.centroid.coords[0])
    assert contour.contains((33.3, 41.7)) == oracle.contains(shapely.Point(33.3, 41.7))


@pytest.mark.parametrize(
    "points", [[], [(0, 0), (5, 5)], [(0, 0), (1, 1), (2, 2)], [(0, 0), (0, 0), (1, 1)], [(0, 0), (1, 0), (np.nan, 1)]]
)
def test_a_contour_must_enclose_something(points):
    with pytest.raises(MammoviewError, match="contour"):
        Contour(points)
