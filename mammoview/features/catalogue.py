"""Every feature's key, label, unit and meaning. Panels, exports, libraries and the manual all read this."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np

from mammoview.features.bands import BANDS, OUTER_BANDS
from mammoview.features.likeness_planes import VECTOR_SIZE
from mammoview.features.margin import SCALES_MM
from mammoview.features.spicules import SPICULE_THRESHOLDS
from mammoview.model.arrays import Array
from mammoview.model.labels import MARGINS, SHAPES

VERSION = 2
"""Raise it whenever a value, the order or a likeness network changes: libraries then measure their lesions again."""


@dataclass(frozen=True)
class Feature:
    key: str
    label: str
    meaning: str
    group: str
    unit: str = ""

    @property
    def title(self) -> str:
        return f"{self.label}, {self.unit}" if self.unit else self.label


def _group(name: str, *rows: tuple[str, ...]) -> list[Feature]:
    """Each row is a key, a label, a meaning and perhaps a unit."""
    return [Feature(key, label, meaning, name, *unit) for key, label, meaning, *unit in rows]


def _bands_with(measure: str) -> tuple[str, ...]:
    if measure == "slope":  # It is relative to the far band.
        return BANDS[:-1]
    if measure.startswith("radiating"):
        return OUTER_BANDS
    return BANDS


def _margin_rows() -> Iterator[tuple[str, str, str]]:
    yield "core_level", "Core density", "Grey in the core, from the breast's darkest (0) to its densest (1)"
    yield "contrast", "Contrast", "Grey of the mass less that of the near band"
    yield "contrast_to_clutter", "Contrast to clutter", "Contrast over the near band's SD, compressed"
    yield "far_level", "Surrounding density", "Grey in the far band"
    for band in BANDS[:-1]:
        yield f"fall_{band}", f"Fall, {band}", "Share of the whole fall in grey that lies just outside the band"
    for band in BANDS:
        yield f"spread_{band}", f"Spread, {band}", "Log of the band's SD over the whole fall in grey"
    yield "elongation", "Elongation", "Log of the smoothed contour's length over its width"
    yield "breast_density", "Breast density", "Median grey of the breast"
    yield "breast_spread", "Breast spread", "Interquartile range of the breast's grey"
    yield "depth", "Depth", "Distance from the skin, as the root of a share of the greatest"
    yield "spicule_count", "Spicules", "How many clear bright lines radiate from the margin"
    yield "radiating_texture", "Radiating texture", "Log of how much line strength varies from ray to ray"
    for name in SPICULE_THRESHOLDS:
        yield f"spicules_{name}", f"Spicule strength, {name}", "Root of the summed strength of radiating lines"
        yield f"spicule_spread_{name}", f"Spicule spread, {name}", "The same, less what lies along one axis"
    for scale in SCALES_MM:
        for key, label, meaning in (
            ("radial_gradient", "Radial gradient", "Share of the gradient that points at the centre"),
            ("circling", "Circling edges", "From -1 if edges run outwards to 1 if they circle the mass"),
            ("line_alignment", "Line alignment", "From -1 if bright lines circle the mass to 1 if they radiate"),
            ("slope", "Slope", "Log of the mean gradient over that of the far band"),
            ("texture", "Texture", "Log of the strength of lines over that of gradients"),
            ("radiating", "Radiating grain", "From -1 if the fine structure circles the mass to 1 if it radiates"),
            ("radiating_least", "Radiating grain, least", "The same in the third of the way round where it is least"),
            ("radiating_most", "Radiating grain, most", "The same in the third of the way round where it is most"),
            ("coherence", "Coherence", "How far the fine structure locally keeps to one direction"),
            ("detail_skew", "Detail skew", "Above 0 if the fine detail is bright on dark, below if dark on bright"),
        ):
            for band in _bands_with(key):
                yield f"{key}_{band}_{scale}", f"{label}, {band}, {scale}", meaning
        for key, label, meaning in (
            ("parallel_lines", "Parallel lines", "How far the surrounding lines all run one way"),
            ("sharpness", "Margin sharpness", "Log of the steepest fall across the margin over the whole, per mm"),
            ("edge_evenness", "Margin evenness", "The margin's weak falls over its strong ones"),
            ("edge_strength", "Margin strength", "Log of the fall across the margin over the change along it"),
            ("edge_wander", "Margin wander", "How far the steepest fall jumps between neighbouring profiles"),
        ):
            yield f"{key}_{scale}", f"{label}, {scale}", meaning


FEATURES = (
    *_group(
        "size",
        ("area_mm2", "Area", "Area inside the contour", "mm²"),
        ("diameter_mm", "Longest diameter", "Greatest distance across the core, leaving out spicules", "mm"),
        ("perpendicular_mm", "Perpendicular", "The core's longest chord at right angles to that", "mm"),
    ),
    *_group(
        "pixels",
        ("area_px", "Area", "Area in stored pixels", "px²"),
        ("diameter_px", "Longest diameter", "The longest diameter's length in stored pixels", "px"),
        ("perpendicular_px", "Perpendicular", "The perpendicular's length in stored pixels", "px"),
    ),
    *_group(
        "shape",
        ("compactness", "Compactness", "0 for a circle, towards 1 as the outline grows ragged"),
        ("fractional_concavity", "Fractional concavity", "Share of the outline that curves inwards"),
        ("spiculation_index", "Spiculation index", "0 for blunt lobes, towards 2 for needles"),
        ("fourier_factor", "Fourier factor", "Share of the outline's Fourier descriptors at high frequencies"),
    ),
    *_group(
        "fractal",
        ("fd_ruler_1d", "Ruler, signature", "Fractal dimension of the signature by the ruler method"),
        ("fd_ruler_2d", "Ruler, contour", "Fractal dimension of the contour by the ruler method"),
        ("fd_box_1d", "Boxes, signature", "Fractal dimension of the signature by box counting"),
        ("fd_box_2d", "Boxes, contour", "Fractal dimension of the contour by box counting"),
        ("fd_ruler_angle", "Ruler, by angle", "Ruler dimension of the signature taken against angle"),
        ("fd_grey", "Grey surface", "Fractal dimension of the grey levels in the mass, from 2 to 3"),
    ),
    *_group(
        "paper",
        ("breast_mean", "Breast mean", "Mean grey of the whole breast"),
        ("breast_fluctuation", "Breast fluctuation", "Mean local fluctuation of the whole breast"),
        ("breast_fluctuation_sd", "Breast fluctuation SD", "SD of the local fluctuation of the whole breast"),
        ("conspicuity", "Conspicuity", "Contrast of the mass over the fluctuation round it"),
        ("radial_mean", "Radial length mean", "Mean distance from the centroid, over the equal circle's radius"),
        ("radial_sd", "Radial length SD", "SD of that distance"),
        ("radial_skew", "Radial length skew", "Skew of that distance"),
        ("shape_factor", "Shape factor", "Perimeter squared over area"),
        ("inside_sd", "Inside SD", "SD of grey in the mass"),
        ("gradient_sd", "Edge gradient SD", "SD of the gradient along the contour"),
        ("gradient_skew", "Edge gradient skew", "Skew of the gradient along the contour"),
        ("surround_sd", "Surround SD", "SD of grey in the frame round the mass"),
        ("surround_fluctuation", "Surround fluctuation", "Mean local fluctuation in the frame round the mass"),
        ("centre_shift", "Centre shift", "Distance from the centroid to the densest point, over the radius"),
    ),
    *_group("margin", *_margin_rows()),
)
KEYS = tuple(feature.key for feature in FEATURES)
BY_KEY = dict(zip(KEYS, FEATURES))

# What the likeness networks say, in their order. These are no measures: they are searched by, but never shown.
RISK_KEYS = ("network_malignant", "network_category")
MARGIN_CHANCES = tuple(f"network_{margin}" for margin in MARGINS)
SHAPE_CHANCES = tuple(f"network_{shape}" for shape in SHAPES)
VECTOR_KEYS = tuple(f"network_vector_{index}" for index in range(VECTOR_SIZE))
LIKENESS_KEYS = (*RISK_KEYS, *MARGIN_CHANCES, *SHAPE_CHANCES, *VECTOR_KEYS)

ROOM_KEY = "room_mm"
"""How much of the image lies beside the mass. It is small if the image is a close crop."""

STORED_KEYS = (*KEYS, *LIKENESS_KEYS, ROOM_KEY)
"""The columns of a library's features."""
COLUMN = {key: index for index, key in enumerate(STORED_KEYS)}


def stored_features(values: Mapping[str, float]) -> Array:
    """In the order of `STORED_KEYS`, with NaN for what is absent."""
    return np.array([values.get(key, np.nan) for key in STORED_KEYS], np.float32)


def keys_of(*groups: str) -> list[str]:
    return [feature.key for feature in FEATURES if feature.group in groups]


def columns_of(keys: list[str] | tuple[str, ...]) -> list[int]:
    return [COLUMN[key] for key in keys]
