"""The program's own ids."""

import hashlib
import uuid

_LENGTH = 12


def new_id() -> str:
    return uuid.uuid4().hex[:_LENGTH]


def id_from(*parts: object) -> str:
    """The same id for the same parts, on every machine."""
    text = "/".join(str(part) for part in parts)
    return hashlib.sha256(text.encode(errors="surrogatepass")).hexdigest()[:_LENGTH]
