"""The part of an image that holds the readers' contours of a finding."""

from dataclasses import dataclass

import numpy as np

from mammoview.imaging.lesion_pictures import LesionPicture
from mammoview.imaging.polygons import clipped
from mammoview.model.arrays import Array
from mammoview.model.contour import Box, Contour
from mammoview.review.images import ImageCache
from mammoview.studies.agreement.findings import SharedFinding

SURROUNDINGS = 2.2
"""How many times as wide the picture is as the part that must be seen, so that it fills a pane of any shape."""
_SIDE = 1400
_FIELD_PER_LENGTH = 1.25
_LEAST_MARGIN_MM = 2.0


@dataclass(frozen=True, eq=False)
class FindingPicture:
    """A square, as the image is stored."""

    greys: Array
    centre: Array
    """In stored pixels."""
    pixel_mm: Array
    field_mm: float
    is_sized: bool

    def across(self, contour: Contour) -> Array:
        """Its points, from 0 to 1 across the square."""
        return (contour.points - self.centre) * self.pixel_mm / self.field_mm + 0.5


def picture_of(finding: SharedFinding, cache: ImageCache, zoom: float = 1.0) -> FindingPicture:
    """On a worker: it may have to decode the image."""
    assert finding.image.view
    image = cache.load(finding.image.view, finding.opinions[0].frame)
    spacing = image.spacing
    largest = clipped(max(finding.contours, key=lambda contour: contour.area), image.tissue.bounds)
    lesion = LesionPicture.of(image.tissue, largest, spacing)
    extent = Box.around(np.vstack([contour.points for contour in finding.contours]))
    seen_mm = _FIELD_PER_LENGTH * float((extent.size * spacing.xy).max()) + 2 * _LEAST_MARGIN_MM
    field_mm = SURROUNDINGS * seen_mm / zoom
    x_mm, y_mm = (extent.centre - largest.box.centre) * spacing.xy
    greys = lesion.greys(lesion.sample(_SIDE, field_mm, (x_mm, y_mm)), lesion.levels.tone)
    return FindingPicture(greys, extent.centre, spacing.xy, field_mm, spacing.known)
