"""Masses as the likeness network learns from them: framed on their automatic contours, as they are in use."""

from dataclasses import dataclass

import numpy as np

from mammoview.detection.segment import segment
from mammoview.exchange.lesion_table import Record
from mammoview.features.calipers import calipers
from mammoview.features.core import core_of
from mammoview.features.likeness_planes import SIDE, field_for, input_planes
from mammoview.imaging.patch import Patch
from mammoview.imaging.polygons import overlap
from mammoview.imaging.tissue import Tissue
from mammoview.model.arrays import Array
from mammoview.model.contour import Contour
from mammoview.model.labels import MARGINS, SHAPES, Labels, word_shares
from training.augmenting import random_axes, retoned

_SAME_MASS_DICE = 0.6
_RETONED = 0.5
_SUSPICION = {"1": -1.0, "2": -1.0, "3": -0.6, "4": 0.1, "5": 1.0, "6": 1.0}


@dataclass(frozen=True)
class View:
    """One mass on one image."""

    patient: str
    mass: str
    labels: Labels
    crop: Tissue
    cores: list[Contour]
    """From different prompts."""


def view_of(record: Record) -> View:
    """The row needs a box and a click."""
    tissue = record.open().read().tissue
    boxed = segment(tissue, record.box)
    clicked = segment(tissue, record.click)
    contours = [boxed, boxed, clicked] if overlap(boxed, clicked) > _SAME_MASS_DICE else [boxed]
    cores = [core_of(contour, tissue.spacing) for contour in contours]
    return View(record.patient, record.mass, record.labels, tissue.crop(boxed), cores)


def draw(rng: np.random.Generator, view: View) -> Array:
    """The network's input, for a random prompt, pose and tone."""
    core = view.cores[rng.integers(len(view.cores))]
    xy = view.crop.spacing.xy
    diameter_mm = calipers(core.scaled(xy)).lengths[0]
    centre = core.centroid + rng.normal(0, 0.04 * diameter_mm, 2) / xy
    field_mm = field_for(diameter_mm * rng.lognormal(0, 0.14))
    patch = Patch.of(view.crop, centre, field_mm, SIDE, random_axes(rng, 0.04))
    # Not always: sharpening and blur change the margin, which is what is to be learned.
    values = retoned(rng, patch.values, patch.pixel_mm) if rng.random() < _RETONED else patch.values
    return input_planes(values, field_mm * rng.lognormal(0, 0.04))


def targets(labels: Labels) -> dict[str, Array]:
    """By head. NaN, or all zeros, where the label is not known."""
    malignant = {"benign": 0.0, "malignant": 1.0}.get(labels.voting_diagnosis, np.nan)
    return {
        "malignant": np.array([malignant]),
        "margin": np.array(word_shares(labels.margin, MARGINS)),
        "shape": np.array(word_shares(labels.shape, SHAPES)),
        "category": np.array([_SUSPICION.get(labels.birads[:1], np.nan)]),
    }
