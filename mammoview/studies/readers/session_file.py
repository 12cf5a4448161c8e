"""One reader's file: her order of cases, and her ratings. A rating is only ever added, never changed or removed."""

import json
import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import astuple, dataclass
from pathlib import Path

from mammoview.model.errors import FileError
from mammoview.store.database import Format, transaction

_FORMAT = Format(
    "reader's session",
    0x4D565244,
    (
        """CREATE TABLE session (study TEXT, reader TEXT, case_order TEXT);
        CREATE TABLE ratings (
            case_number INTEGER, condition TEXT, rating INTEGER, seconds REAL, at TEXT,
            PRIMARY KEY (case_number, condition, at, rating)
        );
        CREATE TABLE looks (case_number INTEGER, condition TEXT, seconds REAL, PRIMARY KEY (case_number, condition))""",
    ),
)


@dataclass(frozen=True)
class Rating:
    case: int
    condition: str
    rating: int
    seconds: float | None
    """For which the step was on screen."""
    at: str
    """When it was locked, in UTC."""


class SessionFile:
    def __init__(self, path: Path | str) -> None:
        self.path = Path(path)
        with self._connection() as database:
            stored = database.execute("SELECT study, reader, case_order FROM session").fetchone()
        if not stored:
            raise FileError(path, "names no reader")
        self.study_id: str = stored[0]
        self.reader: str = stored[1]
        self.order: list[int] = json.loads(stored[2])

    @classmethod
    def create(cls, path: Path, study_id: str, reader: str, order: Sequence[int]) -> "SessionFile":
        _FORMAT.create(path)
        with closing(_FORMAT.connect(path)) as database, _FORMAT.errors(path):
            database.execute("INSERT INTO session VALUES (?, ?, ?)", (study_id, reader, json.dumps(list(order))))
        return cls(path)

    def ratings(self) -> list[Rating]:
        """Earliest first. A step has several only if copies of the session were read apart, and merged."""
        with self._connection() as database:
            return [Rating(*row) for row in database.execute("SELECT * FROM ratings ORDER BY at")]

    def add(self, rating: Rating) -> None:
        """It is on the disk when this returns."""
        with self._connection() as database, transaction(database):
            step = (rating.case, rating.condition)
            if database.execute("SELECT 1 FROM ratings WHERE case_number = ? AND condition = ?", step).fetchone():
                raise FileError(self.path, "this step was already rated in another window, and that rating stands")
            database.execute("INSERT INTO ratings VALUES (?, ?, ?, ?, ?)", astuple(rating))

    def merge(self, ratings: Iterable[Rating]) -> None:
        """Those of another copy. Where the two differ, both are kept."""
        with self._connection() as database, transaction(database):
            database.executemany("INSERT OR IGNORE INTO ratings VALUES (?, ?, ?, ?, ?)", map(astuple, ratings))

    def seconds_on(self, case: int, condition: str) -> float:
        """For which a step was on screen in earlier sittings."""
        with self._connection() as database:
            query = "SELECT total(seconds) FROM looks WHERE case_number = ? AND condition = ?"
            return database.execute(query, (case, condition)).fetchone()[0]

    def note_seconds(self, case: int, condition: str, seconds: float) -> None:
        with self._connection() as database:
            database.execute("REPLACE INTO looks VALUES (?, ?, ?)", (case, condition, seconds))

    @contextmanager
    def _connection(self) -> Iterator[sqlite3.Connection]:
        with closing(_FORMAT.connect(self.path)) as database, _FORMAT.errors(self.path):
            yield database
