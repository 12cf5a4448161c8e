"""Training examples for the contour network: generated masses laid into real tissue, and real masses."""

from dataclasses import dataclass

import cv2
import numpy as np

from mammoview.detection.masses import find_masses
from mammoview.detection.polar import Fan, Scales, cell_sizes, network_input
from mammoview.imaging.masks import fill, trace
from mammoview.imaging.tissue import Tissue
from mammoview.model.arrays import Array
from mammoview.model.contour import Box, Contour
from mammoview.model.labels import MARGINS
from mammoview.phantoms.mass import make_mass
from mammoview.phantoms.noise import blurred

PIXEL_MM = 0.25
_UNITS = 12_000  # Scenes are held as 16-bit integers, to fit in memory.


@dataclass(frozen=True)
class Example:
    scene: Scales
    outline: Array
    mask: Array
    corner: Array
    """Where `mask` starts in the scene."""
    core: Array
    """Points that a reader might click."""


def scene_of(values: Array, valid: Array) -> Scales:
    return Scales((np.clip(values + 1, 0, 5) * _UNITS).astype(np.uint16), valid)


def example_of(scene: Scales, contour: Contour) -> Example:
    corner = np.floor(contour.box.low) - 2
    mask = fill(Contour(contour.points - corner), tuple((contour.box.size[::-1] + 6).astype(int))).astype(np.uint8)
    depth = cv2.distanceTransform(mask, cv2.DIST_L2, 3)
    core = np.argwhere(depth >= 0.3 * depth.max())[:, ::-1]
    chosen = np.random.default_rng(0).choice(core, 64, p=(weight := depth[core[:, 1], core[:, 0]] ** 2) / weight.sum())
    return Example(scene, contour.resampled(128), mask * np.uint8(255), corner, chosen + corner)


def real_example(tissue: Tissue, contour: Contour) -> Example:
    region = tissue.region(contour.box, PIXEL_MM, margin_mm=70)
    return example_of(scene_of(region.values, region.valid), Contour(region.from_stored(contour.points)))


def planted_examples(rng: np.random.Generator, tissue: Tissue, avoid: list[Box], count: int) -> list[Example]:
    """Up to `count` generated masses in this breast, clear of its real ones, out to the skin and the image's edge.

    Their contrast is from 1.8 to 7 times the SD of the tissue they lie in.
    """
    region = tissue.region(tissue.bounds, PIXEL_MM)
    values = region.values.copy()
    if rng.random() < 0.4:  # Digital units even out thickness and sharpen.
        coarse = cv2.resize(blurred(values[::8, ::8], rng.uniform(3, 8)), values.shape[::-1])
        values += rng.uniform(0.3, 0.8) * (0.5 - coarse) * np.clip(4 * values + 0.6, 0, 1)
    spots = (np.argwhere(tissue.breast.mask)[:, ::-1] + 0.5) * 0.8 / PIXEL_MM
    taken = [(region.from_stored(box.centre), float((box.size / region.step).max() / 2)) for box in avoid]
    contours = []
    diameters = np.clip(rng.lognormal(2.8, 0.6, count), 4, 80)
    diameters[0] = rng.uniform(25, 75) if rng.random() < 0.7 else diameters[0]  # Few large ones find room.
    for diameter in np.sort(diameters)[::-1] / PIXEL_MM:
        for spot in rng.choice(spots, 10):
            x, y = np.minimum(spot, np.array(values.shape[::-1]) - 1).astype(int)
            reach = int(0.7 * diameter)
            near = values[max(y - reach, 0) : y + reach, max(x - reach, 0) : x + reach]
            clear = all(np.hypot(*(spot - centre)) > 0.62 * diameter + radius for centre, radius in taken)
            inner = near.shape == (2 * reach, 2 * reach) and min(x, y, *(values.shape[::-1] - spot)) > 8 / PIXEL_MM
            half = int(0.36 * diameter)
            under = values[max(y - half, 0) : y + half : 3, max(x - half, 0) : x + half : 3]
            if clear and (inner or rng.random() < 0.12) and np.percentile(under, 4) > -0.05:
                texture = float(np.clip(near.std(), 0.025, 0.14))
                mass = make_mass(rng, diameter, str(rng.choice(MARGINS, p=[0.28, 0.24, 0.1, 0.2, 0.18])))
                contrast = min(texture * np.exp(rng.uniform(np.log(1.8), np.log(7))), 0.7)
                whole = mass.insert(values, x, y, contrast, displaces=rng.uniform(-0.4, 0.6))
                contours.append(Contour(np.clip(whole.points, 0, np.array(values.shape[::-1]) - 1)))
                taken.append((spot, 0.6 * diameter))
                break
    if rng.random() < 0.4:
        values += rng.uniform(0.3, 1.5) * (values - blurred(values, rng.uniform(1, 6)))
    scene = scene_of(values, region.valid)
    return [example_of(scene, contour) for contour in contours]


