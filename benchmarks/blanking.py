"""Whether labels go and tissue stays, on real images with print planted in their air."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np

from benchmarks.public import DATA
from benchmarks.scoring import Figure
from mammoview.batch.rows import image_of
from mammoview.exchange.lesion_table import Record, read_lesion_table
from mammoview.imaging.blanking import blanked
from mammoview.imaging.mammogram import Mammogram
from mammoview.model.arrays import Mask

_PLAIN_GREY = 25
"""In these 8-bit images, what is brighter than this is plainly something."""
_CLEARANCE_MM = 3.0


def blanking(scratch: Path) -> Iterator[Figure]:
    random = np.random.default_rng(1)
    for name, every in (("cbis", 5), ("mias", 1), ("digital", 1), ("cdd", 1)):
        rows = [row for row in read_lesion_table(DATA / name / "lesions.csv") if isinstance(row, Record)]
        labels_left = []
        tissue_lost = []
        for row in list({row.image: row for row in rows}.values())[::every]:
            image = image_of(row)
            plain = image.pixels > _PLAIN_GREY
            tissue_lost.append((blanked(image).pixels != image.pixels)[plain].mean())
            label = _print_in_air(image, random)
            if label is not None:
                grey = np.uint8(random.integers(60, 256))
                labelled = replace(image, pixels=np.where(label, grey, image.pixels))
                labels_left.append((blanked(labelled).pixels[label] == grey).mean() > 0.05)
        yield Figure(
            f"{name}: planted labels of which over 5 % is left",
            sum(labels_left),
            at_most=0,
            note=f"of {len(labels_left)}",
        )
        if name in ("digital", "cdd"):  # These have no labels or borders of their own.
            count = int((np.array(tissue_lost) > 0.01).sum())
            note = f"of {len(tissue_lost)}; the worst {max(tissue_lost):.1%}"
            yield Figure(f"{name}: images that lose over 1 % of their tissue", count, at_most=0, note=note)


def _print_in_air(image: Mammogram, random: np.random.Generator) -> Mask | None:
    """A name 4 to 8 mm high, anywhere clear of all that shows. None if there is no room."""
    reach = np.ceil(2 * _CLEARANCE_MM / image.spacing.xy[::-1]).astype(int) | 1
    taken = cv2.dilate((image.pixels > _PLAIN_GREY).view(np.uint8), np.ones(reach, np.uint8)) > 0
    rows, columns = image.pixels.shape
    for _ in range(100):
        scale = random.uniform(4, 8) / image.spacing.row_mm / 22
        at = (int(random.integers(columns)), int(random.integers(rows)))
        label = cv2.putText(np.zeros_like(image.pixels), "JANE DOE", at, 0, scale, 255, max(round(2 * scale), 1)) > 127
        if label.sum() > 50 and not taken[label].any():
            return label
    return None
