"""What a search has learned from its library, as plain arrays that can be kept."""

from collections.abc import Iterator, Mapping
from dataclasses import fields

import numpy as np

from mammoview.model.arrays import Array
from mammoview.retrieval.learning import Evidence
from mammoview.retrieval.metrics import Scaling
from mammoview.retrieval.pool import Folds, ReferencePool
from mammoview.retrieval.references import FOLDS
from mammoview.retrieval.reliability import HeldOutAnswers
from mammoview.retrieval.search import Search
from mammoview.retrieval.votes import K

VERSION = 1
"""Raise it whenever a held-out answer or the evidence would come out otherwise: kept fits are then made again."""


def all_fits(search: Search) -> dict[str, Array]:
    """Whatever a query with the usual options may need. What has not been fitted yet is fitted now."""
    arrays: dict[str, Array] = {}
    for prefix, pool in _pools(search):
        for by_mass in (False, True):
            held_out = pool.calibration(K, by_mass=by_mass).held_out
            arrays |= {f"{prefix} {by_mass} {name}": column for name, column in vars(held_out).items()}
        for name, folds in _fold_sets():
            if evidence := pool.evidence(folds):
                scaling = evidence.scaling
                arrays[f"{prefix} {name} by feature"] = np.stack([scaling.mean, scaling.sd, evidence.weights])
                arrays[f"{prefix} {name} columns"] = np.array(scaling.columns)
                arrays[f"{prefix} {name} constants"] = np.array([scaling.limit, evidence.base])
    return arrays


def restore_fits(search: Search, arrays: Mapping[str, Array]) -> None:
    """They must have come from the very same references."""
    for prefix, pool in _pools(search):
        for by_mass in (False, True):
            columns = {column.name: arrays[f"{prefix} {by_mass} {column.name}"] for column in fields(HeldOutAnswers)}
            pool.held_out[K, by_mass] = HeldOutAnswers(**columns)
        for name, folds in _fold_sets():
            if f"{prefix} {name} columns" in arrays:
                mean, sd, weights = arrays[f"{prefix} {name} by feature"]
                limit, base = arrays[f"{prefix} {name} constants"].tolist()
                scaling = Scaling(arrays[f"{prefix} {name} columns"].tolist(), mean, sd, limit)
                pool.fitted_evidence[folds] = Evidence(scaling, weights, base)


def _pools(search: Search) -> Iterator[tuple[str, ReferencePool]]:
    yield "sized", search.pool(sized=True)
    yield "unsized", search.pool(sized=False)


def _fold_sets() -> Iterator[tuple[str, Folds]]:
    """What is left out for a new patient, and for each one whom the library holds."""
    yield "all", frozenset()
    for fold in range(FOLDS):
        yield f"without {fold}", frozenset([fold])
