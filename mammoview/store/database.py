"""What the stores share: a format version in the file, all-or-nothing writes, and plain-worded failures."""

import os
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path, PurePath

from mammoview.model.errors import FileError, MammoviewError, blaming
from mammoview.model.ids import new_id

Step = str | Callable[[sqlite3.Connection], None]
OLDEST_SQLITE = (3, 31)
"""For `trusted_schema`, which keeps a file from somebody else from running functions."""
_CAUSES = {
    sqlite3.SQLITE_FULL: "the disk is full",
    sqlite3.SQLITE_READONLY: "the file or its folder is read-only",
    sqlite3.SQLITE_CANTOPEN: "it cannot be opened; its folder may be read-only or gone",
    sqlite3.SQLITE_BUSY: "another program, perhaps a second mammoview, is writing to it",
    sqlite3.SQLITE_IOERR: "the disk failed to read or write; it may be full",
}


class DamagedError(FileError):
    """Trying again will not help."""


@dataclass(frozen=True)
class Format:
    name: str
    application_id: int
    steps: tuple[Step, ...]
    """What takes a file from each version to the next, starting from nothing. Released steps never change."""

    def create(self, path: Path) -> None:
        """Make the file if it is absent. It appears whole or not at all."""
        if path.exists():
            return
        check_sqlite()
        draft = path.with_name(f".{new_id()}.tmp")
        with blaming(path, "cannot be created"), self.errors(path):
            path.parent.mkdir(parents=True, exist_ok=True)
            try:
                draft.touch()
                with closing(sqlite3.connect(draft, isolation_level=None)) as database:
                    database.execute(f"PRAGMA application_id = {self.application_id}")
                    self.migrate(database)
                if not path.exists():  # Another instance may have been quicker.
                    draft.replace(path)
            finally:
                draft.unlink(missing_ok=True)

    def connect(self, path: Path, patience: float = 10.0) -> sqlite3.Connection:
        """Open an existing file of this format or an earlier one, waiting `patience` seconds for another writer."""
        if not path.is_file():
            raise FileError(path, f"there is no such {self.name}")
        check_sqlite()
        with self.errors(path):
            uri = uri_of(Path(os.path.abspath(path)))  # noqa: PTH100 (resolving is slow on shares)
            database = sqlite3.connect(uri, patience, uri=True, isolation_level=None, check_same_thread=False)
            try:
                self._check(path, database)
            except BaseException:
                database.close()
                raise
            return database

    def migrate(self, database: sqlite3.Connection) -> None:
        """Bring the file to the latest version, wholly or not at all."""
        if version_of(database) == len(self.steps):
            return
        with transaction(database):
            # Read again: another instance may have migrated it while this one waited.
            for step in self.steps[version_of(database) :]:
                if callable(step):
                    step(database)
                else:
                    execute_all(database, step)
            database.execute(f"PRAGMA user_version = {len(self.steps)}")

    @contextmanager
    def errors(self, path: Path) -> Iterator[None]:
        try:
            yield
        except sqlite3.ProgrammingError:
            raise
        except sqlite3.DatabaseError as error:
            code = getattr(error, "sqlite_errorcode", 0) & 0xFF
            if code == sqlite3.SQLITE_NOTADB:
                raise DamagedError(path, f"not a mammoview {self.name}") from error
            if code == sqlite3.SQLITE_CORRUPT:
                raise DamagedError(path, "the file is cut off or damaged") from error
            raise FileError(path, _CAUSES.get(code, str(error))) from error

    def _check(self, path: Path, database: sqlite3.Connection) -> None:
        if database.execute("PRAGMA application_id").fetchone()[0] != self.application_id:
            raise DamagedError(path, f"not a mammoview {self.name}")
        version = version_of(database)
        if version > len(self.steps):
            raise FileError(path, f"this {self.name} has format {version}, from a newer mammoview; please upgrade")
        execute_all(database, "PRAGMA foreign_keys = ON; PRAGMA secure_delete = ON; PRAGMA trusted_schema = OFF")


def uri_of(path: PurePath) -> str:
    """For opening an absolute path without creating it."""
    uri = path.as_uri()
    if not uri.startswith("file:///"):
        # SQLite takes no host in a URI, so a Windows share is given as the path //server/share.
        uri = "file:////" + uri.removeprefix("file://")
    return f"{uri}?mode=rw"


def check_sqlite() -> None:
    """Python takes SQLite from the system, so no requirement of the package can ask for it."""
    oldest = ".".join(map(str, OLDEST_SQLITE))
    needs = f"mammoview needs SQLite {oldest} or later with its JSON functions"
    advice = "use a newer Python, or the desktop build"
    if sqlite3.sqlite_version_info < OLDEST_SQLITE:
        found = ".".join(map(str, sqlite3.sqlite_version_info))
        raise MammoviewError(f"{needs}, and this Python has {found}; {advice}")
    with closing(sqlite3.connect(":memory:")) as database:
        try:
            database.execute("SELECT json_quote(1)")
        except sqlite3.OperationalError as error:
            raise MammoviewError(f"{needs}, and this Python's was built without them; {advice}") from error


def version_of(database: sqlite3.Connection) -> int:
    return database.execute("PRAGMA user_version").fetchone()[0]


def execute_all(database: sqlite3.Connection, statements: str) -> None:
    """`executescript` would end the transaction that is open."""
    for statement in statements.split(";"):
        database.execute(statement)


@contextmanager
def transaction(database: sqlite3.Connection) -> Iterator[None]:
    database.execute("BEGIN IMMEDIATE")
    with database:
        yield
