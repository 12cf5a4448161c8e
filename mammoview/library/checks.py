"""What in a library deserves a look: duplicates, atypical lesions, and where it is thin."""

import itertools
from dataclasses import dataclass

import cv2
import numpy as np

from mammoview.imaging.polygons import overlap
from mammoview.library.voting import SAME_LESION_DICE
from mammoview.model.arrays import Array
from mammoview.retrieval.references import rows_by
from mammoview.retrieval.search import Search
from mammoview.retrieval.votes import K
from mammoview.store.library import Library

_AGAINST_ITS_LABEL = 0.8
_LONELY_QUANTILE = 0.98
_MAP_POINTS = 5000
_MAP_NEIGHBOURS = 5


def duplicates(library: Library, search: Search) -> dict[str, str]:
    """By id, why a lesion seems to be there twice: the same place on one image, or the very same measures."""
    references = search.library
    found = {}
    for image, rows in rows_by(references.image).items():
        if image and len(rows) > 1:
            entries = library.entries(references.id[rows], crops=False).values()
            for one, other in itertools.combinations(entries, 2):
                if one.frame == other.frame and overlap(one.contour, other.contour) > SAME_LESION_DICE:
                    found[one.id] = f"overlaps {other.id}"
                    found[other.id] = f"overlaps {one.id}"

    first_with: dict[bytes, str] = {}
    for key, vector in zip(references.id, references.features):
        twin = first_with.setdefault(vector.tobytes(), key)
        if twin != key:
            found[twin] = f"measures the same as {key}"
            found[key] = f"measures the same as {twin}"
    return found


def atypical(search: Search) -> dict[str, str]:
    """By id, why a proven lesion stands out among other patients', the most striking first."""
    pool = search.pool()
    if not pool.voters.any():
        return {}
    answers = pool.calibration(K).held_out
    against_label = np.abs(answers.score - answers.truth)
    nearest = answers.distances[:, 0]
    lonely_beyond = np.quantile(nearest, _LONELY_QUANTILE, method="lower")

    found = {}
    for index in np.argsort(-against_label):
        key = search.library.id[answers.rows[index]]
        if against_label[index] >= _AGAINST_ITS_LABEL:
            found[key] = "looks benign" if answers.truth[index] else "looks malignant"
        elif nearest[index] > lonely_beyond:
            found[key] = "looks like no other"
    return found


@dataclass(frozen=True, eq=False)
class FeatureMap:
    rows: Array
    points: Array
    """The first two principal components of the metric's space."""
    thinness: Array
    """From 0 to 1: the rank of the distance to the fifth-nearest lesion, in the whole space."""


def feature_map(search: Search) -> FeatureMap:
    pool = search.pool()
    rows = np.flatnonzero(pool.usable)
    rows = rows[:: len(rows) // _MAP_POINTS + 1]
    if len(rows) < 3:
        return FeatureMap(rows, np.zeros((len(rows), 2)), np.ones(len(rows)))

    # OpenCV is loaded already. Loading scikit-learn for this would take five times as long as the map.
    vectors = pool.space().points[rows].astype(np.float32)
    nearest = min(_MAP_NEIGHBOURS + 1, len(rows))  # Each lesion is its own nearest.
    distances, _ = cv2.batchDistance(vectors, vectors, cv2.CV_32F, normType=cv2.NORM_L2, K=nearest)
    ranks = distances[:, -1].argsort().argsort()
    mean, axes = cv2.PCACompute(vectors, None, maxComponents=2)
    return FeatureMap(rows, cv2.PCAProject(vectors, mean, axes), ranks / len(rows))
