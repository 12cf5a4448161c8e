"""A library as columns, one value a lesion."""

from mammoview.features.catalogue import KEYS
from mammoview.model.arrays import Array
from mammoview.retrieval.references import References

_LABELS = (
    *("side", "view", "diagnosis", "proof", "shape", "margin", "birads", "density"),
    *("modality", "origin", "dataset", "synthetic", "excluded"),
)


def label_columns(references: References) -> dict[str, Array]:
    """Named as a lesion table names them. They are copies, so a script may change them."""
    columns = {"id": references.id, "patient": references.patient, "lesion": references.mass}
    columns |= {name: getattr(references, name) for name in _LABELS}
    columns |= {
        "image_kind": references.kind,
        "set": references.collection,
        "votes": references.voters,
        "fold": references.fold,
    }
    return {name: column.copy() for name, column in columns.items()}


def feature_columns(references: References) -> dict[str, Array]:
    """NaN where a feature cannot be known."""
    return {"id": references.id.copy(), **{key: references.feature(key).astype(float) for key in KEYS}}
