"""Two aligned pictures in one pane."""

import cv2
import numpy as np

from mammoview.model.arrays import Array

MODES = {
    "side": "Side by side",
    "swipe": "Swipe",
    "flicker": "Flicker",
    "checker": "Checkerboard",
    "difference": "Difference",
}
CAPTIONS = {"swipe": "Film | FFDM", "checker": "Film and FFDM", "difference": "Film − FFDM"}
_SQUARES = 8
_DIVIDER_GREY = 200


def blend(mode: str, film: Array, ffdm: Array, swipe_at: int) -> Array:
    """For 8-bit pictures of one size."""
    if mode == "difference":
        return cv2.addWeighted(film, 2, ffdm, -2, 128)
    if mode == "swipe":
        at = int(np.clip(swipe_at, 0, ffdm.shape[1] - 1))
        both = ffdm.copy()
        both[:, :at] = film[:, :at]
        both[:, at] = _DIVIDER_GREY
        return both
    y, x = np.ogrid[: len(ffdm), : ffdm.shape[1]]
    side = max(min(ffdm.shape) // _SQUARES, 1)
    return np.where((y // side % 2 == 0) == (x // side % 2 == 0), film, ffdm)
