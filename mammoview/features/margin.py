"""Features that read the margin in the image, in bands round the mass.

They are built to ignore what is not the mass. The bands follow a heavily smoothed contour, so it matters little who or
what drew it. Every image is read at 0.3 mm, so finer pixels add nothing. Most values are ratios, so gain drops out.
"""

from collections.abc import Iterator
from itertools import chain, pairwise

import cv2
import numpy as np

from mammoview.features.bands import BANDS, OUTER_BANDS, REACH_MM, Bands
from mammoview.features.fractal import grey_dimension
from mammoview.imaging.breast import OVERVIEW_MM
from mammoview.imaging.tissue import Region, Tissue
from mammoview.model.arrays import Array
from mammoview.model.contour import Contour
from mammoview.model.maths import percentiles_of_sorted

PIXEL_MM = 0.3
SCALES_MM = {"fine": 0.32, "medium": 0.65, "coarse": 1.3}
_LONGEST_MASS = 160
"""In pixels. A larger mass is read more coarsely."""
_TINY = 1e-5


def margin_features(tissue: Tissue, contour: Contour) -> dict[str, float]:
    longest_mm = float((contour.box.size * tissue.spacing.xy).max())
    region = tissue.region(contour.box, max(PIXEL_MM, longest_mm / _LONGEST_MASS), REACH_MM)
    bands = Bands(region, contour)
    found = dict(_brightness(region, bands)) | dict(_context(tissue, contour))
    for scale, sigma_mm in SCALES_MM.items():
        sigma = sigma_mm / PIXEL_MM
        values = cv2.GaussianBlur(region.values, (0, 0), sigma)
        at_scale = chain(
            _gradients_and_lines(values, bands), _edge(region, values, bands), _grain(values, sigma, bands)
        )
        found |= {f"{name}_{scale}": value for name, value in at_scale}
    found["fd_grey"] = grey_dimension(cv2.GaussianBlur(region.values, (0, 0), 0.7), bands.inside)
    return {name: float(value) for name, value in found.items()}


def _brightness(region: Region, bands: Bands) -> Iterator[tuple[str, float]]:
    means = bands.mean(region.values)
    sds = np.sqrt(np.maximum(bands.mean(region.values**2) - means**2, 0)) + 0.002
    level = dict(zip(BANDS, means))
    spread = dict(zip(BANDS, sds))
    whole_fall = np.ptp(means) + 0.01
    contrast = (level["core"] + level["rim"]) / 2 - level["near"]
    yield "core_level", level["core"]
    yield "contrast", contrast
    yield "contrast_to_clutter", np.arcsinh(contrast / spread["near"])
    yield "far_level", level["far"]
    for inner, outer in pairwise(BANDS):
        yield f"fall_{inner}", (level[inner] - level[outer]) / whole_fall
    for band in BANDS:
        yield f"spread_{band}", np.log(spread[band] / whole_fall)
    variance_across, variance_along = np.linalg.eigvalsh(np.cov(bands.ring.T)) + _TINY
    yield "elongation", np.log(variance_along / variance_across) / 2


def _gradient(values: Array) -> tuple[Array, Array]:
    """Central differences along x and y."""
    return cv2.Sobel(values, cv2.CV_32F, 1, 0, ksize=1), cv2.Sobel(values, cv2.CV_32F, 0, 1, ksize=1)


