"""Colour and texture of an H&E field, made to depend little on how strongly it was stained.

Texture is read on the haematoxylin and eosin amounts, each scaled by the field's own strong staining. Colour is
described by proportions, which a darker or paler batch leaves much as they are.
"""

from collections.abc import Iterator
from functools import lru_cache

import cv2
import numpy as np

from mammoview.features.texture import Cooccurrence, texture_features
from mammoview.model.arrays import Array

VERSION = 1
LONGEST_SIDE = 384
"""Fields are shrunk to this, so that the features describe the same share of a field whatever the camera."""
_STAINS = np.array([[0.65, 0.70, 0.29], [0.07, 0.99, 0.11]])  # Ruifrok and Johnston's optical densities.
_WAVELENGTHS = (3, 6, 12, 24)
_ORIENTATIONS = 4


def shrunk(rgb: Array) -> Array:
    factor = LONGEST_SIDE / max(rgb.shape[:2])
    if factor >= 1:
        return rgb
    rows, columns = (max(round(side * factor), 1) for side in rgb.shape[:2])
    return cv2.resize(rgb, (columns, rows), interpolation=cv2.INTER_AREA)


def field_features(rgb: Array) -> dict[str, Array]:
    """By family, for an 8-bit field that has been shrunk."""
    white = np.maximum(np.percentile(rgb.reshape(-1, 3)[::7], 99.5, axis=0), 1)
    density = np.maximum(-np.log((rgb.astype(np.float32) + 1) / (white + 1)), 0).astype(np.float32)
    amounts = density @ np.linalg.pinv(_STAINS).astype(np.float32)
    haematoxylin = _scaled_to_strong_staining(amounts[..., 0])
    planes = [haematoxylin, _scaled_to_strong_staining(density.sum(axis=2))]
    families = {
        "colour": _colour(rgb, density, planes),
        "co-occurrence": (value for plane in planes for value in _cooccurrence(plane)),
        "Gabor": _gabor(haematoxylin),
        "Fourier": (value for plane in planes for value in _spectrum(plane)),
        "wavelet": (value for plane in planes for value in _wavelet(plane)),
        "nuclei": _nuclei(haematoxylin),
    }
    return {name: np.nan_to_num(np.fromiter(values, np.float32)) for name, values in families.items()}


def field_vector(rgb: Array) -> Array:
    return np.concatenate(list(field_features(rgb).values()))


def _scaled_to_strong_staining(plane: Array) -> Array:
    return plane / np.float32(max(np.percentile(plane[::2, ::2], 99), 1e-3))


def _colour(rgb: Array, density: Array, planes: list[Array]) -> Iterator[float]:
    shares = density[::2, ::2].reshape(-1, 3) + 0.02
    weight = shares.sum(axis=1)
    shares = shares / weight[:, None]
    dark = weight >= np.median(weight)
    yield from np.average(shares, axis=0, weights=weight)[:2]
    yield from shares[dark].std(axis=0)[:2]
    for space in (cv2.COLOR_RGB2LAB, cv2.COLOR_RGB2HSV):
        _, sds = cv2.meanStdDev(cv2.cvtColor(rgb, space))
        yield from np.log(sds.ravel()[1:] / (rgb.std() + 1) + 0.01)
    for plane in planes:
        yield from np.percentile(plane[::2, ::2], [10, 30, 50, 70, 90])


def _cooccurrence(plane: Array) -> Iterator[float]:
    grey = np.clip((plane - plane.mean()) / (plane.std() + 1e-6) * 4 + 12, 0, 31).astype(np.uint8)
    for distance in (1, 4):
        matrices = [Cooccurrence(distance, angle, levels=32).matrix(grey) for angle in (0, 90)]
        found = texture_features(np.mean(matrices, axis=0))
        yield from (found[key] for key in ("DFAV", "INVD", "ENTR", "COR", "ICO1"))


@lru_cache(maxsize=2)
def _gabor_bank(rows: int, columns: int) -> Array:
    """(wavelength, orientation, y, x), in the frequency domain."""
    frequency = np.fft.fftfreq(columns) + 1j * np.fft.fftfreq(rows)[:, None]
    centres = np.exp(1j * np.pi * np.arange(_ORIENTATIONS) / _ORIENTATIONS) / np.array(_WAVELENGTHS)[:, None]
    centres = centres[..., None, None]
    return np.exp(-(np.abs(frequency - centres) ** 2) / (2 * (0.35 * np.abs(centres)) ** 2)).astype(np.float32)


def _gabor(plane: Array) -> Iterator[float]:
    """At each wavelength: the energy, how patchy it is, and how far it locally keeps to one direction, as stroma
    does.
    """
    from scipy import fft

    plane = plane[: len(plane) // 16 * 16, : plane.shape[1] // 16 * 16]
    spectrum = fft.fft2((plane - plane.mean()) / (plane.std() + 1e-6))
    energy = np.abs(fft.ifft2(spectrum * _gabor_bank(*plane.shape)))
    for wavelength, by_direction in zip(_WAVELENGTHS, energy):
        window = (3 * wavelength, 3 * wavelength)
        local = np.array([cv2.blur(direction, window) for direction in by_direction])
        total = local.mean(axis=0) + 1e-6
        yield np.log(total.mean())
        yield total.std() / total.mean()
        yield (local.std(axis=0) / total).mean()


def _spectrum(plane: Array) -> Iterator[float]:
    window = cv2.createHanningWindow(plane.shape[::-1], cv2.CV_32F)
    power = np.abs(np.fft.rfft2((plane - plane.mean()) * window)) ** 2
    frequency = np.hypot(np.fft.fftfreq(len(plane))[:, None], np.fft.rfftfreq(plane.shape[1]))
    rings = np.histogram(frequency, 0.5 ** np.arange(7, 0, -1), weights=power)[0] + 1e-9
    yield from np.log(rings / rings.sum())


def _wavelet(plane: Array) -> Iterator[float]:
    """Haar detail at each level: its size, and its sparseness."""
    approximation = plane / (plane.std() + 1e-6)
    for _ in range(4):
        even = approximation[: len(approximation) // 2 * 2, : approximation.shape[1] // 2 * 2]
        top_left = even[::2, ::2]
        top_right = even[::2, 1::2]
        bottom_left = even[1::2, ::2]
        bottom_right = even[1::2, 1::2]
        horizontal = top_left + top_right - bottom_left - bottom_right
        vertical = top_left - top_right + bottom_left - bottom_right
        diagonal = top_left - top_right - bottom_left + bottom_right
        detail = np.abs([horizontal, vertical, diagonal]) / 4 + 1e-6
        yield np.log(detail.mean())
        yield detail.mean() / np.sqrt((detail**2).mean())
        approximation = (top_left + top_right + bottom_left + bottom_right) / 4


def _nuclei(haematoxylin: Array) -> Iterator[float]:
    """Dark round blobs at three sizes: how many, and how evenly they are spread."""
    for sigma in (1.2, 2.2, 4.0):
        band = cv2.GaussianBlur(haematoxylin, (0, 0), sigma) - cv2.GaussianBlur(haematoxylin, (0, 0), 1.8 * sigma)
        peaks = ((band == cv2.dilate(band, np.ones((5, 5), np.uint8))) & (band > 0.07)).astype(np.float32)
        counts = cv2.resize(peaks, (8, 6), interpolation=cv2.INTER_AREA) + 1e-5
        yield np.log(counts.mean() + 1e-4)
        yield counts.std() / counts.mean()
        cubes = band * band * band  # NumPy's power is many times slower.
        yield cubes.mean() / (band.std() + 1e-6) ** 3
