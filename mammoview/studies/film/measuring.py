"""All that a study takes from one pair."""

from dataclasses import dataclass, field, replace

import numpy as np

from mammoview.detection.calcifications import DETECTORS, find_calcifications
from mammoview.exchange.pair_table import Pair
from mammoview.features.specks import SPECK_FEATURES, speck_features
from mammoview.features.texture import Cooccurrence
from mammoview.imaging.breast import OVERVIEW_MM, Breast
from mammoview.imaging.registration import Fit
from mammoview.imaging.tissue import Tissue
from mammoview.model.arrays import Array, Mask
from mammoview.model.contour import Box
from mammoview.stats.froc import Scored
from mammoview.studies.film.pair import Registered, Texture

_FALSE_FOR_EACH_TRUE = 5


@dataclass(frozen=True, eq=False)
class PairResult:
    """Each tuple is the film's, then the FFDM's. A pair that does not match has only its fit."""

    pair: Pair
    fit: Fit
    simulated: bool
    sized: bool
    textures: tuple[dict[str, float], ...] = ()
    specks: tuple[Array, ...] = ()
    """(mark, feature) for the true marks that both images show."""
    false_specks: tuple[Array, ...] = ()
    nearest_false: Array | None = None
    """For each of the film's false marks, the index of the FFDM's that lies nearest."""
    detections: dict[str, tuple[Scored, ...]] = field(default_factory=dict)


def measure_pair(pair: Pair, setting: Cooccurrence) -> PairResult:
    marks, registered = pair.true_marks(), Registered.open(pair)
    simulated = registered.film.header.synthetic or registered.ffdm.header.synthetic
    result = PairResult(pair, registered.fit, simulated, registered.ffdm.spacing.known)
    if not registered.fit.matched:
        return result
    region = pair.box or registered.usual_region(marks)
    textures = [Texture.of(tissue, region, setting) for tissue in registered.tissues]
    result = replace(result, textures=tuple(one.features for one in textures))
    if marks is None:
        return result

    # Both are searched over the same tissue, or the one that shows more would collect more false marks.
    shared, xy = registered.tissues[0].breast.mask & registered.tissues[1].breast.mask, registered.ffdm.spacing.xy
    tissues = [Tissue(one.pyramid, one.spacing, Breast(one.breast.overview * shared)) for one in registered.tissues]
    marks = marks[_within(marks, shared, xy, pair.box)]
    detections = {}
    for detector in DETECTORS:
        found = [find_calcifications(tissue, detector, pair.box) for tissue in tissues]
        detections[detector] = tuple(Scored.of(one.points * xy, one.scores, marks * xy) for one in found)
    rng = np.random.default_rng(len(marks))
    false = [
        rng.permutation(one.false_points[: _FALSE_FOR_EACH_TRUE * len(marks)])[: len(marks)]
        for one in detections["paper"]
    ]

    def features(side: int, points: Array) -> Array:
        rows = [speck_features(registered.tissues[side], point, textures[side].unit) for point in points]
        return np.reshape(rows, (-1, len(SPECK_FEATURES)))

    return replace(
        result,
        specks=tuple(features(side, marks) for side in (0, 1)),
        false_specks=tuple(features(side, false[side] / xy) for side in (0, 1)),
        nearest_false=np.linalg.norm(false[0][:, None] - false[1], axis=2).argmin(axis=1)
        if len(false[1])
        else np.zeros(len(false[0]), int),
        detections=detections,
    )


def _within(marks: Array, shared: Mask, xy: Array, box: Box | None) -> Mask:
    cells = np.floor((marks + 0.5) * xy / OVERVIEW_MM).astype(int)
    kept = np.asarray(((cells >= 0) & (cells < shared.shape[::-1])).all(axis=1))
    kept[kept] = shared[cells[kept, 1], cells[kept, 0]]
    return kept & ((marks >= box.low) & (marks <= box.high)).all(axis=1) if box else kept
