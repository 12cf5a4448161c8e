"""Running a shipped network with OpenCV.

ONNX Runtime is faster, but its official builds send telemetry by default, and nothing may leave the machine unasked.
"""

import threading
from importlib import resources
from pathlib import Path

import cv2
import numpy as np

from mammoview.model.arrays import Array


class Network:
    def __init__(self, source: Path | str) -> None:
        """From a file, or from the resource of that name."""
        file = source if isinstance(source, Path) else resources.files("mammoview.resources") / source
        self._net = cv2.dnn.readNetFromONNX(np.frombuffer(file.read_bytes(), np.uint8))
        self._lock = threading.Lock()

    def __call__(self, planes: Array) -> Array:
        """The output for one (channel, height, width) input."""
        with self._lock:
            self._net.setInput(planes[None])
            return self._net.forward()[0].copy()
