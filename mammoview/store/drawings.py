"""Rulers and calcification marks, as records. Each has a record of its own, so two instances never collide."""

from collections.abc import Iterator

from mammoview.model.arrays import Point
from mammoview.model.edits import Edit, Place, Records
from mammoview.model.ids import new_id
from mammoview.model.marks import Marks, Ruler
from mammoview.store.record_fields import Values


def new_ruler(image: str, frame: int, start: Point, end: Point) -> Values:
    return {Place(f"ruler/{new_id()}", "ruler", image): {"frame": frame, "at": list(start), "to": list(end)}}


def cleared_rulers(records: Records, image: str, frame: int, author: str) -> Values:
    """Takes away that author's own, on one slice."""
    return {Place(one.id, "ruler", image): None for one in rulers_on(records, image, author) if one.frame == frame}


def new_mark(image: str, frame: int, at: Point, *, present: bool) -> Values:
    """A mark that is not `present` takes away the one at that point, be it the detector's or a reader's."""
    return {Place(f"mark/{new_id()}", "mark", image): {"frame": frame, "at": list(at), "present": present}}


def rulers_on(records: Records, image: str, only_author: str = "") -> list[Ruler]:
    return [
        Ruler(edit.record, edit.value["frame"], tuple(edit.value["at"]), tuple(edit.value["to"]), edit.author)
        for edit in _drawn(records, image, "ruler", only_author)
    ]


def marks_on(records: Records, image: str, only_author: str = "") -> dict[int, Marks]:
    """By slice."""
    added: dict[int, list[Point]] = {}
    removed: dict[int, list[Point]] = {}
    for edit in _drawn(records, image, "mark", only_author):
        points = added if edit.value.get("present") else removed
        points.setdefault(edit.value["frame"], []).append(tuple(edit.value["at"]))

    marks = {}
    for frame in added.keys() | removed.keys():
        gone = tuple(removed.get(frame, ()))
        marks[frame] = Marks(tuple(point for point in added.get(frame, ()) if point not in gone), gone)
    return marks


def _drawn(records: Records, image: str, field: str, only_author: str) -> Iterator[Edit]:
    """Oldest first."""
    edits = [edit for record in records.on(image) if (edit := records.shown(record, field)) and edit.value]
    for edit in sorted(edits, key=lambda edit: edit.time):
        if only_author in ("", edit.author):
            yield edit
