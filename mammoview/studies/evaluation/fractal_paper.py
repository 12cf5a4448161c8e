"""Rangayyan and Nguyen's study: shape factors and fractal dimensions under a Gaussian Bayes classifier."""

import itertools
from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np

from mammoview.exchange.report import Chart, Section, Series, Sheet
from mammoview.features.catalogue import BY_KEY, columns_of, keys_of
from mammoview.model.arrays import Array, Mask
from mammoview.retrieval.metrics import SHAPE_KEYS
from mammoview.retrieval.references import References
from mammoview.stats.bayes import held_out_odds, nested_odds
from mammoview.stats.intervals import auc_interval
from mammoview.stats.roc import auc
from mammoview.store.library import Library
from mammoview.studies.evaluation.accuracy import roc_chart

FACTORS = {
    "FD": "fd_ruler_1d",
    "Fcc": "fractional_concavity",
    "SI": "spiculation_index",
    "C": "compactness",
    "FF": "fourier_factor",
}
FEWEST_OF_A_CLASS = 8
_CHOICES = (*SHAPE_KEYS, "fd_ruler_angle")
_MOST_SETS, _GALLERY_COLUMNS, _GALLERY_SIZE = 4, 14, 112


def fractal_study(store: Library, masses: References) -> tuple[list[Section], dict[str, Any]]:
    """`masses` are the proven benign and malignant ones."""
    truth, everyone = masses.malignant, np.ones(len(masses), bool)
    parts = {f"Set {name}": masses.collection == name for name in sorted(set(masses.collection) - {""})[:_MOST_SETS]}
    parts = {
        name: part for name, part in parts.items() if min(truth[part].sum(), (~truth[part]).sum()) >= FEWEST_OF_A_CLASS
    }
    parts = (parts if len(parts) > 1 else {}) | {"All": everyone}

    def odds(keys: Sequence[str], part: Mask = everyone, *, by_patient: bool = False) -> Array:
        groups = masses.owner if by_patient else np.arange(len(masses))
        return held_out_odds(masses.features[part][:, columns_of(list(keys))].astype(float), truth[part], groups[part])

    def row(name: str, keys: Sequence[str], *, interval: bool) -> list[Any]:
        apart = odds(keys, by_patient=True)
        strict = auc_interval(truth, apart, masses.owner) if interval else auc(truth, apart)
        return [name, *(auc(truth[part], odds(keys, part)) for part in parts.values()), strict]

    heads = (*parts, "All, patient left out")
    dimensions = [key for key in keys_of("fractal") if np.isfinite(masses.feature(key)).all()]
    first = [row(BY_KEY[key].label, [key], interval=True) for key in dimensions]
    combinations = [names for size in range(1, len(FACTORS) + 1) for names in itertools.combinations(FACTORS, size)]
    second = [
        row(", ".join(names), [FACTORS[name] for name in names], interval=names == ("FD", "Fcc"))
        for names in combinations
    ]
    chosen, sets = nested_odds(masses.features[:, columns_of(_CHOICES)].astype(float), truth, masses.owner, masses.fold)
    nested = auc_interval(truth, chosen, masses.owner)
    usual = ", ".join(BY_KEY[_CHOICES[index]].label.lower() for index in Counter(sets).most_common(1)[0][0])
    scores = {name: odds([key]) for name, key in FACTORS.items()} | {"FD, Fcc": odds([FACTORS["FD"], FACTORS["Fcc"]])}
    sheets = [
        Sheet("fractal_table_1", "Table 1. AUC of each fractal dimension", ("Method", *heads), first),
        Sheet(
            "fractal_table_2",
            "Table 2. AUC of combinations",
            ("Features", *heads),
            sorted(second, key=lambda cells: -cells[-2]),
        ),
        Sheet(
            "fractal_nested",
            "Features chosen inside the folds",
            ("AUC, patient left out", "Chosen most often"),
            [(nested, usual)],
        ),
        *_by_type(masses, scores),
    ]
    by_part = {name: (truth[part], odds([FACTORS["FD"]], part)) for name, part in parts.items()}
    charts = [
        roc_chart("fractal_roc_sets", "Ruler dimension of the signature", by_part),
        roc_chart(
            "fractal_roc",
            "Dimension, concavity and both",
            {name: (truth, scores[name]) for name in ("FD", "Fcc", "FD, Fcc")},
        ),
    ]
    text = (
        "Benign against malignant from the contour alone. The paper leaves one contour out, which lets the other view "
        "of a mass help; the last column leaves the whole patient out. Leaving a case out moves its class away from "
        "it, so a feature that says nothing can score well under 0.5. FD is the ruler dimension of the signature, Fcc "
        "the fractional concavity, SI the spiculation index, C compactness and FF the Fourier factor."
    )
    summary = {
        "dimensions": {key: dict(zip(heads, cells[1:])) for key, cells in zip(dimensions, first)},
        "combinations": {cells[0]: dict(zip(heads, cells[1:])) for cells in second},
        "chosen_inside_folds": nested,
    }
    gallery = Section(
        "Contours by dimension",
        "Each is scaled to the same size. B is benign and M malignant.",
        [],
        [_gallery(store, masses)],
    )
    return [Section("Fractal paper", text, sheets, charts), gallery], summary


def _by_type(masses: References, scores: dict[str, Array]) -> list[Sheet]:
    """Typical masses (CB, SM) and atypical ones (SB, CM), at the threshold that the priors give."""
    margin, truth = masses.first_words("margin"), masses.malignant
    types = {
        f"{word[0].upper()}{letter}": (margin == word) & side
        for word in ("circumscribed", "spiculated")
        for letter, side in (("B", ~truth), ("M", truth))
    }
    if not any(members.any() for members in types.values()):
        return []
    rows = [
        [name, *(f"{((odds > 0) == truth)[members].sum()} of {members.sum()}" for members in types.values())]
        for name, odds in scores.items()
    ]
    return [
        Sheet(
            "fractal_types",
            "Right, by circumscribed (C) or spiculated (S) and benign (B) or malignant (M)",
            ("Features", *types),
            rows,
        )
    ]


def _gallery(store: Library, masses: References) -> Chart:
    dimension = masses.feature(FACTORS["FD"])
    ranked = np.argsort(dimension, kind="stable")
    ranked = ranked[np.unique(np.linspace(0, len(ranked) - 1, _GALLERY_SIZE).round().astype(int))]
    entries = store.entries(masses.id[ranked])
    centres = np.column_stack(
        [np.arange(len(ranked)) % _GALLERY_COLUMNS, -(np.arange(len(ranked)) // _GALLERY_COLUMNS) * 1.15]
    )
    lines: list[list[Array]] = [[np.zeros((0, 2))], [np.zeros((0, 2))]]
    for row, centre in zip(ranked, centres):
        contour = entries[masses.id[row]].contour.scaled(entries[masses.id[row]].spacing.xy * (1, -1))
        points = centre + (contour.resampled(200) - contour.box.centre) / contour.box.size.max() * 0.8
        lines[int(masses.malignant[row])].append(np.vstack([points, points[:1], [[np.nan, np.nan]]]))
    series = [Series("", *np.vstack(parts).T) for parts in lines]
    series.append(Series("", centres[:, 0], centres[:, 1], "points", masses.id[ranked].tolist(), colour=5))
    captions = [
        (x, y - 0.53, f"{'BM'[int(masses.malignant[row])]} {dimension[row]:.2f}")
        for row, (x, y) in zip(ranked, centres.tolist())
    ]
    return Chart(
        "fractal_gallery", "Contours ranked by the ruler dimension of their signature", "", "", series, captions
    )
