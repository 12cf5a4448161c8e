"""A reference library: one SQLite file that can be handed to a colleague."""

import json
import sqlite3
import time
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from dataclasses import asdict, astuple
from pathlib import Path
from typing import Any

import numpy as np

from mammoview.features import catalogue
from mammoview.model.arrays import Array
from mammoview.model.contour import Contour
from mammoview.model.datasets import DATASETS, dataset_of_patient
from mammoview.model.labels import Labels
from mammoview.model.spacing import Spacing
from mammoview.retrieval.references import TEXT_COLUMNS, References
from mammoview.store.database import Format, transaction, version_of
from mammoview.store.entry import LIBRARY_LABELS, Change, Crop, Entry, Removal


def _dataset_by_patient() -> str:
    """`dataset_of_patient` in SQL. Formats 1 and 2 did not store a lesion's data set."""
    cases = [
        f"WHEN patient GLOB '{pattern}' THEN '{dataset.name}'"
        for dataset in DATASETS.values()
        for pattern in dataset.patients
    ]
    return f"CASE WHEN synthetic THEN '' {' '.join(cases)} ELSE '' END"


FORMAT = Format(
    "library",
    0x4D564C42,
    (
        """
        CREATE TABLE lesions (
            number INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE,
            patient TEXT, mass TEXT, image TEXT, frame INTEGER, side TEXT, view TEXT,
            author TEXT, origin TEXT, modality TEXT, kind TEXT, synthetic INTEGER, excluded INTEGER, recipe TEXT,
            collection TEXT,
            diagnosis TEXT, proof TEXT, shape TEXT, margin TEXT, birads TEXT,
            row_mm REAL, column_mm REAL, spacing_known INTEGER
        );
        CREATE INDEX lesions_by_image ON lesions (image);
        CREATE TABLE vectors (
            number INTEGER PRIMARY KEY REFERENCES lesions ON DELETE CASCADE, version INTEGER, features BLOB
        );
        CREATE TABLE shapes (
            number INTEGER PRIMARY KEY REFERENCES lesions ON DELETE CASCADE, contour BLOB, preview BLOB
        );
        CREATE TABLE pixels (
            number INTEGER PRIMARY KEY REFERENCES lesions ON DELETE CASCADE,
            crop_x INTEGER, crop_y INTEGER, crop BLOB, overview BLOB
        );
        CREATE TABLE fields (
            id TEXT PRIMARY KEY, image TEXT, slide TEXT, patient TEXT, disease TEXT, subtype TEXT, synthetic INTEGER,
            version INTEGER, features BLOB
        );
        CREATE TABLE field_pictures (id TEXT PRIMARY KEY REFERENCES fields ON DELETE CASCADE, picture BLOB)
        """,
        """
        CREATE TABLE histories (
            number INTEGER PRIMARY KEY REFERENCES lesions ON DELETE CASCADE, source TEXT, changes TEXT
        );
        CREATE TABLE removals (id TEXT, place TEXT, author TEXT, time REAL, PRIMARY KEY (id, place))
        """,
        f"""
        ALTER TABLE lesions ADD COLUMN density TEXT NOT NULL DEFAULT '';
        ALTER TABLE lesions ADD COLUMN dataset TEXT NOT NULL DEFAULT '';
        UPDATE lesions SET dataset = {_dataset_by_patient()};
        CREATE INDEX lesions_by_patient ON lesions (patient)
        """,
        """
        ALTER TABLE lesions ADD COLUMN checked INTEGER NOT NULL DEFAULT 0;
        ALTER TABLE lesions ADD COLUMN checked_by TEXT NOT NULL DEFAULT '';
        ALTER TABLE lesions ADD COLUMN checked_at REAL NOT NULL DEFAULT 0;
        CREATE TABLE field_vectors (
            id TEXT REFERENCES fields ON DELETE CASCADE, model TEXT, version TEXT, vector BLOB, PRIMARY KEY (id, model)
        );
        CREATE TABLE removed_outlines (
            image TEXT, id TEXT, frame INTEGER, author TEXT, contour BLOB, PRIMARY KEY (image, id)
        )
        """,
    ),
)
_TEXTS = ("id", "patient", "mass", "image", "side", "view", "author", "origin", "modality", "kind", "recipe")
_PLAIN = (*_TEXTS, "collection", "frame", "density", "dataset", "checked_by", "checked_at")
_FLAGS = ("synthetic", "excluded")
_ENTRIES_AT_ONCE = 64


