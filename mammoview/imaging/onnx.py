"""Running a network with OpenCV.

ONNX Runtime is faster, but its official builds send telemetry by default, and nothing may leave the machine unasked.
"""

import re
import threading
from importlib import resources
from pathlib import Path

import cv2
import numpy as np

from mammoview.model.arrays import Array
from mammoview.model.cached import cached_property


class Network:
    def __init__(self, source: Path | str) -> None:
        """From a file, or from the resource of that name."""
        file = source if isinstance(source, Path) else resources.files("mammoview.resources") / source
        self._net = cv2.dnn.readNetFromONNX(np.frombuffer(file.read_bytes(), np.uint8))
        self._lock = threading.Lock()

    @cached_property
    def input_shape(self) -> tuple[int | None, ...]:
        """None for an axis of any length. Empty unless it has one input. OpenCV tells this only in its description."""
        inputs = self._net.dump().partition("outputs:")[0]
        shapes = re.findall(r"<Input> \w+ \[(.*?)\]", inputs)
        if len(shapes) != 1:
            return ()
        return tuple(int(size) if size.isdecimal() else None for size in shapes[0].split(" x "))

    def __call__(self, planes: Array) -> Array:
        """The output for one (channel, height, width) input."""
        with self._lock:
            self._net.setInput(planes[None])
            return self._net.forward()[0].copy()
