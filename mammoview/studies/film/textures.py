"""The texture of a region, on an image's own pixels. The region may be a box that was drawn on another image."""

from collections.abc import Callable
from dataclasses import dataclass

import cv2
import numpy as np

from mammoview.features import texture
from mammoview.features.texture import DIRECTIONS, PIXEL_MM, Cooccurrence
from mammoview.imaging import affine
from mammoview.imaging.displacement import Lattice
from mammoview.imaging.tissue import Region, Tissue
from mammoview.model.arrays import Array, Mask
from mammoview.model.contour import Box
from mammoview.model.errors import MammoviewError
from mammoview.model.spacing import Spacing

_LONGEST_REGION_MM = 400
_MOST_PROFILE_POINTS = 1000
_KNOTS = 65
"""Along each side of a region. The fit is smooth, so it is interpolated between them."""


@dataclass(frozen=True)
class Carry:
    """Between the image that a box was drawn on and the one that is measured."""

    drawn_spacing: Spacing
    there: Callable[[Array], Array]
    back: Callable[[Array], Array]


@dataclass(frozen=True, eq=False)
class Texture:
    normalised: Array
    """The region's pixels without its background, at zero mean and unit variance."""
    unit: float
    """The SD that they were divided by."""
    matrix: Array
    features: dict[str, float]

    @property
    def area_mm2(self) -> float:
        return self.normalised.size * PIXEL_MM**2

    @classmethod
    def of(
        cls, tissue: Tissue, box: Box, setting: Cooccurrence, turn: Array | None = None, carry: Carry | None = None
    ) -> "Texture":
        """`turn` is a 2x2 matrix that takes the setting's direction to this image's."""
        if (box.size * (carry.drawn_spacing if carry else tissue.spacing).xy).max() > _LONGEST_REGION_MM:
            raise MammoviewError(f"the region is longer than {_LONGEST_REGION_MM} mm")
        if carry:
            region, inside, background = _carried_region(tissue, box, carry)
        else:
            region = _own_region(tissue, box)
            inside = np.ones(region.values.shape, bool)
            background = texture.background(region.values)
        if region.valid[inside].mean() < 0.5:
            raise MammoviewError("most of the region lies outside the image or its breast")

        flat = region.values - background
        unit = float(flat[inside].std())
        normalised = (flat - flat[inside].mean()) / max(unit, 1e-6)
        matrix = _cooccurrence(setting.quantised(normalised), inside, setting, np.eye(2) if turn is None else turn)
        return cls(normalised[inside], unit, matrix, texture.texture_features(matrix))


def usual_box(lattice: Lattice, mask: Mask, spacing: Spacing, marks: Array | None = None) -> Box | None:
    """The paper's 512 x 512 at 0.1 mm, or as much as fits in the mask: round the marks, or else in the middle."""
    if not mask.any():
        return None
    cell_mm = float(lattice.matrix[0, 0] * spacing.xy[0])
    depth = cv2.distanceTransform(np.pad(mask, 1).view(np.uint8), cv2.DIST_C, 3)[1:-1, 1:-1] * cell_mm
    half = min((texture.SIDE - 1) * PIXEL_MM / 2, max(float(depth.max()) - 1, 3))
    room = lattice.points[depth >= min(half + 1, depth.max())]
    wanted = np.median(marks, axis=0) if marks is not None and len(marks) else room.mean(axis=0)
    centre = room[np.hypot(*((room - wanted) * spacing.xy).T).argmin()]
    return Box.around([centre - half / spacing.xy, centre + half / spacing.xy])


def spread_over(box: Box, count: int = 33) -> Array:
    """(row, column, 2) points, from corner to corner."""
    return np.dstack(np.meshgrid(np.linspace(box.x0, box.x1, count), np.linspace(box.y0, box.y1, count)))


def rim_of(grid: Array) -> Array:
    """The outermost of (row, column, ...) values, once round."""
    return np.concatenate([grid[0], grid[1:, -1], grid[-1, -2::-1], grid[-2:0:-1, 0]])


def line_between(ends: Array, spacing: Spacing) -> tuple[Array, Array]:
    """Millimetres along a line, and its points."""
    length = float(np.hypot(*((ends[1] - ends[0]) * spacing.xy)))
    count = min(int(length / PIXEL_MM), _MOST_PROFILE_POINTS) + 2
    return np.linspace(0, length, count), np.linspace(ends[0], ends[1], count)


def grey_along(tissue: Tissue, points: Array) -> Array:
    """From the breast's darkest (0) to its densest (1)."""
    step_mm = float(np.hypot(*(np.diff(points, axis=0) * tissue.spacing.xy).T).mean())
    region = tissue.region(Box.around(points), max(PIXEL_MM, step_mm), 0.5)
    return region.at(region.from_stored(points))


def _pixels_in(box: Box, spacing: Spacing) -> Lattice:
    """Pixels of 0.1 mm, counted from the image's corner: any that straddled its own would be blurred."""
    whole_image = affine.shrinking(PIXEL_MM / spacing.xy)
    cells = affine.apply(affine.invert(whole_image), np.array([box.low, box.high]))
    first, last = np.round(cells + 1e-6)
    width, height = (last - first + 1).astype(int).tolist()
    return Lattice(affine.compose(whole_image, affine.scaling(np.ones(2), first)), width, height)


def _own_region(tissue: Tissue, box: Box) -> Region:
    pixels = _pixels_in(box, tissue.spacing)
    # Just short of the last pixel, since `region` rounds its size up.
    ends = np.array([(0, 0), (max(pixels.width - 1.5, 0), max(pixels.height - 1.5, 0))])
    return tissue.region(Box.around(affine.apply(pixels.matrix, ends)), PIXEL_MM)


def _carried_region(tissue: Tissue, box: Box, carry: Carry) -> tuple[Region, Mask, Array]:
    """The pixels round where the box lands, which of them are in it, and their background."""
    from scipy.ndimage import zoom

    drawn = _pixels_in(box, carry.drawn_spacing)
    rim = carry.there(rim_of(drawn.points))
    region = _own_region(tissue, Box.around(rim))
    height, width = region.values.shape
    knots = region.to_stored(spread_over(Box(0, 0, width - 1, height - 1), _KNOTS))
    at_knots = drawn.cells_of(carry.back(knots))
    in_drawn = np.dstack(
        [zoom(at_knots[..., axis], (height / _KNOTS, width / _KNOTS), order=1, mode="nearest") for axis in (0, 1)]
    )
    inside = ((in_drawn > -0.5) & (in_drawn < (drawn.width - 0.5, drawn.height - 0.5))).all(axis=2)

    # The background is spanned from the same rim as on the other image. Only that smooth surface is carried.
    frame = np.zeros((drawn.height, drawn.width), np.float32)
    rows, columns = (rim_of(indices) for indices in np.indices(frame.shape))
    frame[rows, columns] = region.at(region.from_stored(rim).round(3))
    return region, np.asarray(inside), region.at(in_drawn.round(3), texture.background(frame))


def _cooccurrence(grey: Array, inside: Mask, setting: Cooccurrence, turn: Array) -> Array:
    """Of the pairs of pixels that are both inside. The step between them is turned, to the nearest whole pixels."""
    step = setting.distance * np.array(DIRECTIONS[setting.angle])
    across, down = np.rint(turn @ step).astype(int)
    return setting.matrix_at(grey, across, down, inside)
