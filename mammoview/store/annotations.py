"""The annotation store: every edit that readers have made, and a few facts, such as which cases are done."""

import json
import sqlite3
import threading
import time
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any

from mammoview.model.edits import Edit
from mammoview.model.errors import blaming
from mammoview.model.ids import new_id
from mammoview.store import first_format
from mammoview.store.database import DamagedError, Format, execute_all, transaction
from mammoview.store.home import home, reader_name
from mammoview.store.network import is_on_network
from mammoview.store.record_fields import name_hint

Facts = dict[tuple[str, str], Any]
"""By topic and key. A fact is not a reader's finding: it is never merged or undone, and the last one written counts."""
_LOCAL_JOURNAL = "PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL"
"""A commit outlives the process at once, yet does not wait for the disk."""
_NETWORK_JOURNAL = "PRAGMA journal_mode = DELETE; PRAGMA synchronous = FULL"
"""WAL needs memory that all its users share, which two machines cannot have."""
_COLUMNS = "record, field, value, image, author, time, replaces, id, merged"


def _to_edits(database: sqlite3.Connection) -> None:
    execute_all(
        database,
        """
        CREATE TABLE edits (
            number INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, record TEXT, field TEXT, stands INTEGER,
            merged INTEGER, author TEXT, time REAL, image TEXT, replaces TEXT, value TEXT
        );
        CREATE INDEX edits_by_record ON edits (record, field, stands);
        CREATE INDEX outlines ON edits (field) WHERE field = 'made' OR field = 'overrules';
        CREATE TABLE records (image TEXT, record TEXT, PRIMARY KEY (image, record)) WITHOUT ROWID
        """,
    )
    documents = [json.loads(text) for (text,) in database.execute("SELECT document FROM lesions")]
    marks = database.execute("SELECT key, value FROM facts WHERE topic = 'marks'").fetchall()
    if documents or marks:
        reader = reader_name()
        _insert(database, first_format.lesion_edits(documents, reader))
        for key, text in marks:
            added, removed = json.loads(text)
            _insert(database, first_format.mark_edits(key, added, removed, reader))
    execute_all(database, "DROP TABLE lesions; DELETE FROM facts WHERE topic = 'marks'")


FORMAT = Format(
    "annotation store",
    0x4D56414E,
    (
        """
        CREATE TABLE lesions (id TEXT PRIMARY KEY, image TEXT, document TEXT);
        CREATE INDEX lesions_by_image ON lesions (image);
        CREATE TABLE facts (topic TEXT, key TEXT, value TEXT, PRIMARY KEY (topic, key)) WITHOUT ROWID
        """,
        _to_edits,
    ),
)


