"""Free-response ROC: the share of true marks found, against false marks an image."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from mammoview.model.arrays import Array

FALSE_MARKS = 20
HIT_MM = 0.5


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
        found, hit = np.full(len(truth_mm), -np.inf), np.zeros(len(scores), bool)
        if len(truth_mm) and len(scores):
            gaps = np.linalg.norm(points_mm[:, None] - truth_mm, axis=2) / reach_mm
            hit = gaps.min(axis=1) <= 1
            np.maximum.at(found, gaps.argmin(axis=1)[hit], scores[hit])
        return cls(found, scores[~hit], points_mm[~hit])


def sensitivity(images: Sequence[Scored], false_marks: Array) -> Array:
    """At each of those numbers of false marks an image."""
    found = np.sort(np.concatenate([image.found for image in images]))
    false = np.append(-np.sort(-np.concatenate([image.false for image in images])), -np.inf)
    # The threshold sits just above the first false mark that would be one too many.
    thresholds = false[np.minimum((np.asarray(false_marks) * len(images)).astype(int), len(false) - 1)]
    return 1 - np.searchsorted(found, thresholds, side="right") / len(found) if len(found) else thresholds * np.nan


def area(images: Sequence[Scored]) -> float:
    """The mean sensitivity from 0 to 20 false marks an image."""
    return float(sensitivity(images, (np.arange(200) + 0.5) / 200 * FALSE_MARKS).mean())
