"""Rangayyan and Nguyen's study: shape factors and fractal dimensions under a Gaussian Bayes classifier."""

import itertools
import statistics
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from mammoview.exchange.report import Chart, Section, Sheet
from mammoview.features.catalogue import BY_KEY, columns_of, keys_of
from mammoview.model.arrays import Array, Mask
from mammoview.retrieval.metrics import SHAPE_KEYS
from mammoview.retrieval.references import References
from mammoview.stats.bayes import held_out_odds, nested_odds
from mammoview.stats.intervals import Estimate, auc_interval
from mammoview.stats.roc import auc
from mammoview.store.library import Library
from mammoview.studies.evaluation.accuracy import roc_chart
from mammoview.studies.evaluation.gallery import contour_gallery

FACTORS = {
    "FD": "fd_ruler_1d",
    "Fcc": "fractional_concavity",
    "SI": "spiculation_index",
    "C": "compactness",
    "FF": "fourier_factor",
}
FEWEST_OF_A_CLASS = 8
_PAPERS_BEST = ("FD", "Fcc")
_CHOICES = (*SHAPE_KEYS, "fd_ruler_angle")
_MOST_COLLECTIONS = 4
_ALL = "All"
_PATIENT_LEFT_OUT = "All, patient left out"
_TEXT = (
    "Benign against malignant from the contour alone. The paper leaves one contour out, which lets the other view "
    "of a mass help; the last column leaves the whole patient out. Leaving a case out moves its class away from "
    "it, so a feature that says nothing can score well under 0.5. FD is the ruler dimension of the signature, Fcc "
    "the fractional concavity, SI the spiculation index, C compactness and FF the Fourier factor."
)
Areas = dict[str, float | Estimate]
"""One row of a table: the AUCs by their columns' headings."""


def fractal_study(store: Library, masses: References) -> tuple[list[Section], dict[str, Any]]:
    """`masses` are the proven benign and malignant ones."""
    subsets = _subsets(masses)
    headings = (*subsets, _PATIENT_LEFT_OUT)

    dimensions = {
        key: _areas(masses, subsets, [key], with_interval=True)
        for key in keys_of("fractal")
        if np.isfinite(masses.feature(key)).all()
    }
    dimension_rows = [[BY_KEY[key].label, *areas.values()] for key, areas in dimensions.items()]

    combinations = {}
    for size in range(1, len(FACTORS) + 1):
        for names in itertools.combinations(FACTORS, size):
            keys = [FACTORS[name] for name in names]
            combinations[", ".join(names)] = _areas(masses, subsets, keys, with_interval=names == _PAPERS_BEST)
    best_first = sorted(combinations, key=lambda name: combinations[name][_ALL], reverse=True)
    combination_rows = [[name, *combinations[name].values()] for name in best_first]

    nested_area, nested_sheet = _chosen_inside_folds(masses)
    odds = {name: _odds(masses, [key]) for name, key in FACTORS.items()}
    odds[", ".join(_PAPERS_BEST)] = _odds(masses, [FACTORS[name] for name in _PAPERS_BEST])
    sheets = [
        Sheet("fractal_table_1", "Table 1. AUC of each fractal dimension", ("Method", *headings), dimension_rows),
        Sheet("fractal_table_2", "Table 2. AUC of combinations", ("Features", *headings), combination_rows),
        nested_sheet,
    ]
    if by_type := _by_type(masses, odds):
        sheets.append(by_type)

    tables = Section("Fractal paper", _TEXT, sheets, _roc_charts(masses, subsets, odds))
    gallery = Section(
        "Contours by dimension",
        "Each is scaled to the same size. B is benign and M malignant.",
        charts=[contour_gallery(store, masses, masses.feature(FACTORS["FD"]))],
    )
    summary = {"dimensions": dimensions, "combinations": combinations, "chosen_inside_folds": nested_area}
    return [tables, gallery], summary


def _subsets(masses: References) -> dict[str, References]:
    """By heading: each collection that is large enough, if there are several to compare, and then all the masses."""
    subsets = {}
    for name in sorted(set(masses.collection) - {""})[:_MOST_COLLECTIONS]:
        subset = masses.take(masses.collection == name)
        if has_enough_of_each_class(subset):
            subsets[f"Set {name}"] = subset
    if len(subsets) < 2:
        subsets.clear()
    subsets[_ALL] = masses
    return subsets


def has_enough_of_each_class(masses: References) -> bool:
    return min(masses.malignant.sum(), (~masses.malignant).sum()) >= FEWEST_OF_A_CLASS


def _odds(masses: References, keys: Sequence[str], *, patient_left_out: bool = False) -> Array:
    """Each mass's log odds of malignancy from those features. As in the paper, by default only it is left out."""
    groups = masses.owner if patient_left_out else np.arange(len(masses))
    features = masses.features[:, columns_of(list(keys))].astype(float)
    return held_out_odds(features, masses.malignant, groups)


def _areas(masses: References, subsets: Mapping[str, References], keys: Sequence[str], *, with_interval: bool) -> Areas:
    areas: Areas = {heading: auc(subset.malignant, _odds(subset, keys)) for heading, subset in subsets.items()}
    odds = _odds(masses, keys, patient_left_out=True)
    if with_interval:
        areas[_PATIENT_LEFT_OUT] = auc_interval(masses.malignant, odds, masses.owner)
    else:
        areas[_PATIENT_LEFT_OUT] = auc(masses.malignant, odds)
    return areas


def _chosen_inside_folds(masses: References) -> tuple[Estimate, Sheet]:
    features = masses.features[:, columns_of(_CHOICES)].astype(float)
    odds, best_sets = nested_odds(features, masses.malignant, masses.owner, masses.fold)
    area = auc_interval(masses.malignant, odds, masses.owner)
    labels = [BY_KEY[_CHOICES[column]].label.lower() for column in statistics.mode(best_sets)]
    columns = ("AUC, patient left out", "Chosen most often")
    return area, Sheet("fractal_nested", "Features chosen inside the folds", columns, [(area, ", ".join(labels))])


def _by_type(masses: References, odds: Mapping[str, Array]) -> Sheet | None:
    """Typical masses (CB, SM) and atypical ones (SB, CM), at the threshold that the priors give."""
    margin = masses.first_words("margin")
    circumscribed = margin == "circumscribed"
    spiculated = margin == "spiculated"
    if not (circumscribed | spiculated).any():
        return None
    types: dict[str, Mask] = {
        "CB": circumscribed & ~masses.malignant,
        "CM": circumscribed & masses.malignant,
        "SB": spiculated & ~masses.malignant,
        "SM": spiculated & masses.malignant,
    }
    rows = []
    for name, log_odds in odds.items():
        right = (log_odds > 0) == masses.malignant
        cells = [f"{right[members].sum()} of {members.sum()}" for members in types.values()]
        rows.append([name, *cells])
    title = "Right, by circumscribed (C) or spiculated (S) and benign (B) or malignant (M)"
    return Sheet("fractal_types", title, ("Features", *types), rows)


def _roc_charts(masses: References, subsets: Mapping[str, References], odds: Mapping[str, Array]) -> list[Chart]:
    by_subset = {heading: (subset.malignant, _odds(subset, [FACTORS["FD"]])) for heading, subset in subsets.items()}
    by_factor = {name: (masses.malignant, odds[name]) for name in ("FD", "Fcc", "FD, Fcc")}
    return [
        roc_chart("fractal_roc_sets", "Ruler dimension of the signature", by_subset),
        roc_chart("fractal_roc", "Dimension, concavity and both", by_factor),
    ]
