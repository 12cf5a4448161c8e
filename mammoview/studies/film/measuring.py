"""All that a study takes from one pair."""

from dataclasses import dataclass, field, replace
from enum import StrEnum
from typing import Any

import numpy as np

from mammoview.detection.calcifications import DETECTORS, find_calcifications
from mammoview.exchange.pair_table import Pair
from mammoview.features.specks import SPECK_FEATURES, speck_features
from mammoview.features.texture import Cooccurrence
from mammoview.imaging.tissue import Tissue
from mammoview.model.arrays import Array
from mammoview.model.contour import Box
from mammoview.stats.froc import HIT_MM, Scored
from mammoview.studies.film.inputs import checksum
from mammoview.studies.film.pair import Registered, Side

SIDE_NAMES = ("film", "FFDM")
FILM = 0
FFDM = 1
_FALSE_FOR_EACH_TRUE = 5
"""False marks are drawn from this many of the detector's first, for each true mark."""


class Pairing(StrEnum):
    """How the two regions of a pair came to belong together."""

    AUTOMATIC = "automatic"
    CARRIED = "carried"
    BY_HAND = "by hand"


@dataclass(frozen=True, eq=False)
class PairResult:
    """Each tuple is the film's, then the FFDM's. It is empty where the pair gave nothing to measure."""

    pair: Pair
    subject: str
    """Only for grouping: it may be a patient's id from the file."""
    subject_is_assumed: bool
    registration: dict[str, Any]
    """For summary.json. The fit itself is too large to keep for every pair."""
    simulated: bool
    sized: bool
    checksums: list[str]
    pairing: Pairing | None = None
    textures: tuple[dict[str, float], ...] = ()
    region_mm2: tuple[float, ...] = ()
    masses: tuple[dict[str, float], ...] = ()
    specks: tuple[Array, ...] = ()
    """(mark, feature) for the true marks in trusted tissue. A row is the same place on both images."""
    false_specks: tuple[Array, ...] = ()
    detections: dict[str, tuple[Scored, ...]] = field(default_factory=dict)

    @property
    def matched(self) -> bool:
        return bool(self.registration["matched"])


def measure_pair(pair: Pair, setting: Cooccurrence) -> PairResult:
    marks = pair.true_marks()
    registered = Registered.open(pair)
    known_subject = pair.subject or registered.ffdm.header.patient
    result = PairResult(
        pair,
        subject=known_subject or registered.ffdm.identity,
        subject_is_assumed=not known_subject,
        registration=_described(registered),
        simulated=registered.film.header.synthetic or registered.ffdm.header.synthetic,
        sized=registered.ffdm.spacing.known and registered.film.spacing.known,
        checksums=[checksum(path) for path in (pair.film, pair.ffdm, pair.marks) if path],
    )
    if registered.has_wrong_size:
        return result

    usual = registered.usual_region(marks)
    if pair.box or pair.film_box:
        pairing = Pairing.BY_HAND if pair.box and pair.film_box else Pairing.CARRIED
        textures = registered.textures(pair.film_box, pair.box, setting)
    else:
        pairing = Pairing.AUTOMATIC
        textures = registered.textures(None, usual, setting)
    if textures:
        result = replace(
            result,
            pairing=pairing,
            textures=tuple(texture.features for texture in textures),
            region_mm2=tuple(texture.area_mm2 for texture in textures),
        )
    if pair.film_outline and pair.ffdm_outline:
        measures = registered.measures(pair.film_outline, pair.ffdm_outline)
        result = replace(result, masses=tuple(one.values for one in measures))

    if marks is None or not usual:
        return result
    # Intensities are in SDs of a region, which must be the same tissue on both images.
    if not textures or pairing is Pairing.BY_HAND:
        textures = registered.textures(None, usual, setting)
    if not textures:
        return result
    return _with_calcifications(result, registered, marks, [texture.unit for texture in textures])


def _described(registered: Registered) -> dict[str, Any]:
    fit = registered.fit
    described = {"matched": fit.matched, "quality": registered.quality, "film_to_ffdm": None}
    described |= {"grid": fit.grid().round(3), "differs_in_size": registered.differs_in_size}
    described["wrong_size"] = registered.has_wrong_size
    if fit.trust:
        described |= {
            "film_to_ffdm": fit.matrix,
            "mirrored": fit.mirrored,
            "negative": fit.negative != registered.film.header.turned_back,
            "scale": registered.scale,
            "residual_mm": fit.residual_mm,
            "warp_mm": fit.warp_mm,
            "trusted_share": fit.trust.share,
        }
    return described


def _with_calcifications(result: PairResult, registered: Registered, marks: Array, units: list[float]) -> PairResult:
    box = result.pair.box
    marks = marks[registered.is_searched(marks, box)]
    if not len(marks):
        return result
    detections = {
        detector: tuple(_detected(registered, side, detector, marks, box) for side in Side) for detector in DETECTORS
    }
    false_marks = _false_marks(detections["paper"], len(marks)) / registered.ffdm.spacing.xy

    def on_both(points: Array) -> tuple[Array, ...]:
        return tuple(
            _features_at(registered.image(side).tissue, registered.in_own_pixels(side, points), unit)
            for side, unit in zip(Side, units)
        )

    return replace(result, specks=on_both(marks), false_specks=on_both(false_marks), detections=detections)


def _detected(registered: Registered, side: Side, detector: str, marks: Array, box: Box | None) -> Scored:
    """Both are searched over the same tissue, or the one that shows more would collect more false marks."""
    found = find_calcifications(registered.searched_tissue(side), detector)
    points = registered.on_ffdm(side, found.points)
    kept = registered.is_searched(points, box)
    pixel_mm = registered.ffdm.spacing.xy
    return Scored.of(points[kept] * pixel_mm, found.scores[kept], marks * pixel_mm)


def _false_marks(detections: tuple[Scored, ...], count: int) -> Array:
    """In mm on the FFDM: half from each image's, and all measured on both.

    If each image kept its own, the classifiers would face different tasks, and the image whose false marks are the
    cruder would seem the better.
    """
    rng = np.random.default_rng(count)
    film, ffdm = (rng.permutation(one.false_points[: _FALSE_FOR_EACH_TRUE * count]) for one in detections)
    drawn: list[Array] = []
    for point in (point for turn in zip(film, ffdm) for point in turn):
        if all(np.hypot(*(point - earlier)) > HIT_MM for earlier in drawn):
            drawn.append(point)
        if len(drawn) == count:
            break
    return np.reshape(drawn, (-1, 2))


def _features_at(tissue: Tissue, points: Array, unit: float) -> Array:
    """(point, feature), even with no points."""
    rows = [speck_features(tissue, point, unit) for point in points]
    return np.reshape(rows, (-1, len(SPECK_FEATURES)))