class Library:
    """Each call opens the file afresh, so a library can be used from any thread and is never left half-written.

    A file of an earlier format is read as it is, and migrated when it is first written to.
    """

    def __init__(self, path: Path | str, *, create: bool = False) -> None:
        self.path = Path(path)
        if create:
            FORMAT.create(self.path)
        FORMAT.connect(self.path).close()

    @contextmanager
    def connection(self) -> Iterator[sqlite3.Connection]:
        with closing(FORMAT.connect(self.path)) as database, FORMAT.errors(self.path):
            yield database

    @contextmanager
    def writing(self) -> Iterator["Rows"]:
        """All that is written is stored, or none of it. Nobody else can write between its reads and its writes."""
        with self.connection() as database:
            FORMAT.migrate(database)
            with transaction(database):
                yield Rows(database)

    def __len__(self) -> int:
        with self.connection() as database:
            return database.execute("SELECT count(*) FROM lesions").fetchone()[0]

    def __iter__(self) -> Iterator[Entry]:
        ids = self.ids()
        for start in range(0, len(ids), _ENTRIES_AT_ONCE):
            yield from self.entries(ids[start : start + _ENTRIES_AT_ONCE]).values()

    def ids(self, *, image: str | None = None) -> list[str]:
        """All, or those on one image."""
        if image is None:
            return self._column("SELECT id FROM lesions ORDER BY number")
        return self._column("SELECT id FROM lesions WHERE image = ? ORDER BY number", image)

    def ids_from(self, source: str) -> list[str]:
        with self.connection() as database:
            if version_of(database) < 2:
                return []
        return self._column("SELECT id FROM lesions JOIN histories USING (number) WHERE source = ?", source)

    def stale_ids(self) -> list[str]:
        """Those whose features are of another version."""
        query = "SELECT id FROM lesions JOIN vectors USING (number) WHERE version != ? ORDER BY number"
        return self._column(query, catalogue.VERSION)

    def checked_ids(self) -> set[str]:
        with self.connection() as database:
            if version_of(database) < 4:
                return set()
        return set(self._column("SELECT id FROM lesions WHERE checked"))

    def recipes(self) -> set[str]:
        return set(self._column("SELECT recipe FROM lesions"))

    def removals(self) -> list[Removal]:
        with self.connection() as database:
            rows = database.execute("SELECT * FROM removals") if version_of(database) > 1 else []
            return [Removal(*row) for row in rows]

    def entries(self, ids: Iterable[str], *, crops: bool = True) -> dict[str, Entry]:
        """Those of `ids` that are there. Without `crops` they are quick to read."""
        with self.connection() as database:
            rows = Rows(database)
            return {key: entry for key in ids if (entry := rows.get(key, crop=crops))}

    def put(self, entries: Iterable[Entry]) -> None:
        """Store entries as they are. This is for making a library; a user's changes go through its writer."""
        with self.writing() as rows:
            for entry in entries:
                rows.put(entry)

    def update_features(self, features: dict[str, Array]) -> None:
        """Replace features of another version. Nothing else is written, so an edit made meanwhile stays."""
        with self.connection() as database, transaction(database):
            database.executemany(
                "UPDATE vectors SET version = :version, features = :features "
                "WHERE version != :version AND number = (SELECT number FROM lesions WHERE id = :id)",
                [
                    {"version": catalogue.VERSION, "features": vector.astype("<f4").tobytes(), "id": key}
                    for key, vector in features.items()
                ],
            )

    def references(self) -> References:
        """Every row's labels and features, without pixels. Features of another version read as NaN."""
        names = (*TEXT_COLUMNS, *_FLAGS)
        with self.connection() as database:
            database.execute("BEGIN")
            sources = {name: name for name in names}
            if version_of(database) < 3:
                sources |= {"density": "''", "dataset": _dataset_by_patient()}
            # One JSON list a column is several times quicker than a Python tuple a row.
            selected = ", ".join(f"json_group_array({source})" for source in sources.values())
            lists = database.execute(f"SELECT {selected} FROM lesions")
            columns = {name: np.array(json.loads(text), object) for name, text in zip(names, lists.fetchone())}
            blank = np.full(len(catalogue.STORED_KEYS), np.nan, "<f4").tobytes()
            blobs = database.execute(
                "SELECT CASE version WHEN ? THEN features ELSE ? END FROM vectors ORDER BY number",
                [catalogue.VERSION, blank],
            )
            features = np.frombuffer(bytearray().join([row[0] for row in blobs]), "<f4")
        flags = {name: columns.pop(name).astype(bool) for name in _FLAGS}
        return References(features=features.reshape(-1, len(catalogue.STORED_KEYS)), **flags, **columns)

    def _column(self, query: str, *arguments: object) -> list[str]:
        with self.connection() as database:
            return [row[0] for row in database.execute(query, arguments)]


