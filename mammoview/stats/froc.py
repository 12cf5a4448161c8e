"""Free-response ROC: the share of true marks found, against false marks an image."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from mammoview.model.arrays import Array

FALSE_MARKS = 20
HIT_MM = 0.5
_AREA_STEPS = 200


@dataclass(frozen=True, eq=False)
class Scored:
    """One image's detections, judged."""

    found: Array
    """For each true mark, the best score that hit it, or -inf."""
    false: Array
    """The scores of the detections that hit nothing, and `false_points` their places."""
    false_points: Array

    @classmethod
    def of(cls, points_mm: Array, scores: Array, truth_mm: Array, reach_mm: float | Array = HIT_MM) -> "Scored":
        """A detection counts for the one true mark nearest to it."""
        found = np.full(len(truth_mm), -np.inf)
        hit = np.zeros(len(scores), bool)
        if len(truth_mm) and len(scores):
            gaps = np.linalg.norm(points_mm[:, None] - truth_mm, axis=2) / reach_mm  # (detection, true mark)
            hit = gaps.min(axis=1) <= 1
            nearest_mark = gaps.argmin(axis=1)
            np.maximum.at(found, nearest_mark[hit], scores[hit])
        return cls(found=found, false=scores[~hit], false_points=points_mm[~hit])


def sensitivity(images: Sequence[Scored], false_marks: Array) -> Array:
    """At each of those numbers of false marks an image. NaN if there is no true mark."""
    found = np.sort(np.concatenate([image.found for image in images]))
    if not len(found):
        return np.full(np.shape(false_marks), np.nan)
    false = np.sort(np.concatenate([image.false for image in images]))
    # The threshold sits just above the first false mark that would be one too many.
    thresholds = np.append(false[::-1], -np.inf)
    allowed = (np.asarray(false_marks) * len(images)).astype(int)
    missed = np.searchsorted(found, thresholds[np.minimum(allowed, len(false))], side="right")
    return 1 - missed / len(found)


def area(images: Sequence[Scored]) -> float:
    """The mean sensitivity from 0 to 20 false marks an image."""
    midpoints = (np.arange(_AREA_STEPS) + 0.5) / _AREA_STEPS * FALSE_MARKS
    return float(sensitivity(images, midpoints).mean())
