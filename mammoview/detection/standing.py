"""A breast turned so that its chest wall is on the left and its axilla at the top, however it was stored."""

from dataclasses import dataclass, replace

import cv2
import numpy as np

from mammoview.imaging import affine
from mammoview.imaging.breast import OVERVIEW_MM
from mammoview.imaging.tissue import Tissue
from mammoview.imaging.turns import Turn
from mammoview.imaging.viewport import Orientation
from mammoview.model.arrays import Array, Mask

_THINNEST_PART_MM = 20.0
_FLAT_WITHIN_MM = 5.0
_SHORTEST_WALL_MM = 40.0
_TRUST_IN_THE_FILE = 1.5
_DOUBTFUL_DROOP = 0.1
_MOST_OF_THE_IMAGE = 0.84
_LOWEST_BREAST_MM = 88.0
_LONGEST_CUT_MM = 45.0
_WALL_TO_THE_LEFT = (Turn(), Turn(flip_x=True), Turn(transposed=True), Turn(transposed=True, flip_x=True))


@dataclass(frozen=True, eq=False)
class StandingBreast:
    """Positions are (x, y) in pixels of the turned overview."""

    values: Array
    """From about 0 in the darkest tissue to 1 in the densest."""
    body: Mask
    """The breast without the nipple, skin folds and the borders of a film."""
    to_stored: Array
    """A 2x3 matrix."""
    droop: float
    """About 0 for a shape that is the same above and below, and 0.1 to 0.4 for a breast seen from the side."""

    @classmethod
    def of(cls, tissue: Tissue, hung: Orientation) -> "StandingBreast | None":
        """None for what has no breast's shape, such as a crop. How the image hangs settles a doubt."""
        breast = tissue.breast
        body = _body(breast.mask)
        if not 0 < body.mean() < _MOST_OF_THE_IMAGE:
            return None

        def likelihood(turn: Turn) -> float:
            trust = _TRUST_IN_THE_FILE if turn.transposed == hung.transposed else 1.0
            return trust * _flat_length_mm(turn.upright(body))

        turn = max(_WALL_TO_THE_LEFT, key=likelihood)
        if _flat_length_mm(turn.upright(body)) < _SHORTEST_WALL_MM:
            return None
        droop = _droop(turn.upright(body))
        benefit_of_doubt = 0.0
        if turn.transposed == hung.transposed:
            benefit_of_doubt = -_DOUBTFUL_DROOP if hung.flip_y else _DOUBTFUL_DROOP
        if droop + benefit_of_doubt < 0:
            turn = replace(turn, flip_y=True)
            droop = -droop
        if not _is_whole(turn.upright(body)):
            return None

        origin, right, below = turn.stored_points(np.array([[0, 0], [1, 0], [0, 1]]), *body.shape)
        to_overview = np.column_stack([right - origin, below - origin, origin])
        to_stored = affine.compose(affine.shrinking(OVERVIEW_MM / tissue.spacing.xy), to_overview)
        low, high = breast.range
        values = (turn.upright(breast.overview).astype(np.float32) - low) / (high - low)
        return cls(np.ascontiguousarray(values), np.ascontiguousarray(turn.upright(body)), to_stored, droop)

    @property
    def is_front_cut_off(self) -> bool:
        """The breast runs out of the field."""
        return bool(self.body[:, -1].sum() * OVERVIEW_MM > _LONGEST_CUT_MM)

    @property
    def edge(self) -> Array:
        """The top and the bottom of the straight edge that the breast stands on."""
        left, top, _, height = cv2.boundingRect(self.body.view(np.uint8))
        return np.array([[left - 0.5, top], [left - 0.5, top + height - 1]])


def _body(mask: Mask) -> Mask:
    """The largest part that is left by an opening. Distance transforms make that quick with so large a disc."""
    radius = _THINNEST_PART_MM / 2 / OVERVIEW_MM
    depth = cv2.distanceTransform(np.pad(mask, 1).view(np.uint8), cv2.DIST_L2, cv2.DIST_MASK_PRECISE)[1:-1, 1:-1]
    # On one thread OpenCV's last digit varies from call to call.
    count, parts, stats, _ = cv2.connectedComponentsWithStats((depth.round(3) > radius).view(np.uint8))
    if count < 2:
        return np.zeros_like(mask)
    largest = 1 + stats[1:, cv2.CC_STAT_AREA].argmax()
    from_core = cv2.distanceTransform((parts != largest).view(np.uint8), cv2.DIST_L2, cv2.DIST_MASK_PRECISE)
    return mask & (from_core <= radius + 0.5)


def _is_whole(body: Mask) -> bool:
    """Unlike a crop of its skin, a breast is of some height, and narrows towards its bottom."""
    widths = _widths(body)
    if len(widths) * OVERVIEW_MM < _LOWEST_BREAST_MM:
        return False
    return bool(widths[-round(10 / OVERVIEW_MM)] < 0.9 * widths.max())


def _widths(body: Mask) -> Array:
    """From its top to its bottom."""
    widths = body.sum(axis=1)
    return widths[widths > 0]


def _flat_length_mm(body: Mask) -> float:
    """Of its left side."""
    starts = body[body.any(axis=1)].argmax(axis=1)
    return float((starts <= starts.min() + _FLAT_WITHIN_MM / OVERVIEW_MM).sum() * OVERVIEW_MM)


def _droop(body: Mask) -> float:
    """Seen from the side, a breast is fullest below its middle, and the field cuts it off square at the axilla."""
    widths = _widths(body)
    fullest = np.average(np.linspace(-0.5, 0.5, len(widths)), weights=widths.astype(float) ** 4)
    near = round(6 / OVERVIEW_MM)
    far = min(round(30 / OVERVIEW_MM), len(widths) - 1)
    squareness = widths[near] / widths[far] - widths[-1 - near] / widths[-1 - far]
    return float(fullest + 0.3 * squareness)
