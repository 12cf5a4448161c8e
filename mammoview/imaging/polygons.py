"""Contours as areas: untangling, cutting, joining and comparing them."""

import numpy as np
import shapely

from mammoview.model.arrays import Array
from mammoview.model.contour import Box, Contour
from mammoview.model.errors import MammoviewError


def area_of(points: Array) -> shapely.Geometry:
    """Everything that a line encloses, also where it crosses itself."""
    polygon = shapely.Polygon(points)
    return polygon if polygon.is_valid else shapely.make_valid(polygon, method="structure", keep_collapsed=False)


def contour_of(area: shapely.Geometry) -> Contour:
    """The outside of the largest piece."""
    pieces = [piece for piece in shapely.get_parts(area) if isinstance(piece, shapely.Polygon) and piece.area]
    if not pieces:
        raise MammoviewError("nothing would be left of the contour")
    return Contour(max(pieces, key=lambda piece: piece.area).exterior.coords)


def simple(contour: Contour) -> Contour:
    """The contour itself, unless it crosses itself."""
    return contour if shapely.Polygon(contour.points).is_valid else contour_of(area_of(contour.points))


def clipped(contour: Contour, bounds: Box) -> Contour:
    """The simple contour that lies within `bounds`."""
    if (contour.box.low >= bounds.low).all() and (contour.box.high <= bounds.high).all():
        return simple(contour)
    within = area_of(contour.points) & shapely.box(bounds.x0, bounds.y0, bounds.x1, bounds.y1)
    if not within.area:
        raise MammoviewError("the contour lies outside the image")
    return contour_of(within)


def overlap(first: Contour, second: Contour) -> float:
    """Dice's coefficient of the two areas."""
    one_box, other_box = first.box, second.box
    if one_box.x1 < other_box.x0 or other_box.x1 < one_box.x0 or one_box.y1 < other_box.y0 or other_box.y1 < one_box.y0:
        return 0.0  # As for most pairs of an image's many lesions.
    one = area_of(first.points)
    other = area_of(second.points)
    return float(2 * (one & other).area / (one.area + other.area))


def hausdorff(first: Contour, second: Contour) -> float:
    """The farthest that either outline strays from the other."""
    rings = [shapely.LinearRing(contour.points) for contour in (first, second)]
    return float(shapely.hausdorff_distance(*shapely.segmentize(rings, first.perimeter / 400)))


def distance_to(contour: Contour, point: Array) -> float:
    """To the outline, from inside or outside."""
    return float(shapely.LinearRing(contour.points).distance(shapely.Point(np.asarray(point))))
