"""The records of an annotation store and the values of their fields. docs/formats.md lists them."""

import hashlib
from dataclasses import asdict, astuple, fields
from typing import Any

import numpy as np

from mammoview.model.contour import Box, Contour, Prompt
from mammoview.model.edits import Edit, Place
from mammoview.model.findings import Outline, TableRow
from mammoview.model.ids import id_from
from mammoview.model.labels import KINDS, MASS, OF_THE_FINDING, ORIGINS, Labels, check_word
from mammoview.model.marks import Landmark
from mammoview.store.assessments import check_assessment, is_assessment

Values = dict[Place, Any]
LABELS = tuple(label.name for label in fields(Labels))
CONSENSUS_PREFIX = "consensus-"
"""How the id of a consensus starts. Exports and libraries name it by that id."""
_ALWAYS_WRITTEN = ("diagnosis", "proof", "shape", "margin", "birads", "notes")


def finding_id(seed: str) -> str:
    return f"finding/{seed}"


def contour_value(contour: Contour, origin: str, author: str) -> dict[str, Any]:
    return {"points": contour.points.tolist(), "origin": origin, "author": author}


def fingerprint(contour: Contour) -> str:
    """An approval names the contour that it was given to, so it lapses when that is changed."""
    return hashlib.sha256(contour.points.astype("<f8").tobytes()).hexdigest()[:16]


def name_hint(row_name: str) -> str:
    """Enough to tell which rows of a table may have a correction, and too little to give a row's id away."""
    return id_from(row_name)[:4]


def cell_hash(row: TableRow, field: str) -> str:
    """Changes if the row is another table's, or if what it says of that field is changed."""
    cells = {"contour": fingerprint(row.contour), "mass": row.mass, "approved": row.approved, **asdict(row.labels)}
    cells["kind"] = row.kind
    return id_from(row.table, cells.get(field))


def prompt_from(numbers: list[float] | None) -> Prompt | None:
    if not numbers:
        return None
    return Box(*numbers) if len(numbers) == 4 else (numbers[0], numbers[1])


def made_value(outline: Outline, time: float) -> dict[str, Any]:
    """What never changes about an outline."""
    made: dict[str, Any] = {"frame": outline.frame, "reader": outline.reader, "finding": outline.finding, "time": time}
    if outline.prompt:
        made["prompt"] = list(astuple(outline.prompt) if isinstance(outline.prompt, Box) else outline.prompt)
    if outline.copy_of:
        made["copy_of"] = outline.copy_of
    if outline.row:
        made["row"] = _row_value(outline.row)
    return made


def new_outline_values(outline: Outline, time: float, *, labels_by_view: bool = False) -> Values:
    """All that makes a new outline. Its finding takes the shared labels, unless they stay `labels_by_view`."""

    def own(name: str) -> Place:
        return Place(outline.id, name, outline.image)

    def shared(name: str) -> Place:
        return Place(outline.finding, name, outline.image)

    values: Values = {
        own("made"): made_value(outline, time),
        own("contour"): contour_value(outline.contour, outline.origin, outline.author),
        own("prior"): outline.prior,
        own("approved"): outline.approved and fingerprint(outline.contour),
        shared("number"): outline.number,
        shared("mass"): outline.mass,
        shared("kind"): "" if outline.is_mass else outline.kind,
    }
    for name, word in asdict(outline.labels).items():
        is_shared = name in OF_THE_FINDING and not labels_by_view
        values[shared(name) if is_shared else own(name)] = word
    return {place: value for place, value in values.items() if value}


def outside_edits(values: Values, author: str, time: float) -> list[Edit]:
    """For values from a file that holds no edits. Reading it twice gives the same edits, so nothing is added twice."""
    return [
        Edit(
            place.record, place.field, value, place.image, author, time, id=outside_id(place.record, place.field, value)
        )
        for place, value in values.items()
    ]


def outside_id(record: str, field: str, value: Any) -> str:
    return id_from(record, field, value)


