"""Automatic contours against published masks, and their fractal dimension against published margins."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from benchmarks.public import DATA, estimate, film_library, masked, mean_over
from benchmarks.scoring import Figure
from mammoview.batch.rows import contour_of, image_of
from mammoview.batch.running import Batch
from mammoview.detection.segment import candidates, segment
from mammoview.exchange.lesion_table import Record
from mammoview.features.calipers import calipers
from mammoview.features.measure import measure
from mammoview.imaging.polygons import overlap
from mammoview.model.contour import Box
from mammoview.stats.intervals import auc_interval
from mammoview.store.library import Library
from training.films import masked_patients

_TARGETS = {
    "digital": {"box": 0.91, "click": 0.84},
    "cbis": {"box": 0.86, "click": 0.78},
    "mias": {"box": 0.89, "click": 0.78},
}
_LARGE_MM, _AT_EDGE_MM = 40.0, 2.0


def contours(scratch: Path) -> Iterator[Figure]:
    hard: dict[str, list[tuple[Record, float]]] = {"large": [], "at the chest wall": []}
    for name, targets in _TARGETS.items():
        records = masked(name)
        dices, facts = zip(*Batch().run(_outline, records, len(records), cost=4))
        for prompt in dices[0]:
            found = mean_over(records, [dice[prompt] for dice in dices])
            yield estimate(f"Dice, {name} ({len(records)}), {prompt}", found, targets.get(prompt))
        poor = mean_over(records, [dice["click"] < 0.7 for dice in dices])
        yield estimate("  clicks under 0.7", poor, at_most=0.1 if name == "digital" else None)
        for key in ("diameter within 15 % of the mask's", "the same, with the mask's spicules"):
            found = mean_over(records, [one[key] for one in facts])
            yield estimate(f"  from a box, {key}", found, 0.9 if name == "mias" and key.startswith("diam") else None)
        for kind, members in hard.items():
            members += [(record, dice["click"]) for record, dice, one in zip(records, dices, facts) if one[kind]]
    for kind, members in hard.items():
        yield estimate(f"Dice from a click, all {len(members)} masses {kind}", mean_over(*zip(*members)))


def spicules(scratch: Path) -> Iterator[Figure]:
    library = Library(film_library(scratch)).references()
    typical = np.isin(library.margin, ["SPICULATED", "CIRCUMSCRIBED"])
    unseen = np.isin(library.patient, list(masked_patients(DATA)))
    for name, kept in (("all", typical), ("unseen by the contour network", typical & unseen)):
        part = library.take(np.flatnonzero(kept))
        found = auc_interval(part.margin == "SPICULATED", part.feature("fd_ruler_1d"), part.patient)
        yield estimate(f"AUC of the FD for spicules, {name} ({len(part)})", found, 0.88)


def _outline(record: Record) -> tuple[dict[str, float], dict[str, bool]]:
    """Dice by prompt, and what else is true of the mass."""
    image = image_of(record)
    tissue, spacing = image.tissue, image.spacing
    truth = contour_of(record, image)
    boxed = segment(tissue, record.box)
    sizes = [overlap(contour, truth) for contour in candidates(tissue, record.click)]
    share = np.random.default_rng(len(record.id)).random(2)
    doubled = Box.around([truth.box.low - share * truth.box.size, truth.box.high + (1 - share) * truth.box.size])
    dice = {
        "box": overlap(boxed, truth),
        "click": sizes[0],
        "click, best of the candidates": max(sizes),
        "the mask's own box": overlap(segment(tissue, truth.box), truth),
        "a box twice as wide": overlap(segment(tissue, doubled), truth),
        "the paper's method, box": overlap(segment(tissue, record.box, "paper"), truth),
        "the paper's method, click": overlap(segment(tissue, record.click, "paper"), truth),
    }

    found_mm, true_mm = (measure(contour, spacing)["diameter_mm"] for contour in (boxed, truth))
    span_mm = calipers(truth.scaled(spacing.xy)).lengths[0]
    to_edge_mm = min(truth.box.x0 - tissue.exposed.x0, tissue.exposed.x1 - truth.box.x1) * spacing.column_mm
    return dice, {
        "diameter within 15 % of the mask's": abs(found_mm / true_mm - 1) <= 0.15,
        "the same, with the mask's spicules": abs(found_mm / span_mm - 1) <= 0.15,
        "large": true_mm > _LARGE_MM,
        "at the chest wall": to_edge_mm < _AT_EDGE_MM,
    }
