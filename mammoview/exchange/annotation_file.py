"""The file in which readers exchange their edits. Images are named only by the hash of their pixels."""

import json
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any

from mammoview.exchange.outputs import replacing
from mammoview.model.edits import Edit
from mammoview.model.errors import MammoviewError, blaming
from mammoview.store import first_format
from mammoview.store.record_fields import check_edit

FORMAT = "mammoview annotations"
VERSION = 2
SUFFIX = ".mvann"
_LARGEST_FILE = 1 << 30
_KEYS = ("id", "record", "field", "value", "image", "author", "time", "replaces")
_MISREADINGS = (ValueError, LookupError, TypeError, AttributeError, RecursionError)


def write_annotations(path: Path, edits: Iterable[Edit]) -> None:
    written = [{key: getattr(edit, key) for key in _KEYS} for edit in edits]
    with replacing(path) as draft:
        draft.write_text(json.dumps({"format": FORMAT, "version": VERSION, "edits": written}), "utf-8")


def read_annotations(path: Path) -> list[Edit]:
    with blaming(path, "is not a whole mammoview annotation file", *_MISREADINGS):
        if path.stat().st_size > _LARGEST_FILE:
            raise MammoviewError(f"an annotation file may be at most {_LARGEST_FILE >> 30} GB")
        document = json.loads(path.read_bytes())
        if document["format"] != FORMAT:
            raise MammoviewError("is not a mammoview annotation file")
        if document["version"] > VERSION:
            raise MammoviewError(f"has format {document['version']}, from a newer mammoview; please upgrade")

        if document["version"] == 1:
            edits = first_format.lesion_edits(document["lesions"])
        else:
            edits = [_edit_from(written) for written in document["edits"]]
        for edit in edits:
            check_edit(edit)
        return edits


def _edit_from(written: dict[str, Any]) -> Edit:
    edit = Edit(**{key: written[key] for key in _KEYS})
    return replace(edit, replaces=tuple(edit.replaces))