def check_edit(edit: Edit) -> None:
    """Raise if an edit from outside holds what could not be shown. A field that is not known here is kept as it is."""
    _check_types(str, edit.record, edit.field, edit.image, edit.author, edit.id, *edit.replaces)
    _check_numbers(edit.time)
    value = edit.value
    if value is None:
        return
    if is_assessment(edit.record):
        check_assessment(edit.field, value)
    elif edit.field in LABELS:
        _check_labels({edit.field: value})
    elif edit.field == "kind":
        _check_kind(value)
    elif edit.field in ("finding", "prior", "mass"):
        _check_types(str, value)
    elif edit.field == "overrules":
        _check_types(str, *value.values())
    elif edit.field == "borrowed":
        _check_labels({name: own for name, (own, _) in value.items()})
    elif edit.field == "number":
        _check_types(int, value)
    elif edit.field == "contour":
        _check_contour(value)
    elif edit.field == "made":
        _check_made(value)
    elif edit.field == "consensus":
        _check_consensus(value)
    elif edit.field == "image size":
        _check_types(int, *value)
    elif edit.field in ("ruler", "mark"):
        _check_types(int, value["frame"])
        x, y = value["at"]
        to_x, to_y = value["to"] if edit.field == "ruler" else (x, y)
        _check_numbers(x, y, to_x, to_y)
    elif edit.field == "landmark":
        _check_landmark(value)
    elif edit.record.startswith("pair/"):
        _check_numbers(*np.reshape(value, (-1, 2)).ravel().tolist())


def _row_value(row: TableRow) -> dict[str, Any]:
    """The row as it was, by which it is known again, and which stands in for it when its table is not open."""
    # What is empty or usual is left out, so that a reader's two machines write one value whichever release they run.
    labels = {name: word for name, word in asdict(row.labels).items() if word or name in _ALWAYS_WRITTEN}
    value = {
        "key": row.key,
        "hint": name_hint(row.name),
        "table": row.table,
        "contour": contour_value(row.contour, row.origin, row.author),
        "labels": labels | {"notes": ""},
        "mass": row.mass,
    }
    return value if row.kind == MASS else value | {"kind": row.kind}


def _check_made(made: dict[str, Any]) -> None:
    _check_types(int, made["frame"])
    _check_types(str, made["reader"], made["finding"], made.get("copy_of", ""))
    _check_numbers(made["time"], *made.get("prompt", ()))
    prompt_from(made.get("prompt"))
    row = made.get("row")
    if row is not None:
        _check_types(str, row["key"], row.get("table", ""), row.get("mass", ""), *row.get("copies", ()))
        _check_kind(row.get("kind", MASS))
        if "table" in row:
            _check_contour(row["contour"])
            _check_labels(row["labels"])


def _check_consensus(value: dict[str, Any]) -> None:
    Contour(value["points"])
    check_word("origin", value["origin"], ORIGINS)
    _check_types(int, value["frame"])
    _check_types(bool, value["is_finding"])
    _check_types(str, value["origin"], value["how"], *value["seen"])
    _check_kind(value["kind"])
    _check_labels(value["labels"])
    for reader, source, seal in value["members"]:
        _check_types(str, reader, source, seal)


def _check_landmark(value: dict[str, Any]) -> None:
    _check_types(str, value["name"])
    _check_types(list, value["points"])
    for x, y in value["points"]:
        _check_numbers(x, y)
    needed = {Landmark.NIPPLE: 1, Landmark.CHEST_WALL: 2}.get(value["name"])
    if needed and len(value["points"]) not in (0, needed):
        raise ValueError("a landmark has the wrong number of points")


def _check_kind(kind: Any) -> None:
    if kind not in KINDS:
        raise ValueError("a finding is of an unknown kind")


def _check_contour(value: dict[str, Any]) -> None:
    Contour(value["points"])
    check_word("origin", value["origin"], ORIGINS)
    _check_types(str, value["author"])


def _check_labels(words: dict[str, Any]) -> None:
    _check_types(str, *words.values())
    Labels(**words)


def _check_numbers(*values: Any) -> None:
    _check_types((int, float), *values)
    if not all(abs(value) < 1e11 for value in values):
        raise ValueError("a number is out of range")


def _check_types(kind: type | tuple[type, ...], *values: object) -> None:
    if not all(isinstance(value, kind) for value in values):
        raise TypeError("a field is of the wrong type")
