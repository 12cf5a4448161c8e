"""The handout's file of cases: their pixels and their aid, fixed when the plan is made.

Cases and references have only numbers here. No id, file name or label of a case is stored, nor its truth unless the
plan is for teaching.
"""

import json
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import imagecodecs
import numpy as np

from mammoview.imaging.blanking import blanked
from mammoview.imaging.grey import Grey, Voi
from mammoview.imaging.header import Header
from mammoview.imaging.lesion_pictures import LesionPicture
from mammoview.imaging.mammogram import Mammogram
from mammoview.imaging.viewport import Orientation
from mammoview.model.contour import Contour
from mammoview.model.errors import FileError, blaming
from mammoview.model.labels import Labels
from mammoview.model.spacing import Spacing
from mammoview.retrieval.answer import Answer, Neighbour
from mammoview.review.matches import Matches, QueryView
from mammoview.review.rating_steps import Wording
from mammoview.store.database import Format
from mammoview.store.entry import LIBRARY_LABELS, Crop, Entry, tissue_png
from mammoview.store.pseudonyms import refuse_burnt_in_text

CASE_FILE = "cases.mvcases"
_FORMAT = Format(
    "file of cases",
    0x4D564353,
    (
        """CREATE TABLE study (id TEXT);
        CREATE TABLE views (case_number INTEGER, facts TEXT, levels BLOB);
        CREATE INDEX views_by_case ON views (case_number);
        CREATE TABLE aids (case_number INTEGER PRIMARY KEY, aid TEXT, truth TEXT);
        CREATE TABLE tiles (id TEXT PRIMARY KEY, facts TEXT, levels BLOB, overview BLOB)""",
    ),
)
_NEIGHBOUR_FIELDS = ("similarity", "diagnosis", "margin", "votes")
_TILE_FIELDS = ("side", "view", "modality", "density", "dataset")


@dataclass(frozen=True)
class PackedView:
    """A view of a case as it is stored: the whole image as 16-bit PNG, and what is needed to hang it."""

    facts: dict[str, Any]
    levels: bytes

    @classmethod
    def of(cls, image: Mammogram, contour: Contour) -> "PackedView":
        """Blank outside the breast, where a film may bear a name or a pathologist's note."""
        header = image.header
        refuse_burnt_in_text(header)
        grey = image.grey
        facts = _shape_facts(contour, image.spacing) | {
            "header": {"side": header.side, "view": header.view, "synthetic": header.synthetic},
            "orientation": asdict(Orientation.hung(header, image.chest_wall)),
            "offset": grey.offset,
            "slope": grey.slope,
            "windows": [_window_facts(voi, number) for number, voi in enumerate(grey.vois, 1)],
        }
        levels = grey.to_levels(blanked(image, [contour]).pixels)
        return cls(facts, tissue_png(levels))


@dataclass(frozen=True, eq=False)
class MarkedView:
    image: Mammogram
    contour: Contour
    orientation: Orientation


@dataclass(frozen=True, eq=False)
class Aid:
    matches: Matches
    verdict: Wording


@dataclass(frozen=True, eq=False)
class StudyCase:
    views: list[MarkedView]
    aid: Aid


