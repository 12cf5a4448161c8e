"""The file in which readers exchange their contours and labels. Images are named only by the hash of their pixels."""

import json
from collections.abc import Iterable
from pathlib import Path

from mammoview.exchange.outputs import replacing
from mammoview.model.errors import MammoviewError, blaming
from mammoview.model.lesion import Lesion
from mammoview.store.annotations import from_document, to_document

FORMAT, VERSION = "mammoview annotations", 1
SUFFIX = ".mvann"
_LARGEST_FILE = 1 << 30


def write_annotations(path: Path, lesions: Iterable[Lesion]) -> None:
    with replacing(path) as draft:
        document = {"format": FORMAT, "version": VERSION, "lesions": [to_document(lesion) for lesion in lesions]}
        draft.write_text(json.dumps(document), "utf-8")


def read_annotations(path: Path) -> list[Lesion]:
    with blaming(path, "is not a whole mammoview annotation file", ValueError, KeyError, TypeError, RecursionError):
        if path.stat().st_size > _LARGEST_FILE:
            raise MammoviewError(f"an annotation file may be at most {_LARGEST_FILE >> 30} GB")
        document = json.loads(path.read_bytes())
        if document["format"] != FORMAT:
            raise MammoviewError("is not a mammoview annotation file")
        if document["version"] > VERSION:
            raise MammoviewError(f"has format {document['version']}, from a newer mammoview; please upgrade")
        return [from_document(lesion) for lesion in document["lesions"]]
