"""Features that read the margin in the image, in bands round the mass.

They are built to ignore what is not the mass. The bands follow a heavily smoothed contour, so it matters little who or
what drew it. Every image is read at 0.3 mm, so finer pixels add nothing. Most values are ratios, so gain drops out.
"""

from collections.abc import Iterator

import cv2
import numpy as np

from mammoview.features.fractal import grey_dimension
from mammoview.imaging.breast import OVERVIEW_MM
from mammoview.imaging.tissue import Region, Tissue
from mammoview.model.arrays import Array
from mammoview.model.contour import Contour, smoothed

PIXEL_MM = 0.3
REACH_MM = 13.0
SCALES_MM = {"fine": 0.32, "medium": 0.65, "coarse": 1.3}
BANDS = ("core", "rim", "edge", "near", "far")
_LONGEST_MASS = 160
_SECTORS, _WEDGES = 96, 12
_TINY = 1e-5


class _Bands:
    """Rings from the middle of the mass outwards, with the outward direction at every pixel."""

    def __init__(self, region: Region, contour: Contour) -> None:
        self.ring = smoothed(Contour(region.from_stored(contour.points)).resampled(_SECTORS), 3.0)
        outline = Contour(self.ring)
        self.radius = float(np.sqrt(outline.area / np.pi))
        self.inside = region.mask_of(Contour(region.to_stored(self.ring)))
        self.inside[tuple(np.clip(outline.centroid[::-1].astype(int), 0, np.array(self.inside.shape) - 1))] = True
        mass = self.inside.view(np.uint8)
        distance = cv2.distanceTransform(1 - mass, cv2.DIST_L2, 5) - cv2.distanceTransform(mass, cv2.DIST_L2, 5)
        half = float(np.clip(0.22 * self.radius, 1.0 / region.pixel_mm, 2.5 / region.pixel_mm))
        limits = [-0.55 * self.radius - 0.5, -half, half, half + 4 / region.pixel_mm, REACH_MM / region.pixel_mm]
        # The last label is for what is beyond the bands, or is not tissue.
        self.label = np.searchsorted(np.maximum.accumulate(np.sort(limits)), distance).ravel()
        self.label[~(region.valid & (self.inside | (region.values > -0.08))).ravel()] = len(BANDS)
        self._members = (self.label == np.arange(len(BANDS))[:, None]).astype(np.float32)
        self._members /= np.maximum(self._members.sum(axis=1, keepdims=True), 1)

        y, x = np.indices(distance.shape, np.float32)
        x, y = x - np.float32(outline.centroid[0]), y - np.float32(outline.centroid[1])
        length = cv2.magnitude(x, y) + _TINY
        self.cos, self.sin = x / length, y / length
        steps = np.roll(self.ring, -1, axis=0) - np.roll(self.ring, 1, axis=0)
        self.normals = steps[:, ::-1] * (1, -1) * np.sign(outline.signed_area) / (np.hypot(*steps.T)[:, None] + _TINY)
        self.half = half
        self.cos2, self.sin2 = self.cos**2 - self.sin**2, 2 * self.cos * self.sin
        sector = (cv2.phase(x, y).ravel() * (_WEDGES / (2 * np.pi))).astype(int) % _WEDGES
        self._cell = self.label * _WEDGES + sector
        self._cell_sizes = np.bincount(self._cell, minlength=(len(BANDS) + 1) * _WEDGES)

    def mean(self, values: Array) -> Array:
        return self._members @ values.ravel()

    def by_wedge(self, values: Array) -> list[Array]:
        """For each band, the sorted means of those of its wedges that hold tissue."""
        means = np.bincount(self._cell, values.ravel(), len(self._cell_sizes)) / np.maximum(self._cell_sizes, 1)
        held = (self._cell_sizes > 5).reshape(-1, _WEDGES)
        return [
            np.sort(band[kept]) if kept.any() else np.zeros(1) for band, kept in zip(means.reshape(-1, _WEDGES), held)
        ]


def margin_features(tissue: Tissue, contour: Contour) -> dict[str, float]:
    longest_mm = float((contour.box.size * tissue.spacing.xy).max())
    region = tissue.region(contour.box, max(PIXEL_MM, longest_mm / _LONGEST_MASS), REACH_MM)
    bands = _Bands(region, contour)
    found = dict(_brightness(region, bands)) | dict(_context(tissue, contour))
    for scale, sigma_mm in SCALES_MM.items():
        values = cv2.GaussianBlur(region.values, (0, 0), sigma_mm / PIXEL_MM)
        found |= {
            f"{name}_{scale}": value
            for name, value in (
                *_bands(values, bands),
                *_edge(region, values, bands),
                *_grain(values, sigma_mm / PIXEL_MM, bands),
            )
        }
    found["fd_grey"] = grey_dimension(cv2.GaussianBlur(region.values, (0, 0), 0.7), bands.inside)
    return {name: float(value) for name, value in found.items()}


def _brightness(region: Region, bands: _Bands) -> Iterator[tuple[str, float]]:
    level = bands.mean(region.values)
    spread = np.sqrt(np.maximum(bands.mean(region.values**2) - level**2, 0)) + 0.002
    span = np.ptp(level) + 0.01
    yield "core_level", level[0]
    yield "contrast", (level[0] + level[1]) / 2 - level[3]
    yield "contrast_to_clutter", np.arcsinh(((level[0] + level[1]) / 2 - level[3]) / spread[3])
    yield "far_level", level[4]
    for inner in range(len(BANDS) - 1):
        yield f"fall_{BANDS[inner]}", (level[inner] - level[inner + 1]) / span
    for band, value in zip(BANDS, spread):
        yield f"spread_{band}", np.log(value / span)
    yield "elongation", np.log(np.divide(*np.linalg.eigvalsh(np.cov(bands.ring.T))[::-1] + _TINY)) / 2


