"""The user's data folder."""

import getpass
import hmac
import os
import secrets
from functools import cache
from pathlib import Path

import platformdirs

from mammoview.imaging.header import Header
from mammoview.model.errors import FileError, blaming

SETTING = "MAMMOVIEW_HOME"
_KEY_BYTES = 32


def home() -> Path:
    return Path(os.environ.get(SETTING) or platformdirs.user_data_dir("mammoview", appauthor=False))


def reader_name() -> str:
    """Who contours are credited to until the user gives a name."""
    try:
        return getpass.getuser()
    except (KeyError, OSError):
        return "reader"


def pseudonym(identifier: str) -> str:
    """A keyed hash. Without the key, which stays in the data folder, it cannot be traced or guessed back."""
    return hmac.new(_key(home() / "patient.key"), identifier.encode(), "sha256").hexdigest()[:20]


def patient_in_library(header: Header) -> str:
    """How a library names this image's patient."""
    return header.patient if header.patient_is_public or not header.patient else f"h-{pseudonym(header.patient)}"


def patient_aliases(header: Header) -> tuple[str, ...]:
    """Every name that a library might have for this patient: a table gives ids as they are, a tag gives their hash."""
    names = {header.patient, header.tagged_patient} - {""}
    try:
        return (*names, *(f"h-{pseudonym(name)}" for name in names))
    except FileError:  # No key can be made, so no library holds a hash made with it.
        return tuple(names)


@cache
def _key(path: Path) -> bytes:
    with blaming(path, "the key that hides patient ids cannot be stored"):
        if not path.exists() or path.stat().st_size < _KEY_BYTES:
            path.parent.mkdir(parents=True, exist_ok=True)
            # If two processes append at once, both then read the same first bytes.
            with open(path, "ab", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
                file.write(secrets.token_bytes(_KEY_BYTES))
        return path.read_bytes()[:_KEY_BYTES]
