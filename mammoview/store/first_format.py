"""Annotations of format 1, which held a whole lesion as one document, as edits."""

import re
from collections.abc import Sequence
from typing import Any

from mammoview.model.contour import Contour
from mammoview.model.edits import Edit, Place
from mammoview.model.findings import Outline
from mammoview.model.ids import id_from
from mammoview.model.labels import Labels
from mammoview.store.record_fields import finding_id, new_outline_values, outside_edits

_OWN_ID = re.compile(r"[0-9a-f]{12}")
_MOST_ROWS = 10**7
"""A lesion from a table had its place among the image's rows where others had the time of their making."""


def lesion_edits(documents: Sequence[dict[str, Any]], corrector: str = "") -> list[Edit]:
    """Format 1 did not say who corrected a table's row: that is `corrector`, or else its author."""
    readers = [(_is_row(document) and corrector) or document["author"] for document in documents]
    # Two readers' corrections of one row had the same id.
    ids = {
        document["id"]: id_from(document["id"], reader) if _is_row(document) else document["id"]
        for document, reader in zip(documents, readers)
    }
    return [edit for document, reader in zip(documents, readers) for edit in _edits(document, reader, ids)]


def mark_edits(key: str, added: Sequence[Any], removed: Sequence[Any], author: str) -> list[Edit]:
    _, image, frame = key.split("/")
    values = {}
    for points, is_present in ((added, True), (removed, False)):
        for point in points:
            record = f"mark/{id_from(key, point, is_present)}"
            values[Place(record, "mark", image)] = {"frame": int(frame), "at": point, "present": is_present}
    return outside_edits(values, author, 0.0)


def _is_row(document: dict[str, Any]) -> bool:
    return document["created"] < _MOST_ROWS


def _edits(document: dict[str, Any], reader: str, ids: dict[str, str]) -> list[Edit]:
    key = ids[document["id"]]
    mass = document["mass"]
    # A table's name for a mass, such as 1, is also that of other patients' masses. It cannot name a finding.
    finding = finding_id(id_from(mass, reader) if _OWN_ID.fullmatch(mass) else key)
    outline = Outline(
        key,
        finding,
        document["image"],
        Contour(document["contour"]),
        frame=document["frame"],
        labels=Labels(**document["labels"]),
        reader=reader,
        author=document["author"],
        origin=document["origin"],
        mass=mass,
        prior=ids.get(document["prior"], document["prior"]),
        approved=document["approved"],
    )
    values = new_outline_values(outline, document["created"], labels_by_view=True)
    if _is_row(document):
        values[Place(key, "made", outline.image)]["row"] = {"key": document["id"]}
        # Nothing tells which fields were changed, so all of them count as corrections, the empty ones too.
        values |= {Place(key, name, outline.image): word for name, word in document["labels"].items()}
        values[Place(finding, "mass", outline.image)] = mass
    return outside_edits(values, reader, document["modified"])
