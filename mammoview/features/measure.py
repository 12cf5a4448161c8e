"""All the measures of one lesion."""

from dataclasses import dataclass

import numpy as np

from mammoview.features import fractal, paper, shape
from mammoview.features.calipers import Calipers, calipers, length_of, longest_diameter
from mammoview.features.core import core_of
from mammoview.features.margin import margin_features
from mammoview.features.spicules import spicule_features
from mammoview.imaging.polygons import simple
from mammoview.imaging.tissue import Tissue
from mammoview.model.arrays import Array
from mammoview.model.contour import Contour
from mammoview.model.spacing import Spacing


@dataclass(frozen=True, eq=False)
class Measures:
    values: dict[str, float]
    """By catalogue key. What cannot be known is absent: millimetres without a spacing, grey without an image."""
    calipers: Calipers
    """Across the core, in stored pixels."""
    signature: Array
    fits: dict[str, fractal.Fit]

    def __getitem__(self, key: str) -> float:
        return self.values[key]


def measure(contour: Contour, spacing: Spacing, crop: Tissue | None = None, core: Contour | None = None) -> Measures:
    """`crop` is the lesion's own crop, so that a library can later arrive at the same values.

    `core` saves finding it again, for a caller that has it.
    """
    contour = simple(contour)
    physical = contour.scaled(spacing.xy)
    core = core or core_of(contour, spacing)
    in_mm = calipers(core.scaled(spacing.xy))
    span_mm = length_of(longest_diameter(physical))
    in_pixels = Calipers(in_mm.longest / spacing.xy, in_mm.perpendicular / spacing.xy)
    pixel_mm = float(np.sqrt(spacing.xy.prod()))
    outline = shape.standard_pose(physical, pixel_mm)
    signature = fractal.signature(outline)
    curves = [signature, fractal.closed(outline), fractal.angle_signature(outline)]
    of_signature, of_outline, by_angle = fractal.ruler_fits(curves)
    fits = {
        "fd_ruler_1d": of_signature,
        "fd_ruler_2d": of_outline,
        "fd_box_1d": fractal.box_fit(fractal.signature(outline, fractal.BOX_FLOOR)),
        "fd_box_2d": fractal.box_fit(fractal.closed(outline)),
        "fd_ruler_angle": by_angle,
    }
    diameter_px, perpendicular_px = in_pixels.lengths
    values = {
        "area_px": contour.area,
        "diameter_px": diameter_px,
        "perpendicular_px": perpendicular_px,
        "compactness": shape.compactness(outline),
        "fractional_concavity": shape.fractional_concavity(outline, pixel_mm / span_mm),
        "spiculation_index": shape.spiculation_index(outline),
        "fourier_factor": shape.fourier_factor(outline),
        **{key: fit.dimension for key, fit in fits.items()},
        **paper.radial_features(outline),
    }
    if spacing.known:
        diameter_mm, perpendicular_mm = in_mm.lengths
        values |= {"area_mm2": physical.area, "diameter_mm": diameter_mm, "perpendicular_mm": perpendicular_mm}
    if crop:
        values |= paper.breast_features(crop.breast) | paper.region_features(crop, contour)
        values |= margin_features(crop, core) | spicule_features(crop, core)
    known = {key: float(value) for key, value in values.items() if np.isfinite(value)}
    return Measures(known, in_pixels, signature, fits)
