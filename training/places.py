"""Places on images that the contour network is taught about: masses, and normal tissue of several kinds."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from mammoview.detection.blobs import find_blobs
from mammoview.imaging.breast import OVERVIEW_MM, Breast
from mammoview.imaging.tissue import Tissue
from mammoview.model.arrays import Array, Mask
from mammoview.model.contour import Box, Contour

_CLEAR_OF_MASSES_MM = 6.0
_MUSCLE_WIDTH_MM = 30.0
_NIPPLE_DEPTH_MM = 9.0
_PLACES_AN_IMAGE = {"anywhere": 4, "dense tissue": 4, "muscle": 2, "nipple": 1}


@dataclass(frozen=True)
class Place:
    """Positions are the tissue's stored pixels."""

    tissue: Tissue
    contour: Contour
    is_mass: bool
    exact: bool = True
    """False if the contour only says roughly where the mass is."""
    box: Box | None = None
    """What a reader would widen to make a box prompt, if that is not the contour's own box."""
    click: Array | None = None
    """Where normal tissue was clicked."""


def ellipse(centre: Array, size: Array) -> Contour:
    angles = np.linspace(0, 2 * np.pi, 48, endpoint=False)
    return Contour(centre + np.column_stack([np.cos(angles), np.sin(angles)]) * size / 2)


def touches_any(tissue: Tissue, box: Box, masses: Sequence[Box]) -> bool:
    near = box.grown(_CLEAR_OF_MASSES_MM / tissue.spacing.xy)
    return any(((near.low < mass.high) & (near.high > mass.low)).all() for mass in masses)


def normal_regions(breast: Breast, view: str) -> dict[str, Mask]:
    """Roughly where each kind of place lies, on the breast's overview."""
    y_mm, x_mm = np.indices(breast.mask.shape) * OVERVIEW_MM
    outwards_mm = -x_mm if breast.chest_wall == "right" else x_mm
    from_wall_mm = outwards_mm - outwards_mm[breast.mask].min()
    from_front_mm = outwards_mm[breast.mask].max() - outwards_mm
    under_skin_mm = cv2.distanceTransform(breast.mask.view(np.uint8), cv2.DIST_L2, 3) * OVERVIEW_MM
    regions = {
        "anywhere": breast.mask,
        "dense tissue": breast.overview >= np.percentile(breast.overview[breast.mask], 80),
        "muscle": (from_wall_mm < _MUSCLE_WIDTH_MM) & (y_mm < np.percentile(y_mm[breast.mask], 30)) & (view == "MLO"),
        "nipple": (from_front_mm < _NIPPLE_DEPTH_MM) & (under_skin_mm < _NIPPLE_DEPTH_MM),
    }
    return {kind: region & breast.mask for kind, region in regions.items()}


def normal_places(rng: np.random.Generator, tissue: Tissue, view: str, masses: Sequence[Box]) -> list[Place]:
    """Clear of the masses: some in each region, and the most mass-like blobs."""
    found = []
    for kind, region in normal_regions(tissue.breast, view).items():
        if region.any():
            for cell in rng.choice(np.argwhere(region)[:, ::-1], _PLACES_AN_IMAGE[kind]):
                found.append(((cell + 0.5) * OVERVIEW_MM / tissue.spacing.xy, rng.lognormal(np.log(16), 0.5)))
    found += [(np.array(blob.centre), 2 * blob.radius_mm) for blob in find_blobs(tissue, 3, masses)]

    places = [
        Place(tissue, ellipse(click, diameter_mm / tissue.spacing.xy), is_mass=False, click=click)
        for click, diameter_mm in found
    ]
    return [place for place in places if not touches_any(tissue, place.contour.box, masses)]
