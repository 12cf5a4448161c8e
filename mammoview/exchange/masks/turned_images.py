"""A mask of a picture that EXIF turns. Some programs draw on it as it is shown, and others as it is stored."""

import cv2
import numpy as np

from mammoview.imaging.mammogram import Mammogram
from mammoview.imaging.masks import fill
from mammoview.model.contour import Contour
from mammoview.model.errors import MammoviewError

_CLEAR_CONTRAST = 1.0
_CLEAR_RATIO = 2.0


def in_stored_pixels(contour: Contour, size: tuple[int, ...], image: Mammogram, is_upright: bool) -> Contour:
    """`size` is the mask's columns and rows. It `is_upright` if it states an orientation of its own."""
    header = image.header
    stored_size = header.columns, header.rows
    shown_size = stored_size[::-1] if header.turn.transposed else stored_size
    if size != shown_size:
        return contour
    turned = Contour(header.turn.stored_points(contour.points, header.rows, header.columns))
    if is_upright or size != stored_size:
        return turned

    # Both fit, so only the picture can tell.
    as_stored = _contrast(image, contour)
    as_shown = _contrast(image, turned)
    if max(as_stored, as_shown) < max(_CLEAR_CONTRAST, _CLEAR_RATIO * min(as_stored, as_shown)):
        raise MammoviewError(
            "its image is turned by EXIF, and the mask fits it as stored and as shown; "
            "save the image again without an orientation, the way up that the mask was drawn"
        )
    return turned if as_shown > as_stored else contour


def _contrast(image: Mammogram, contour: Contour) -> float:
    """How much brighter the inside is than a band round it, in standard deviations of that band."""
    width = max(3, round(np.sqrt(contour.area) / 4))
    left, top = np.maximum(contour.box.low - width, 0).astype(int)
    right, bottom = (contour.box.high + width + 1).astype(int)
    levels = image.grey.to_levels(image.pixels[top:bottom, left:right]).astype(np.float32)
    inside = fill(Contour(contour.points - (left, top)), levels.shape)
    distance = cv2.distanceTransform((~inside).view(np.uint8), cv2.DIST_L2, 3)
    band = levels[~inside & (distance <= width)]
    if not (inside.any() and band.size):
        return 0.0
    return float((levels[inside].mean() - band.mean()) / (band.std() + 1))
