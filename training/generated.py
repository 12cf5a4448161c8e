"""Generated masses in real tissue, whose outlines are known exactly, and generated nipples, which are no masses."""

from collections.abc import Sequence

import cv2
import numpy as np

from mammoview.detection.blobs import find_blobs
from mammoview.imaging.breast import OVERVIEW_MM, Breast
from mammoview.imaging.grey import TOP_LEVEL, Grey
from mammoview.imaging.masks import fill, trace
from mammoview.imaging.patch import AIR
from mammoview.imaging.polygons import clipped
from mammoview.imaging.pyramid import Pyramid
from mammoview.imaging.tissue import Region, Tissue
from mammoview.model.arrays import Array
from mammoview.model.contour import Box, Contour, smoothed
from mammoview.model.labels import MARGINS
from mammoview.model.maths import as_complex
from mammoview.model.spacing import Spacing
from mammoview.phantoms.mass import make_mass
from mammoview.phantoms.noise import blurred
from training.places import Place

_PIXEL_MM = 0.35
_LEVELS_A_UNIT = 12_000
_MARGIN_SHARES = (0.28, 0.24, 0.1, 0.2, 0.18)


def planted_places(rng: np.random.Generator, tissue: Tissue, avoid: Sequence[Box], count: int) -> list[Place]:
    """Up to `count` masses laid into this breast, from 4 to 90 mm, out to the skin and the chest wall, and a nipple."""
    region = tissue.region(tissue.bounds, _PIXEL_MM)
    values = region.values.copy()
    spots = (np.argwhere(tissue.breast.mask)[:, ::-1] + 0.5) * OVERVIEW_MM / _PIXEL_MM
    spots = np.minimum(spots, np.array(values.shape[::-1]) - 1).astype(int)
    taken = [(region.from_stored(box.centre), float((box.size / region.step).max() / 2)) for box in avoid]
    diameters_mm = np.clip(rng.lognormal(2.8, 0.55, count), 4, 80)
    diameters_mm[0] = rng.uniform(30, 90)  # Few large ones find room.

    contours = []
    for diameter in np.sort(diameters_mm)[::-1] / _PIXEL_MM:
        for spot in rng.choice(spots, 10):
            is_clear = all(np.hypot(*(spot - centre)) > 0.62 * diameter + radius for centre, radius in taken)
            if is_clear and np.percentile(_around(values, spot, 0.36 * diameter), 4) > -0.05:
                # From 1.8 to 7 times the SD of the tissue that it lies in.
                texture = float(np.clip(_around(values, spot, 0.7 * diameter).std(), 0.025, 0.14))
                contrast = min(texture * np.exp(rng.uniform(np.log(1.8), np.log(7))), 0.7)
                mass = make_mass(rng, diameter, str(rng.choice(MARGINS, p=_MARGIN_SHARES)))
                whole = mass.insert(values, *spot, contrast, displaces=rng.uniform(-0.4, 0.6))
                contours.append(body_of(whole) if mass.margin == "spiculated" else whole)
                taken.append((spot, 0.6 * diameter))
                break

    nipple = _plant_nipple(rng, values, spots, tissue.breast.chest_wall)
    scene = _tissue_of(values, region)
    places = [Place(scene, clipped(contour, scene.bounds), is_mass=True) for contour in contours]
    if all(np.hypot(*(nipple.centroid - centre)) > radius + nipple.box.size.max() for centre, radius in taken):
        places.append(Place(scene, nipple, is_mass=False, click=nipple.centroid))
    return places