def _gradients_and_lines(values: Array, bands: Bands) -> Iterator[tuple[str, float]]:
    """Where gradients and bright lines point, and how strong they are."""
    dx, dy = _gradient(values)
    dxx, dxy = _gradient(dx)
    dyy = cv2.Sobel(dy, cv2.CV_32F, 0, 1, ksize=1)
    slope = cv2.magnitude(dx, dy) + _TINY
    outward = dx * bands.cos + dy * bands.sin

    # The Hessian's doubled-angle form: its length is how line-like a place is, and it points along a bright line.
    line_cos2 = dxx - dyy
    line_sin2 = 2 * dxy
    lineness = cv2.magnitude(line_cos2, line_sin2) + _TINY
    is_bright = (dxx + dyy) < 0
    ridge = np.maximum(lineness - dxx - dyy, 0) * is_bright / lineness
    radial = line_cos2 * bands.cos2 + line_sin2 * bands.sin2

    slopes = bands.mean(slope) + _TINY
    lines = bands.mean(lineness) + _TINY
    measures = {
        "radial_gradient": -bands.mean(outward) / slopes,
        "circling": 2 * bands.mean((outward / slope) ** 2) - 1,
        "line_alignment": bands.mean(radial * ridge) / (bands.mean(lineness * ridge) + _TINY),
        "slope": np.log(slopes / slopes[-1])[:-1],  # The far band's own would always be 0.
        "texture": np.log(lines / slopes),
    }
    for name, by_band in measures.items():
        for band, value in zip(BANDS, by_band):
            yield f"{name}_{band}", value

    # Tissue that all runs one way crosses a mass; spicules leave it in every direction.
    surround = slice(BANDS.index("near"), None)
    common_direction = np.hypot(bands.mean(line_cos2)[surround].sum(), bands.mean(line_sin2)[surround].sum())
    yield "parallel_lines", common_direction / lines[surround].sum()


def grain_of(values: Array, sigma: float) -> tuple[Array, Array, Array]:
    """One octave of detail, and which way it runs, however faint it is.

    The direction is the structure tensor's, as the cosine and sine of twice the gradients' angle, times coherence.
    """
    detail = values - cv2.GaussianBlur(values, (0, 0), 2 * sigma)
    dx, dy = _gradient(detail)
    xx, yy, xy = (cv2.GaussianBlur(product, (0, 0), 1.5 * sigma) for product in (dx * dx, dy * dy, dx * dy))
    energy = xx + yy + 1e-9
    return detail, (xx - yy) / energy, 2 * xy / energy


def _grain(values: Array, sigma: float, bands: Bands) -> Iterator[tuple[str, float]]:
    detail, grain_cos2, grain_sin2 = grain_of(values, sigma)
    # Gradients run across a line, so those of a radiating line are at right angles to the outward direction.
    radiating = bands.by_wedge(-(grain_cos2 * bands.cos2 + grain_sin2 * bands.sin2))
    for band in OUTER_BANDS:
        wedges = radiating[band]
        third = len(wedges) // 3 + 1
        yield f"radiating_{band}", wedges.mean()
        yield f"radiating_least_{band}", wedges[:third].mean()
        yield f"radiating_most_{band}", wedges[-third:].mean()
    squares = detail * detail
    skews = bands.mean(squares * detail) / (bands.mean(squares) + 1e-9) ** 1.5
    for band, coherence, skew in zip(BANDS, bands.mean(cv2.magnitude(grain_cos2, grain_sin2)), skews):
        yield f"coherence_{band}", coherence
        yield f"detail_skew_{band}", np.arcsinh(skew)


def _edge(region: Region, values: Array, bands: Bands) -> Iterator[tuple[str, float]]:
    """The steepest fall on each short profile across the margin."""
    offsets = np.linspace(-2, 2, 21) * bands.edge_half_width
    profiles = region.at(bands.ring[:, None] + bands.normals[:, None] * offsets[:, None], values)
    falls = -np.diff(profiles, axis=1)
    steepest = np.maximum(falls.max(axis=1), 0)
    place = falls.argmax(axis=1)
    sharpness = steepest / (np.abs(falls).sum(axis=1) + _TINY) / (offsets[1] - offsets[0]) / region.pixel_mm
    weak, usual, strong = percentiles_of_sorted(np.sort(steepest), [20, 50, 80]) + _TINY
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
    x, y = (contour.centroid * tissue.spacing.xy / OVERVIEW_MM).astype(int)
    row, column = np.clip((y, x), 0, np.array(depth.shape) - 1)
    deepest = max(min(depth.max(), 100), 1)
    yield "depth", np.sqrt(min(depth[row, column], 100) / deepest)
