"""Errors whose message is written for the user."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


class MammoviewError(Exception):
    """Something the user can understand and put right. The message is one line."""


class FileError(MammoviewError):
    """A file cannot be used."""

    def __init__(self, path: Path | str, cause: str) -> None:
        super().__init__(path, cause)
        self.path = Path(path)
        self.cause = " ".join(cause.split())

    def __str__(self) -> str:
        return f"{self.path}: {self.cause}"


class NoLesionsError(FileError):
    """A table or a folder can be read, but lists nothing."""


@contextmanager
def blaming(path: Path | str, action: str, *kinds: type[Exception]) -> Iterator[None]:
    """Turn a failure of the system, of a check or of one of `kinds` into a FileError that names `path`."""
    caught: tuple[type[Exception], ...] = (OSError, *kinds)
    try:
        yield
    except FileError:
        raise
    except MammoviewError as error:
        raise FileError(path, str(error)) from error
    except caught as error:
        cause = getattr(error, "strerror", None) or str(error) or type(error).__name__
        raise FileError(path, f"{action} ({cause})") from error