def grown_examples(rng: np.random.Generator, tissue: Tissue, avoid: list[Box], count: int) -> list[Example]:
    """Masses made by thickening the breast's own blobs, so that their margins run with the tissue as real ones do."""
    region = tissue.region(tissue.bounds, PIXEL_MM)
    values, contours = region.values.copy(), []
    for candidate in find_masses(tissue, count, avoid):
        radius = min(candidate.radius_mm * rng.lognormal(0.25, 0.5), 32) / PIXEL_MM
        half, (x, y) = int(1.7 * radius), region.from_stored(np.array(candidate.centre)).astype(int)
        patch = values[max(y - half, 0) : y + half + 1, max(x - half, 0) : x + half + 1]
        if patch.shape != (2 * half + 1,) * 2 or any(
            np.hypot(*(c.centroid - (x, y))) < 1.6 * radius + c.box.size.max() / 2 for c in contours
        ):
            continue
        offsets = (np.indices(patch.shape).T - half) @ [1, 1j] * np.exp(1j * rng.uniform(0, np.pi))
        aspect = np.sqrt(1 + rng.exponential(0.3))
        apart = (np.hypot(offsets.real / aspect, offsets.imag * aspect) / radius).astype(np.float32)
        texture = float(np.clip(patch[apart < 1.5].std(), 0.02, 0.12))
        bump = np.maximum(np.exp(-0.7 * apart**2) - 0.13, 0)
        patch += texture * rng.uniform(0, 2) * bump
        field = blurred(patch, rng.uniform(0.04, 0.12) * radius) + texture * (
            rng.uniform(2, 5) * bump - 6 * np.maximum(apart - 1.3, 0)
        )
        body = field > np.median(field[np.abs(apart - 1) < 0.1])
        contour = trace(body)
        if contour.area > 1.5 * radius**2 and contour.contains((half, half)):
            whole = fill(contour, patch.shape).astype(np.float32)
            patch += texture * rng.uniform(0.5, 2.2) * blurred(whole, rng.uniform(0.03, 0.14) * radius)
            contours.append(Contour(contour.points + np.array([x - half, y - half])))
    scene = scene_of(values, region.valid)
    return [example_of(scene, contour) for contour in contours]


def draw(rng: np.random.Generator, example: Example) -> tuple[Array, Array, Array]:
    """A random prompt on a randomly turned, stretched and toned example: input, target, and each ring's area."""
    turn, stretch = rng.uniform(0, 2 * np.pi), np.exp(rng.normal(0, 0.08))
    warp = np.array([[np.cos(turn), -np.sin(turn)], [np.sin(turn), np.cos(turn)]])
    warp = warp @ np.diag([stretch * rng.choice([-1, 1]), 1 / stretch])
    back = np.linalg.inv(warp).T
    contour = Contour(example.outline @ back)
    radius = np.sqrt(contour.area / np.pi)
    pixel_mm = float(np.clip(PIXEL_MM * np.exp(rng.normal(0, 0.4)), 2 / radius, 42 / radius))
    centre = contour.centroid + rng.normal(0, 0.13 * radius, 2)

    kind, turn = rng.random(), rng.uniform(0, 2 * np.pi)
    if kind < 0.4:
        fan = Fan.at_click(rng.choice(example.core) @ back if rng.random() < 0.6 else centre, pixel_mm, turn)
    elif kind < 0.53:
        fan = Fan.around(centre, radius * np.exp(rng.normal(0, 0.28)), turn)
    else:
        # From boxes that clip the mass slightly to boxes three times its size, with the tighter ones commoner.
        loosest = rng.uniform(0.05, 0.35) if rng.random() < 0.7 else rng.uniform(0.35, 1.1)
        slack = loosest * rng.random((2, 2)) + rng.normal(0, 0.02, (2, 2))
        size = contour.box.size
        box = Box.around([contour.box.low - slack[0] * size, contour.box.high + slack[1] * size])
        # The fan must not give away the true centre or size, or the network learns to trust it over the image.
        aside = np.hypot(*(box.centre - contour.centroid)) > 0.3 * radius and rng.random() < 0.5
        fan = Fan.around(
            centre + rng.normal(0, 0.12 * radius, 2) if aside else box.centre, np.sqrt(box.size.prod()) / 2.4, turn, box
        )

    points = fan.points @ warp.T.astype(np.float32)
    values, valid = example.scene.read(points, cell_sizes(fan))
    if rng.random() < 0.35:  # A digital unit raises detail over the coarse grey.
        coarse = cv2.remap(example.scene.levels[-1], points / 16, None, cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE)
        values += np.float32(rng.uniform(0.2, 1.5)) * (values - coarse)
    values = np.maximum(values / _UNITS - 0.7, 0) ** np.float32(np.exp(rng.normal(0, 0.3)))
    if rng.random() < 0.25:  # The shoulder of a tone curve flattens the densest tissue.
        knee = np.float32(values[:, :12].mean() * rng.uniform(0.75, 1.05))
        values -= np.float32(rng.uniform(0.4, 0.95)) * np.maximum(values - knee, 0)
    values = (values - 0.3) * np.float32(rng.lognormal(0, 0.2)) + np.float32(rng.normal(0, 0.08))
    values += rng.standard_normal(values.shape, np.float32) * (rng.exponential(0.008) / np.maximum(cell_sizes(fan), 1))
    target = cv2.remap(example.mask, points - example.corner.astype(np.float32), None, cv2.INTER_LINEAR)
    planes = network_input(fan, values.astype(np.float32), valid, pixel_mm)
    return planes, target / np.float32(255), fan.radii**2 / np.float32(radius**2)
