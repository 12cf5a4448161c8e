"""Hiding patient ids behind a keyed hash.

Only the user's own process may call these. A worker on another machine would hash with another key.
"""

import hmac
import secrets
import threading
from functools import cache
from pathlib import Path

from mammoview.model.errors import FileError, blaming
from mammoview.model.ids import new_id
from mammoview.model.patients import HASHED, Patient
from mammoview.store.home import home

_KEY_BYTES = 32
_MAKING = threading.Lock()


def pseudonym(identifier: str) -> str:
    """Without the key, which stays in the data folder, it cannot be traced or guessed back."""
    return hmac.new(_key(key_path()), identifier.encode(), "sha256").hexdigest()[:20]


def key_path() -> Path:
    return home() / "patient.key"


def hashed(patient: Patient) -> Patient:
    issuer = pseudonym(patient.issuer)[:8] if patient.issuer else ""
    return Patient(HASHED + pseudonym(patient.id), issuer)


@cache
def _key(path: Path) -> bytes:
    with _MAKING, blaming(path, "the key that hides patient ids cannot be stored"):
        if not path.exists():
            _make_key(path)
        key = path.read_bytes()
    if len(key) < _KEY_BYTES:
        # With a new key, libraries would not know their patients, who would then answer for themselves.
        raise FileError(
            path,
            "the key that hides patient ids is damaged; restore it from a backup, or delete it and build again any "
            "library of your own patients",
        )
    return key[:_KEY_BYTES]


def _make_key(path: Path) -> None:
    """It appears whole or not at all."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{new_id()}.tmp")
    try:
        draft.touch(mode=0o600)
        draft.write_bytes(secrets.token_bytes(_KEY_BYTES))
        if not path.exists():  # Another instance may have been quicker.
            draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
