"""Choosing and ordering a library's lesions for browsing."""

from dataclasses import dataclass, field

import numpy as np

from mammoview.library import checks
from mammoview.library.snapshot import LibrarySnapshot
from mammoview.model.arrays import Array
from mammoview.model.labels import DIAGNOSES
from mammoview.retrieval.references import References

LISTS = {
    "all": "All lesions",
    **{word: word.title() for word in DIAGNOSES},
    "unlabelled": "Unlabelled",
    "unchecked": "Not checked",
    "checked": "Checked",
    "excluded": "Excluded",
    "duplicates": "Duplicates",
    "atypical": "Atypical",
}
ORDERS = {
    "": "As added",
    "id": "By id",
    "margin": "By margin",
    "diameter_mm": "By size",
    "fd_ruler_1d": "By fractal dimension",
    "spiculation_index": "By spiculation",
    "sharpness_fine": "By sharpness",
}
_SEARCHED_COLUMNS = ("id", "patient", "diagnosis", "shape", "margin", "modality", "view", "origin", "dataset")


@dataclass(frozen=True, eq=False)
class Listing:
    snapshot: LibrarySnapshot
    rows: Array
    remarks: dict[str, str] = field(default_factory=dict)
    """By id, why it is listed."""

    @property
    def ids(self) -> Array:
        return self.snapshot.references.id[self.rows]


def listing(snapshot: LibrarySnapshot, which: str, text: str, order: str) -> Listing:
    """`which` is one of LISTS and `order` one of ORDERS. Every word of `text` must be found."""
    references = snapshot.references
    remarks = {}
    if which in ("duplicates", "atypical"):
        search = snapshot.search
        remarks = checks.atypical(search) if which == "atypical" else checks.duplicates(snapshot.library, search)
        row_of = {key: row for row, key in enumerate(references.id)}
        rows = np.array([row_of[key] for key in remarks], int)
    elif which == "all":
        rows = np.arange(len(references))
    elif which == "checked":
        rows = np.flatnonzero(snapshot.checked)
    elif which == "unchecked":
        rows = np.flatnonzero(~snapshot.checked)
    elif which == "excluded":
        rows = np.flatnonzero(references.excluded)
    else:
        rows = np.flatnonzero(references.diagnosis == ("" if which == "unlabelled" else which))

    if words := text.lower().split():
        rows = _holding(references, rows, words)
    if order:
        values = getattr(references, order) if order in ("id", "margin") else references.feature(order)
        rows = rows[np.argsort(values[rows], kind="stable")]
    return Listing(snapshot, rows, remarks)


def _holding(references: References, rows: Array, words: list[str]) -> Array:
    holds = []
    for cells in zip(*(getattr(references, name)[rows] for name in _SEARCHED_COLUMNS)):
        text = " ".join(cells).lower().replace("ill_defined", "ill_defined indistinct")
        holds.append(all(word in text for word in words))
    return rows[np.array(holds, bool)]
