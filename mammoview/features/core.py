"""A mass without its spicules, which is what a radiologist measures."""

import numpy as np
import shapely

from mammoview.imaging.polygons import area_of, contour_of
from mammoview.model.contour import Contour
from mammoview.model.spacing import Spacing

_BALL = 0.35
"""The radius of the ball that must fit, over that of the largest one that does. An oval of 3 to 1 is left whole."""
_THICK_MM = 4.0
"""An arm that stays this wide for longer than the ball is across is no spicule."""
_TOLERANCE = 0.001


def core_of(contour: Contour, spacing: Spacing) -> Contour:
    """All that a ball can reach while it rolls round inside the contour. Both are in stored pixels."""
    physical = contour.scaled(spacing.xy)
    size_mm = float(physical.box.size.max())
    area = area_of(physical.points)
    plain = area.simplify(_TOLERANCE * size_mm)
    radius_mm = _BALL * shapely.maximum_inscribed_circle(plain, 10 * _TOLERANCE * size_mm).length

    def reached_by(ball_mm: float) -> shapely.Geometry:
        # Slightly more than it reaches, and cut back to the contour, so that a smooth one comes out exactly as it is.
        return plain.buffer(-ball_mm).buffer(ball_mm + 3 * _TOLERANCE * size_mm) & area

    reached = reached_by(radius_mm)
    longest_arm_mm = np.abs(np.subtract(area.bounds, reached.bounds)).max()
    if radius_mm > _THICK_MM / 2 and longest_arm_mm > 1.5 * radius_mm:
        thick = reached_by(_THICK_MM / 2)
        if not reached.buffer(2 * radius_mm).contains(thick):
            reached = thick
    if not isinstance(reached, shapely.Polygon):  # Two lobes on a narrow neck are still one mass.
        reached = reached.convex_hull
    return contour_of(reached).scaled(1 / spacing.xy)