class AnnotationStore:
    """Opens its file on first use, and again after a failure, so that saving recovers when the disk does.

    Reading a store that does not exist gives nothing, and makes no file. Threads may share one.
    """

    def __init__(self, path: Path | None = None) -> None:
        self.path = path or home() / "annotations.sqlite"
        self._database: sqlite3.Connection | None = None
        self._lock = threading.RLock()

    def close(self) -> None:
        with self._lock:
            if self._database:
                self._database.close()
            self._database = None

    def write(self, edits: Sequence[Edit], facts: Mapping[tuple[str, str], Any] | None = None) -> list[Edit]:
        """All or none. Returns the edits that were new here."""
        rows = [(topic, key, json.dumps(value)) for (topic, key), value in (facts or {}).items()]
        with self._open() as database, transaction(database):
            database.executemany("REPLACE INTO facts VALUES (?, ?, ?)", rows)
            return _insert(database, edits)

    def facts(self) -> Facts:
        with self._reading("SELECT topic, key, value FROM facts") as rows:
            return {(topic, key): json.loads(value) for topic, key, value in rows}

    def edits_on(self, images: Collection[str]) -> list[Edit]:
        """Those that stand, of all records that belong to these images."""
        records = "SELECT record FROM records WHERE image IN (SELECT value FROM json_each(?))"
        return self._edits(f"stands AND record IN ({records})", json.dumps(list(images)))

    def edits_of(self, records: Collection[str]) -> list[Edit]:
        """Those that stand."""
        return self._edits("stands AND record IN (SELECT value FROM json_each(?))", json.dumps(list(records)))

    def edits_starting(self, prefix: str) -> list[Edit]:
        """Those that stand, of the records whose ids start so."""
        return self._edits("stands AND record GLOB ?", f"{prefix}*")

    def rival_edits(self) -> list[Edit]:
        """All that stands of each record in which a field has more than one edit standing."""
        contested = "SELECT record FROM edits WHERE stands GROUP BY record, field HAVING count(*) > 1"
        return self._edits(f"stands AND record IN ({contested})")

    def edits_by(self, author: str) -> list[Edit]:
        """Those that stand and were made here. A colleague's machine may have given them the same name."""
        return self._edits("stands AND NOT merged AND author = ?", author)

    def edited_after(self, number: int | None) -> tuple[set[str], int]:
        """The images of the edits that came after that one, and the number of the last. With None, only the number."""
        with self._reading("SELECT max(number) FROM edits") as rows:
            last = next(iter(rows), [0])[0] or 0
        query = "SELECT DISTINCT image FROM edits WHERE number > ?"
        with self._reading(query, str(last if number is None else number)) as rows:
            return {image for (image,) in rows}, last

    def authors(self) -> set[str]:
        with self._reading("SELECT DISTINCT author FROM edits WHERE stands AND NOT merged") as rows:
            return {author for (author,) in rows}

    def images(self) -> list[str]:
        with self._reading("SELECT DISTINCT image FROM records") as rows:
            return [image for (image,) in rows]

    def corrected_row_hints(self) -> set[str | None]:
        """The name hint of each table row that has a correction. None stands for a row of which that is not known."""
        query = """
            SELECT DISTINCT json_extract(value, '$.row.hint') FROM edits
            WHERE field = 'made' AND json_extract(value, '$.row.key') IS NOT NULL
        """
        with self._reading(query) as rows:
            hints = {hint for (hint,) in rows}
        with self._reading("SELECT record FROM edits WHERE field = 'overrules'") as rows:
            return hints | {name_hint(record) for (record,) in rows}

    def replaced_ids(self, records: Collection[str]) -> dict[tuple[str, str], set[str]]:
        """By record and field, the edits that have ever been replaced."""
        replaced = defaultdict(set)
        query = "SELECT record, field, replaces FROM edits WHERE record IN (SELECT value FROM json_each(?))"
        with self._reading(query, json.dumps(list(records))) as rows:
            for record, field, replaces in rows:
                replaced[record, field].update(json.loads(replaces))
        return replaced

    def set_aside(self) -> tuple[Path, int]:
        """Give a damaged file another name, and start a new one. Returns that name, and how many edits were rescued."""
        aside = self.path.with_name(f"annotations-damaged-{time.strftime('%Y%m%d')}-{new_id()[:4]}.sqlite")
        with self._lock, blaming(self.path, "is damaged, and cannot be set aside"):
            self.close()
            for ending in ("", "-wal", "-shm"):
                with suppress(FileNotFoundError):
                    Path(f"{self.path}{ending}").rename(f"{aside}{ending}")
            edits, facts = _readable_part(aside)
            self.write(edits, facts)
        return aside, len(edits)

    def _edits(self, condition: str, *arguments: str) -> list[Edit]:
        with self._reading(f"SELECT {_COLUMNS} FROM edits WHERE {condition} ORDER BY number", *arguments) as rows:
            return [_edit_from(row) for row in rows]

    @contextmanager
    def _reading(self, query: str, *arguments: str) -> Iterator[Iterable[Any]]:
        if not (self._database or self.path.exists()):
            yield []
            return
        with self._open() as database:
            yield database.execute(query, arguments)

    @contextmanager
    def _open(self) -> Iterator[sqlite3.Connection]:
        with self._lock, FORMAT.errors(self.path):
            try:
                if not self._database:
                    FORMAT.create(self.path)
                    self._database = FORMAT.connect(self.path, patience=0.5)
                    execute_all(self._database, _NETWORK_JOURNAL if is_on_network(self.path) else _LOCAL_JOURNAL)
                    FORMAT.migrate(self._database)
                yield self._database
            except json.JSONDecodeError as error:
                self.close()
                raise DamagedError(self.path, "the file is damaged") from error
            except BaseException:
                self.close()
                raise


def _edit_from(row: Sequence[Any]) -> Edit:
    record, field, value, image, author, when, replaces, key, merged = row
    return Edit(record, field, json.loads(value), image, author, when, tuple(json.loads(replaces)), key, bool(merged))


def _insert(database: sqlite3.Connection, edits: Iterable[Edit]) -> list[Edit]:
    """Edits can arrive in any order, and more than once."""
    new = []
    for edit in edits:
        field = {"record": edit.record, "field": edit.field, "id": edit.id, "replaces": json.dumps(edit.replaces)}
        database.executemany(
            "INSERT OR IGNORE INTO records VALUES (?, ?)", [(edit.image, key) for key in edit.records_on_its_image()]
        )
        database.execute(
            "UPDATE edits SET stands = 0 WHERE record = :record AND field = :field AND stands "
            "AND id IN (SELECT value FROM json_each(:replaces))",
            field,
        )
        is_replaced = database.execute(
            "SELECT 1 FROM edits WHERE record = :record AND field = :field AND instr(replaces, json_quote(:id))", field
        ).fetchone()
        rest = {name: getattr(edit, name) for name in ("image", "author", "time", "merged")}
        inserted = database.execute(
            f"INSERT OR IGNORE INTO edits ({_COLUMNS}, stands) "
            "VALUES (:record, :field, :value, :image, :author, :time, :replaces, :id, :merged, :stands)",
            field | rest | {"value": json.dumps(edit.value), "stands": not is_replaced},
        )
        if inserted.rowcount and not is_replaced:
            new.append(edit)
    return new


def _readable_part(damaged: Path) -> tuple[list[Edit], Facts]:
    """A damaged page ends a scan, so the edits are read from both ends."""
    edits: dict[int, Edit] = {}
    facts: Facts = {}
    with closing(sqlite3.connect(damaged)) as database:
        database.execute("PRAGMA writable_schema = ON")  # SQLite then reads a file that is shorter than it claims.
        for direction in ("ASC", "DESC"):
            with suppress(sqlite3.DatabaseError, ValueError, TypeError):
                for number, *row in database.execute(f"SELECT number, {_COLUMNS} FROM edits ORDER BY 1 {direction}"):
                    edits[number] = _edit_from(row)
        with suppress(sqlite3.DatabaseError, ValueError, TypeError):
            for topic, key, value in database.execute("SELECT topic, key, value FROM facts"):
                facts[topic, key] = json.loads(value)
    return [edits[number] for number in sorted(edits)], facts
