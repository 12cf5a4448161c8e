"""Random changes of pose and tone, for all the networks."""

import cv2
import numpy as np

from mammoview.imaging.patch import AIR, tissue_share
from mammoview.model.arrays import Array
from mammoview.phantoms.noise import blurred


def random_axes(rng: np.random.Generator, stretch_sd: float) -> Array:
    """Any turn, mirrored or not, and slightly stretched."""
    turn = rng.uniform(0, 2 * np.pi)
    stretch = rng.lognormal(0, stretch_sd)
    rotation = np.array([[np.cos(turn), -np.sin(turn)], [np.sin(turn), np.cos(turn)]])
    return rotation @ np.diag([stretch * rng.choice([-1, 1]), 1 / stretch])


def retoned(rng: np.random.Generator, values: Array, pixel_mm: float) -> Array:
    """A patch as another scanner or a digital unit might have presented it. Air stays air."""
    tissue = tissue_share(values)
    values = np.maximum(values - AIR, 0) / np.float32(0.5 - AIR)
    values = values ** np.float32(rng.lognormal(0, 0.35)) * np.float32(0.5 - AIR) + AIR
    if rng.random() < 0.2:  # The shoulder of a tone curve flattens the densest tissue.
        knee = np.float32(np.percentile(values[::4, ::4], rng.uniform(70, 95)))
        values -= np.float32(rng.uniform(0.3, 0.85)) * np.maximum(values - knee, 0)

    if rng.random() < 0.5:  # Digital units even out thickness, and raise detail at several scales.
        coarse = (rng.uniform(3, 10), rng.uniform(0, 1.2))
        fine = (rng.uniform(0.4, 1.5), rng.uniform(0, 1.5))
        for sigma_mm, gain in (coarse, fine):
            sigma = min(sigma_mm / pixel_mm, 10)
            around = blurred(values * tissue, sigma) / (blurred(tissue, sigma) + 1e-3)
            values += np.float32(gain) * (values - around) * tissue
    elif rng.random() < 0.25:
        values = blurred(values, rng.uniform(0.4, 0.9))

    toned = (values - 0.5) * np.float32(rng.lognormal(0, 0.2)) + np.float32(0.5 + rng.normal(0, 0.1))
    noise_sd = rng.exponential(0.002) / max(pixel_mm, 0.2)
    toned += rng.standard_normal(values.shape, np.float32) * np.float32(noise_sd)
    return np.maximum(values + tissue * (toned - values), AIR)


def calcified(rng: np.random.Generator, values: Array, centre: Array, pixel_mm: float) -> Array:
    """With a cluster of specks, or a coarse calcification, solid or hollow. Neither makes or unmakes a mass."""
    fine = 4
    canvas = np.zeros(np.multiply(fine, values.shape), np.uint8)
    is_coarse = rng.random() < 0.45
    count = rng.integers(1, 5) if is_coarse else rng.integers(5, 40)
    spread_mm = rng.uniform(0.2, 1.2) if is_coarse else rng.uniform(1.5, 6)
    is_hollow = is_coarse and rng.random() < 0.3
    for spot in centre + rng.normal(0, spread_mm / pixel_mm, (count, 2)):
        radius_mm = rng.uniform(0.7, 2.6) if is_coarse else rng.lognormal(np.log(0.2), 0.4)
        radius = max(round(fine * radius_mm / pixel_mm), 1)
        thickness = max(radius // 3, 1) if is_hollow else cv2.FILLED
        cv2.circle(canvas, (fine * spot).astype(int).tolist(), radius, int(rng.uniform(150, 255)), thickness)
    calcium = cv2.resize(canvas, values.shape, interpolation=cv2.INTER_AREA).astype(np.float32) / 255
    return values + np.float32(rng.uniform(0.6, 1.3) if is_coarse else rng.uniform(0.3, 0.9)) * calcium
