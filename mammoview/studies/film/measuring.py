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

SIDE_NAMES = ("film", "FFDM")
FILM = 0
FFDM = 1
_FALSE_FOR_EACH_TRUE = 5
"""False marks are drawn from this many of the detector's first, for each true mark."""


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
    marks = pair.true_marks()
    registered = Registered.open(pair)
    result = PairResult(
        pair,
        registered.fit,
        simulated=registered.film.header.synthetic or registered.ffdm.header.synthetic,
        sized=registered.ffdm.spacing.known,
    )
    if not registered.fit.matched:
        return result
    region = pair.box or registered.usual_region(marks)
    textures = [Texture.of(tissue, region, setting) for tissue in registered.tissues]
    result = replace(result, textures=tuple(texture.features for texture in textures))
    if marks is None:
        return result

    # Both are searched over the same tissue, or the one that shows more would collect more false marks.
    shared = registered.tissues[FILM].breast.mask & registered.tissues[FFDM].breast.mask
    pixel_mm = registered.ffdm.spacing.xy
    marks = marks[_within(marks, shared, pixel_mm, pair.box)]
    shared_tissues = [_limited_to(tissue, shared) for tissue in registered.tissues]
    detections = {}
    for detector in DETECTORS:
        found = [find_calcifications(tissue, detector, pair.box) for tissue in shared_tissues]
        detections[detector] = tuple(Scored.of(side.points * pixel_mm, side.scores, marks * pixel_mm) for side in found)

    rng = np.random.default_rng(len(marks))
    specks = []
    false_specks = []
    false_marks_mm = []
    for tissue, texture, scored in zip(registered.tissues, textures, detections["paper"]):
        candidates = scored.false_points[: _FALSE_FOR_EACH_TRUE * len(marks)]
        drawn_mm = rng.permutation(candidates)[: len(marks)]
        false_marks_mm.append(drawn_mm)
        specks.append(_features_at(tissue, marks, texture.unit))
        false_specks.append(_features_at(tissue, drawn_mm / pixel_mm, texture.unit))
    return replace(
        result,
        specks=tuple(specks),
        false_specks=tuple(false_specks),
        nearest_false=_nearest(false_marks_mm[FILM], among=false_marks_mm[FFDM]),
        detections=detections,
    )


def _limited_to(tissue: Tissue, shared: Mask) -> Tissue:
    return Tissue(tissue.pyramid, tissue.spacing, Breast(tissue.breast.overview * shared))


def _features_at(tissue: Tissue, points: Array, unit: float) -> Array:
    """(point, feature), even with no points."""
    rows = [speck_features(tissue, point, unit) for point in points]
    return np.reshape(rows, (-1, len(SPECK_FEATURES)))


def _nearest(points: Array, among: Array) -> Array:
    if not len(among):
        return np.zeros(len(points), int)
    return np.linalg.norm(points[:, None] - among, axis=2).argmin(axis=1)


def _within(marks: Array, shared: Mask, pixel_mm: Array, box: Box | None) -> Mask:
    """Which marks lie on the shared tissue, a mask on the overview's grid, and in the box if there is one."""
    column, row = np.floor((marks + 0.5) * pixel_mm / OVERVIEW_MM).astype(int).T
    height, width = shared.shape
    on_grid = (row >= 0) & (row < height) & (column >= 0) & (column < width)
    kept = np.zeros(len(marks), bool)
    kept[on_grid] = shared[row[on_grid], column[on_grid]]
    if box:
        kept &= ((marks >= box.low) & (marks <= box.high)).all(axis=1)
    return kept