def _bands(values: Array, bands: _Bands) -> Iterator[tuple[str, float]]:
    """Where gradients and bright lines point, and how strong they are."""
    dx, dy = (cv2.Sobel(values, cv2.CV_32F, *order, ksize=1) for order in ((1, 0), (0, 1)))
    dxx, dyy, dxy = (
        cv2.Sobel(d, cv2.CV_32F, *order, ksize=1) for d, order in ((dx, (1, 0)), (dy, (0, 1)), (dx, (0, 1)))
    )
    slope, outward = cv2.magnitude(dx, dy) + _TINY, dx * bands.cos + dy * bands.sin
    # The Hessian's doubled-angle form: its length is how line-like a place is, and it points along a bright line.
    along, skewed = dxx - dyy, 2 * dxy
    lineness = cv2.magnitude(along, skewed) + _TINY
    ridge = np.maximum(lineness - dxx - dyy, 0) * ((dxx + dyy) < 0) / lineness
    radial = along * bands.cos2 + skewed * bands.sin2
    slopes, lines = bands.mean(slope) + _TINY, bands.mean(lineness) + _TINY
    measures = {
        "radial_gradient": -bands.mean(outward) / slopes,
        "circling": 2 * bands.mean((outward / slope) ** 2) - 1,
        "line_alignment": bands.mean(radial * ridge) / (bands.mean(lineness * ridge) + _TINY),
        "slope": np.log(slopes / slopes[-1]),
        "texture": np.log(lines / slopes),
    }
    for name, by_band in measures.items():
        yield from (
            (f"{name}_{band}", value) for band, value in zip(BANDS, by_band) if (name, band) != ("slope", "far")
        )
    # Tissue that all runs one way crosses a mass; spicules leave it in every direction.
    yield "parallel_lines", np.hypot(bands.mean(along)[3:].sum(), bands.mean(skewed)[3:].sum()) / lines[3:].sum()


def grain_of(values: Array, sigma: float) -> tuple[Array, Array, Array]:
    """One octave of detail, and which way it runs, however faint it is.

    The direction is the structure tensor's, as the cosine and sine of twice the gradients' angle, times coherence.
    """
    detail = values - cv2.GaussianBlur(values, (0, 0), 2 * sigma)
    dx, dy = (cv2.Sobel(detail, cv2.CV_32F, *order, ksize=1) for order in ((1, 0), (0, 1)))
    xx, yy, xy = (cv2.GaussianBlur(product, (0, 0), 1.5 * sigma) for product in (dx * dx, dy * dy, dx * dy))
    return detail, (xx - yy) / (xx + yy + 1e-9), 2 * xy / (xx + yy + 1e-9)


def _grain(values: Array, sigma: float, bands: _Bands) -> Iterator[tuple[str, float]]:
    detail, along, skewed = grain_of(values, sigma)
    for band, wedges in list(zip(BANDS, bands.by_wedge(-(along * bands.cos2 + skewed * bands.sin2))))[2:]:
        third = len(wedges) // 3 + 1
        yield f"radiating_{band}", wedges.mean()
        yield f"radiating_least_{band}", wedges[:third].mean()
        yield f"radiating_most_{band}", wedges[-third:].mean()
    squares = detail * detail
    skews = bands.mean(squares * detail) / (bands.mean(squares) + 1e-9) ** 1.5
    for band, coherence, skew in zip(BANDS, bands.mean(cv2.magnitude(along, skewed)), skews):
        yield f"coherence_{band}", coherence
        yield f"detail_skew_{band}", np.arcsinh(skew)


def _edge(region: Region, values: Array, bands: _Bands) -> Iterator[tuple[str, float]]:
    """The steepest fall on each short profile across the margin."""
    offsets = np.linspace(-2, 2, 21) * bands.half
    profiles = region.at(bands.ring[:, None] + bands.normals[:, None] * offsets[:, None], values)
    falls = -np.diff(profiles, axis=1)
    steepest, place = np.maximum(falls.max(axis=1), 0), falls.argmax(axis=1)
    sharpness = steepest / (np.abs(falls).sum(axis=1) + _TINY) / (offsets[1] - offsets[0]) / region.pixel_mm
    weak, usual, strong = np.percentile(steepest, [20, 50, 80]) + _TINY
    yield "sharpness", np.log(np.average(sharpness, weights=steepest + _TINY) + 0.01)
    yield "edge_evenness", weak / strong
    yield "edge_strength", np.log(usual / (np.abs(np.diff(profiles, axis=0)).mean() + _TINY))
    yield "edge_wander", np.average(np.minimum(np.abs(place - np.roll(place, 2)), 5), weights=steepest + _TINY)


def _context(tissue: Tissue, contour: Contour) -> Iterator[tuple[str, float]]:
    """How the breast is made up, and how deep the mass lies in it."""
    breast = tissue.breast
    low, high = breast.range
    quarter, middle, upper = (np.array(breast.percentiles([25, 50, 75])) - low) / (high - low)
    yield "breast_density", middle
    yield "breast_spread", upper - quarter
    depth = cv2.distanceTransform(breast.mask.view(np.uint8), cv2.DIST_L2, 3)
    spot = np.clip((contour.centroid * tissue.spacing.xy / OVERVIEW_MM)[::-1].astype(int), 0, np.array(depth.shape) - 1)
    yield "depth", np.sqrt(min(depth[tuple(spot)], 100) / max(min(depth.max(), 100), 1))
