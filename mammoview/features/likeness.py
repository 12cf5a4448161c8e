"""What the likeness networks make of a mass: how it would be described, and a vector in which near means alike."""

from collections.abc import Iterable
from functools import cache

import numpy as np

from mammoview.features import training_patients
from mammoview.features.calipers import calipers
from mammoview.features.catalogue import LIKENESS_KEYS, ROOM_KEY, VECTOR_KEYS
from mammoview.features.likeness_planes import NETWORKS, SIDE, USUAL_FIELD_MM, field_for, input_planes
from mammoview.imaging.onnx import Network
from mammoview.imaging.patch import Patch
from mammoview.imaging.tissue import Tissue
from mammoview.model.arrays import Array
from mammoview.model.contour import Contour


@cache
def networks() -> list[Network]:
    return [Network(f"likeness-{fold}.onnx") for fold in range(NETWORKS)]


def likeness(crop: Tissue, core: Contour, patient_ids: Iterable[str]) -> dict[str, float]:
    """By catalogue key: the mean of one look from each of four sides, each by another network.

    A patient whom they were trained on gets all four looks from the one network that never saw her.
    """
    field_mm = field_for(calipers(core.scaled(crop.spacing.xy)).lengths[0])
    patch = Patch.of(crop, core.centroid, field_mm, SIDE)
    planes = input_planes(patch.values, field_mm if crop.spacing.known else USUAL_FIELD_MM)
    fold = training_patients.fold_of(crop.breast, patient_ids)
    readers = networks() if fold is None else [networks()[fold]] * NETWORKS
    looks = [read(np.ascontiguousarray(np.rot90(planes, turns, (1, 2)))) for turns, read in enumerate(readers)]

    outputs: Array = np.mean(looks, axis=0)
    vector = slice(-len(VECTOR_KEYS), None)
    outputs[vector] /= np.linalg.norm(outputs[vector])  # A mean of unit vectors is shorter than they are.
    return dict(zip(LIKENESS_KEYS, outputs.tolist(), strict=True)) | {ROOM_KEY: _room_mm(crop, core)}


def _room_mm(crop: Tissue, core: Contour) -> float:
    """On the more open of two opposite sides, since a whole image may well end at the chest wall."""
    before = core.box.low - crop.bounds.low
    after = crop.bounds.high - core.box.high
    return float((np.maximum(before, after) * crop.spacing.xy).min())
