"""A reader's own work, kept under each image's identity: lesions, calcification marks, spacings and done flags."""

import json
import sqlite3
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict, fields, replace
from pathlib import Path
from typing import Any

from mammoview.model.contour import Contour
from mammoview.model.labels import Labels
from mammoview.model.lesion import Lesion, new_id
from mammoview.store.database import Format, transaction

FORMAT = Format(
    "annotation store",
    0x4D56414E,
    (
        """
        CREATE TABLE lesions (id TEXT PRIMARY KEY, image TEXT, document TEXT);
        CREATE INDEX lesions_by_image ON lesions (image);
        CREATE TABLE facts (topic TEXT, key TEXT, value TEXT, PRIMARY KEY (topic, key)) WITHOUT ROWID
        """,
    ),
)


def to_document(lesion: Lesion) -> dict[str, Any]:
    plain = {field.name: getattr(lesion, field.name) for field in fields(lesion)}
    return plain | {"contour": lesion.contour.points.tolist(), "labels": asdict(lesion.labels)}


def from_document(document: dict[str, Any]) -> Lesion:
    parts: dict[str, Any] = {"contour": Contour(document["contour"]), "labels": Labels(**document["labels"])}
    lesion = Lesion(**document | parts)
    texts = (lesion.id, lesion.image, lesion.author, lesion.mass, lesion.prior, *document["labels"].values())
    numbers = lesion.frame, lesion.created, lesion.modified
    if not all(isinstance(text, str) for text in texts) or not all(isinstance(n, int | float) for n in numbers):
        raise TypeError("a field is of the wrong type")
    return lesion


class Annotations:
    """Opens its file on first use, and again after a failure, so that saving recovers when the disk does."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._database: sqlite3.Connection | None = None
        self._lock = threading.RLock()

    def close(self) -> None:
        with self._lock:
            if self._database:
                self._database.close()
            self._database = None

    def lesions(self, image: str | None = None) -> list[Lesion]:
        """On one image, or all."""
        where, values = ("WHERE image = ?", [image]) if image else ("", [])
        with self._open() as database:
            rows = database.execute(f"SELECT document FROM lesions {where}", values).fetchall()
        return [from_document(json.loads(row[0])) for row in rows]

    def lesion(self, key: str) -> Lesion | None:
        with self._open() as database:
            row = database.execute("SELECT document FROM lesions WHERE id = ?", [key]).fetchone()
        return row and from_document(json.loads(row[0]))

    def write(self, values: Mapping[str, Lesion | None], expected: Mapping[str, Lesion | None]) -> list[Lesion]:
        """Store or remove lesions, all or none.

        If a stored one is not the `expected` one, another instance has changed it since. That version is kept as a
        lesion of its own, and returned.
        """
        rescued = []
        with self._open() as database, transaction(database):
            for key, lesion in values.items():
                stored = self.lesion(key)
                if stored and stored not in (expected.get(key), lesion):
                    rescued.append(replace(stored, id=new_id()))
                database.execute("DELETE FROM lesions WHERE id = ?", [key])
            kept = [lesion for lesion in (*values.values(), *rescued) if lesion]
            rows = [(lesion.id, lesion.image, json.dumps(to_document(lesion))) for lesion in kept]
            database.executemany("INSERT INTO lesions VALUES (?, ?, ?)", rows)
        return rescued

    def facts(self, topic: str) -> dict[str, Any]:
        with self._open() as database:
            rows = database.execute("SELECT key, value FROM facts WHERE topic = ?", [topic])
            return {key: json.loads(value) for key, value in rows}

    def write_facts(self, facts: Mapping[tuple[str, str], Any]) -> None:
        """By topic and key."""
        with self._open() as database, transaction(database):
            rows = [(*name, json.dumps(value)) for name, value in facts.items()]
            database.executemany("REPLACE INTO facts VALUES (?, ?, ?)", rows)

    @contextmanager
    def _open(self) -> Iterator[sqlite3.Connection]:
        with self._lock, FORMAT.errors(self.path):
            try:
                if not self._database:
                    FORMAT.create(self.path)
                    self._database = FORMAT.connect(self.path, patience=0.5)
                    # A commit then outlives the process at once, yet does not wait for the disk.
                    self._database.executescript("PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL")
                yield self._database
            except sqlite3.Error:
                self.close()
                raise
