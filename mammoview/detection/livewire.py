"""Edge following: the cheapest path from an anchor to the cursor (Mortensen and Barrett's intelligent scissors)."""

import cv2
import numpy as np

from mammoview.imaging.tissue import Tissue
from mammoview.model.arrays import Array
from mammoview.model.contour import Box

_PIXEL_MM = 0.2
_REACH_MM = 25.0


class Livewire:
    """Building it finds every path from `anchor`, so that each path asked for is immediate. Stored pixels."""

    def __init__(self, tissue: Tissue, anchor: Array) -> None:
        self.anchor = anchor
        self._region = tissue.region(Box(*anchor, *anchor), _PIXEL_MM, _REACH_MM)
        # Opening takes out the ligaments and vessels that would lead the path astray.
        disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (7, 7))
        without_lines = cv2.morphologyEx(self._region.values, cv2.MORPH_OPEN, disc)
        values = cv2.GaussianBlur(without_lines, (0, 0), 2.0)
        gradient = np.dstack([cv2.Sobel(values, cv2.CV_32F, 1, 0), cv2.Sobel(values, cv2.CV_32F, 0, 1)])
        slope = np.hypot(gradient[..., 0], gradient[..., 1]) + np.float32(1e-9)
        cost = 1 / (1 + (slope / np.float32(np.percentile(slope, 85))) ** 3) + np.float32(0.003)
        self._scissors = cv2.segmentation.IntelligentScissorsMB()
        self._scissors.setWeights(0.0, 0.005, 1.0)
        self._scissors.applyImageFeatures(np.ones(values.shape, np.uint8), gradient / slope[..., None], cost)
        self._scissors.buildMap(self._pixel(anchor))

    def path_to(self, point: Array) -> Array:
        """From the anchor to `point`. Beyond the reach of the search the path goes on straight."""
        steps = self._scissors.getContour(self._pixel(point)).reshape(-1, 2).astype(np.float32)
        rounded = cv2.blur(steps, (1, 5), borderType=cv2.BORDER_REPLICATE)
        return np.vstack([self.anchor, self._region.to_stored(rounded[2:-2]), point])

    def _pixel(self, point: Array) -> tuple[int, int]:
        x, y = np.clip(np.rint(self._region.from_stored(point)), 0, np.array(self._region.values.shape[::-1]) - 1)
        return int(x), int(y)