class CaseFile:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._tile_ids: dict[str, str] = {}
        """While it is written: by a reference's id in the library, its id here."""

    @classmethod
    def create(cls, path: Path, study_id: str) -> "CaseFile":
        _FORMAT.create(path)
        made = cls(path)
        with made._connection() as database:
            database.execute("INSERT INTO study VALUES (?)", (study_id,))
        return made

    def add_view(self, case: int, view: PackedView) -> None:
        with self._connection() as database:
            database.execute("INSERT INTO views VALUES (?, ?, ?)", (case, json.dumps(view.facts), view.levels))

    def add_aid(self, case: int, answer: Answer, entries: dict[str, Entry], truth: str) -> None:
        """The verdict is kept as words, so that a later release shows the same. `truth` is empty unless to teach."""
        with self._connection() as database:
            database.execute("BEGIN")
            for key in sorted(entries.keys() - self._tile_ids.keys()):
                self._add_tile(database, entries[key])
            neighbours = [self._neighbour_facts(neighbour) for neighbour in answer.neighbours]
            aid = {"verdict": asdict(Wording.of(answer)), "neighbours": neighbours}
            database.execute("INSERT INTO aids VALUES (?, ?, ?)", (case, json.dumps(aid), truth))
            database.execute("COMMIT")

    def study_id(self) -> str:
        with self._connection() as database:
            return database.execute("SELECT id FROM study").fetchone()[0]

    def truths(self) -> dict[int, str]:
        """Empty unless the plan is for teaching."""
        with self._connection() as database:
            return dict(database.execute("SELECT case_number, truth FROM aids WHERE truth != ''"))

    def case(self, number: int) -> StudyCase:
        damage = (ValueError, KeyError, TypeError, RuntimeError)
        with blaming(self.path, "is damaged; ask for it again", *damage), self._connection() as database:
            stored = database.execute("SELECT facts, levels FROM views WHERE case_number = ? ORDER BY rowid", (number,))
            views = [
                _marked_view(f"{number}-{place}", json.loads(facts), levels)
                for place, (facts, levels) in enumerate(stored)
            ]
            if not views:
                raise FileError(self.path, "lacks a case of this session")
            (aid,) = database.execute("SELECT aid FROM aids WHERE case_number = ?", (number,)).fetchone()
            return StudyCase(views, _aid(database, json.loads(aid), views))

    def _add_tile(self, database: sqlite3.Connection, entry: Entry) -> None:
        key = str(len(self._tile_ids) + 1)
        self._tile_ids[entry.id] = key
        crop = entry.crop or Crop(0, 0, b"", b"")
        facts = _shape_facts(entry.contour, entry.spacing) | {
            "origin": [crop.x, crop.y],
            "labels": {name: getattr(entry.labels, name) for name in LIBRARY_LABELS},
            "entry": {name: getattr(entry, name) for name in _TILE_FIELDS},
        }
        database.execute("INSERT INTO tiles VALUES (?, ?, ?, ?)", (key, json.dumps(facts), crop.levels, crop.overview))

    def _neighbour_facts(self, neighbour: Neighbour) -> dict[str, Any]:
        facts = {name: getattr(neighbour, name) for name in _NEIGHBOUR_FIELDS}
        return facts | {"id": self._tile_ids[neighbour.id], "views": [self._tile_ids[key] for key in neighbour.views]}

    @contextmanager
    def _connection(self) -> Iterator[sqlite3.Connection]:
        with closing(_FORMAT.connect(self.path)) as database, _FORMAT.errors(self.path):
            yield database


def _shape_facts(contour: Contour, spacing: Spacing) -> dict[str, Any]:
    return {"contour": contour.points.tolist(), "spacing": asdict(replace(spacing, source="the study"))}


def _window_facts(voi: Voi, number: int) -> dict[str, Any]:
    """A file's name for a window is free text, so it is left out."""
    return asdict(voi) | {"name": f"Window {number}", "table": None if voi.table is None else voi.table.tolist()}


def _marked_view(key: str, facts: dict[str, Any], png: bytes) -> MarkedView:
    levels = imagecodecs.png_decode(png)
    windows = tuple(
        Voi(**window | {"table": np.array(window["table"], np.float32) if window["table"] else None})
        for window in facts["windows"]
    )
    grey = Grey(Grey.of_levels().levels, facts["offset"], facts["slope"], windows)
    rows, columns = levels.shape
    header = Header(Path(key), rows, columns, Spacing(**facts["spacing"]), **facts["header"])
    image = Mammogram(header, 0, levels, grey, lambda: key)
    _ = image.windows  # Worked out here, and not when it is first drawn.
    return MarkedView(image, Contour(facts["contour"]), Orientation(**facts["orientation"]))


def _aid(database: sqlite3.Connection, aid: dict[str, Any], views: Sequence[MarkedView]) -> Aid:
    neighbours = tuple(Neighbour(**facts | {"views": tuple(facts["views"])}) for facts in aid["neighbours"])
    entries = {key: _tile_entry(database, key) for one in neighbours for key in {one.id, *one.views}}
    pictures = {key: LesionPicture.of(one.tissue(), one.contour, one.spacing) for key, one in entries.items()}
    query = []
    for view in views:
        header = view.image.header
        picture = LesionPicture.of(view.image.tissue, view.contour, header.spacing)
        query.append(QueryView(picture, header.side, header.view))
    matches = Matches(Answer(neighbours), query, tile_pixels=160, entries=entries, previews=pictures)
    verdict = aid["verdict"]
    return Aid(matches, Wording(verdict["headline"], tuple(verdict["lines"]), tuple(verdict["notes"])))


def _tile_entry(database: sqlite3.Connection, key: str) -> Entry:
    text, levels, overview = database.execute(
        "SELECT facts, levels, overview FROM tiles WHERE id = ?", (key,)
    ).fetchone()
    facts = json.loads(text)
    x, y = facts["origin"]
    return Entry(
        key,
        Contour(facts["contour"]),
        Spacing(**facts["spacing"]),
        features=np.empty(0),
        crop=Crop(x, y, levels, overview) if levels else None,
        labels=Labels(**facts["labels"]),
        **facts["entry"],
    )
