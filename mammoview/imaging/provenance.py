"""How an exported copy, whose pixels were blanked outside the breast, is still known as its source image."""

import re

_NOTE = re.compile(r"mammoview copy of ([0-9a-f]{32}) as ([0-9a-f]{32})")


def copy_note(source: str, copy: str) -> str:
    """For a file's comment. Both are hashes of pixels."""
    return f"mammoview copy of {source} as {copy}"


def identity_of(own_hash: str, comment: str) -> str:
    """The source's identity, unless the pixels have been changed since they were exported."""
    note = _NOTE.fullmatch(comment)
    return note[1] if note and note[2] == own_hash else own_hash