class Rows:
    """A library's lesions, through one connection."""

    def __init__(self, database: sqlite3.Connection) -> None:
        database.row_factory = sqlite3.Row
        self._database = database
        self._has_histories = version_of(database) > 1

    def get(self, key: str, *, crop: bool = False) -> Entry | None:
        query = "SELECT * FROM lesions JOIN vectors USING (number) JOIN shapes USING (number) WHERE id = ?"
        row = self._one(query, key)
        if not row:
            return None
        pixels = crop and self._one("SELECT crop_x, crop_y, crop, overview FROM pixels WHERE number = ?", row["number"])
        history = self._has_histories and self._one("SELECT * FROM histories WHERE number = ?", row["number"])
        columns = row.keys()  # A file that has not been migrated lacks the later ones.
        cells: dict[str, Any] = {name: row[name] for name in _PLAIN if name in columns}
        cells |= {name: bool(row[name]) for name in (*_FLAGS, "checked") if name in columns}
        if "dataset" not in columns and not row["synthetic"]:
            cells["dataset"] = dataset_of_patient(row["patient"])
        if history:
            cells["source"] = history["source"]
            cells["changes"] = tuple(Change(**change) for change in json.loads(history["changes"]))
        return Entry(
            contour=Contour(np.frombuffer(row["contour"], "<f8")),
            spacing=Spacing(row["row_mm"], row["column_mm"], "the library", bool(row["spacing_known"])),
            features=np.frombuffer(row["features"], "<f4"),
            crop=Crop(*pixels) if pixels else None,
            preview=row["preview"],
            labels=Labels(**{name: row[name] or "" for name in LIBRARY_LABELS if name in columns}),
            version=row["version"],
            **cells,
        )

    def on_its_slice(self, entry: Entry) -> list[Entry]:
        return self._on_its_slice(entry, "id != :id")

    def on_image(self, identity: str) -> list[Entry]:
        found = self._database.execute("SELECT id FROM lesions WHERE image = ?", [identity]).fetchall()
        return [entry for row in found if (entry := self.get(row["id"]))]

    def with_the_same_contour(self, entry: Entry) -> list[Entry]:
        """On its slice."""
        return self._on_its_slice(entry, "contour = :contour")

    def from_elsewhere(self, entry: Entry) -> list[Entry]:
        """On its slice: those by other authors, and those of other tables that may be the same patient's."""
        other_author = "author != :author"
        other_table = "source IS NOT :source AND (:patient = '' OR patient IN ('', :patient))"
        return self._on_its_slice(entry, f"id != :id AND ({other_author} OR {other_table})")

    def has_image(self, identity: str) -> bool:
        return bool(self._one("SELECT 1 FROM lesions WHERE image = ? LIMIT 1", identity))

    def in_breast(self, patient: str, side: str) -> list[Entry]:
        """Those with an image. None unless both are known."""
        query = "SELECT id FROM lesions WHERE patient = ? AND side = ? AND image != ''"
        found = self._database.execute(query, [patient, side]).fetchall() if patient and side else []
        return [entry for row in found if (entry := self.get(row["id"]))]

    def with_source(self, image: str, source: str) -> list[Entry]:
        query = "SELECT id FROM lesions JOIN histories USING (number) WHERE image = ? AND source = ?"
        found = self._database.execute(query, [image, source]).fetchall() if image else []
        return [entry for row in found if (entry := self.get(row["id"]))]

    def any_entry(self, patient_like: str = "*") -> Entry | None:
        """One whose patient fits a GLOB pattern."""
        row = self._one("SELECT id FROM lesions WHERE patient GLOB ? LIMIT 1", patient_like)
        return row and self.get(row["id"])

    def put(self, entry: Entry, *, with_outline: bool = True) -> None:
        """Without `with_outline`, the contour, features and pixels stay as they are stored."""
        cells = {name: getattr(entry, name) for name in (*_PLAIN, *_FLAGS, "checked")}
        cells |= {name: getattr(entry.labels, name) for name in LIBRARY_LABELS}
        spacing = entry.spacing
        cells |= {"row_mm": spacing.row_mm, "column_mm": spacing.column_mm, "spacing_known": spacing.known}
        updates = ", ".join(f"{name} = :{name}" for name in cells)
        self._database.execute(
            f"INSERT INTO lesions ({', '.join(cells)}) VALUES (:{', :'.join(cells)}) "
            f"ON CONFLICT (id) DO UPDATE SET {updates}",
            cells,
        )
        (number,) = self._one("SELECT number FROM lesions WHERE id = ?", entry.id)

        self._replace("histories", number, entry.source, json.dumps([asdict(change) for change in entry.changes]))
        self._database.execute("DELETE FROM removals WHERE id = ? AND place = ?", [entry.id, entry.place])
        self._database.execute("DELETE FROM removed_outlines WHERE image = ? AND id = ?", [entry.image, entry.id])
        if with_outline:
            self._replace("vectors", number, entry.version, entry.features.astype("<f4").tobytes())
            self._replace("shapes", number, _packed(entry.contour), entry.preview)
            self._database.execute("DELETE FROM pixels WHERE number = ?", [number])
            if entry.crop:
                self._replace("pixels", number, *astuple(entry.crop))

    def delete(self, entry: Entry, *, removed_by: str = "") -> None:
        """If a person removed it, that is remembered, so that an import or a merge does not bring it back."""
        self._database.execute("DELETE FROM lesions WHERE id = ?", [entry.id])
        if removed_by:
            self._replace("removals", entry.id, entry.place, removed_by, time.time())
        if removed_by and entry.image:
            self._replace("removed_outlines", entry.image, entry.id, entry.frame, entry.author, _packed(entry.contour))

    def removed_from_its_slice(self, entry: Entry) -> list[tuple[str, Contour]]:
        """The author and the contour of each lesion that a person has removed there."""
        query = "SELECT author, contour FROM removed_outlines WHERE image = ? AND frame = ?"
        found = self._database.execute(query, [entry.image, entry.frame])
        return [(row["author"], Contour(np.frombuffer(row["contour"], "<f8"))) for row in found]

    def places_removed_from(self, key: str) -> list[str]:
        return [row["place"] for row in self._database.execute("SELECT place FROM removals WHERE id = ?", [key])]

    def _on_its_slice(self, entry: Entry, condition: str) -> list[Entry]:
        if not entry.image:
            return []
        histories = "LEFT JOIN histories USING (number)" if self._has_histories else ", (SELECT '' AS source)"
        tables = f"lesions JOIN shapes USING (number) {histories}"
        cells = {name: getattr(entry, name) for name in ("id", "image", "frame", "author", "patient", "source")}
        found = self._database.execute(
            f"SELECT id FROM {tables} WHERE image = :image AND frame = :frame AND {condition}",
            cells | {"contour": _packed(entry.contour)},
        ).fetchall()
        return [other for row in found if (other := self.get(row["id"]))]

    def _one(self, query: str, *arguments: object) -> Any:
        return self._database.execute(query, arguments).fetchone()

    def _replace(self, table: str, *cells: object) -> None:
        self._database.execute(f"REPLACE INTO {table} VALUES ({', '.join('?' * len(cells))})", cells)


def _packed(contour: Contour) -> bytes:
    return contour.points.astype("<f8").tobytes()
