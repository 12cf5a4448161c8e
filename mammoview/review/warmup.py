"""Doing once, on a scrap of an image, all that is slow the first time."""

from pathlib import Path

import numpy as np

from mammoview.detection.segment import segment
from mammoview.imaging.grey import Grey
from mammoview.imaging.header import Header
from mammoview.imaging.mammogram import Mammogram
from mammoview.model.spacing import Spacing
from mammoview.retrieval.measured import measure_on


def warm_up() -> None:
    pixels = (60 + 100 * (np.hypot(*(np.indices((96, 96)) - 48)) < 20)).astype(np.uint8)
    image = Mammogram(Header(Path(), 96, 96, Spacing(0.3, 0.3)), 0, pixels, Grey.plain(pixels), str)
    measure_on(image, segment(image.tissue, (48.0, 48.0))).query()