def grown_places(rng: np.random.Generator, tissue: Tissue, avoid: Sequence[Box], count: int) -> list[Place]:
    """Masses made by thickening the breast's own blobs, so that their margins run with the tissue as real ones do."""
    region = tissue.region(tissue.bounds, _PIXEL_MM)
    values = region.values.copy()
    contours: list[Contour] = []
    for blob in find_blobs(tissue, count, avoid):
        radius = min(blob.radius_mm * rng.lognormal(0.25, 0.5), 32) / _PIXEL_MM
        half = int(1.7 * radius)
        spot = region.from_stored(np.array(blob.centre)).astype(int)
        patch = _around(values, spot, half)
        is_whole = patch.shape == (2 * half + 1, 2 * half + 1)
        is_clear = all(
            np.hypot(*(other.centroid - spot)) > 1.6 * radius + other.box.size.max() / 2 for other in contours
        )
        if not (is_whole and is_clear):
            continue
        contour = _thicken(rng, patch, radius)
        if contour is not None:
            contours.append(Contour(contour.points + spot - half))
    scene = _tissue_of(values, region)
    return [Place(scene, contour, is_mass=True) for contour in contours]


def _thicken(rng: np.random.Generator, patch: Array, radius: float) -> Contour | None:
    """Raise the bright middle of a square patch in place, and return its outline if that is mass-like."""
    half = len(patch) // 2
    offsets = as_complex(np.indices(patch.shape).T - half) * np.exp(1j * rng.uniform(0, np.pi))
    aspect = np.sqrt(1 + rng.exponential(0.3))
    from_middle = (np.hypot(offsets.real / aspect, offsets.imag * aspect) / radius).astype(np.float32)
    texture = float(np.clip(patch[from_middle < 1.5].std(), 0.02, 0.12))
    bump = np.maximum(np.exp(-0.7 * from_middle**2) - 0.13, 0)
    patch += texture * rng.uniform(0, 2) * bump

    pull = rng.uniform(2, 5) * bump - 6 * np.maximum(from_middle - 1.3, 0)
    field = blurred(patch, rng.uniform(0.04, 0.12) * radius) + texture * pull
    raised = field > np.median(field[np.abs(from_middle - 1) <= 0.2])
    if not raised[half, half]:
        return None
    contour = trace(raised)
    if contour.area < 1.5 * radius**2 or not contour.contains((half, half)):
        return None
    body = fill(contour, patch.shape).astype(np.float32)
    patch += texture * rng.uniform(0.6, 2.2) * blurred(body, rng.uniform(0.03, 0.14) * radius)
    return contour


def _plant_nipple(rng: np.random.Generator, values: Array, spots: Array, chest_wall: str) -> Contour:
    """A round, bright nipple on the skin line. Few films show theirs, but digital images do."""
    outwards = -1 if chest_wall == "right" else 1
    tip = spots[np.argmax(spots @ (outwards, rng.uniform(-0.1, 0.3)))]
    nipple = make_mass(rng, rng.uniform(8, 15) / _PIXEL_MM, "circumscribed")
    return nipple.insert(values, *tip, contrast=rng.uniform(0.15, 0.8), displaces=0)


def body_of(contour: Contour) -> Contour:
    """The network outlines a mass's core. Spicules are traced afterwards."""
    spokes = contour.points - contour.centroid
    reach = np.hypot(*spokes.T)
    trimmed = reach
    for _ in range(4):
        trimmed = np.minimum(reach, smoothed(trimmed, len(reach) / 60) * 1.03)
    return Contour(contour.centroid + spokes * (trimmed / reach)[:, None])


def _around(values: Array, spot: Array, reach: float) -> Array:
    left, top = np.maximum(spot - int(reach), 0)
    right, bottom = spot + int(reach) + 1
    return values[top:bottom, left:right]


def _tissue_of(values: Array, region: Region) -> Tissue:
    levels = np.clip((np.maximum(values, AIR) - AIR) * _LEVELS_A_UNIT + 1, 1, TOP_LEVEL).astype(np.uint16)
    pyramid = Pyramid(cv2.bitwise_and(levels, levels, mask=region.valid.view(np.uint8)), Grey.of_levels())
    spacing = Spacing(_PIXEL_MM, _PIXEL_MM)
    return Tissue(pyramid, spacing, Breast.find(pyramid, spacing))
