"""Telling the tools' files apart by what they hold, and reading one or a folder of them."""

import json
from collections.abc import Iterable, Sequence
from pathlib import Path

from mammoview.exchange.lesion_table import Record, Skipped
from mammoview.exchange.other_tools import TOOL_SUFFIXES, coco, cvat, labelme, via, yolo
from mammoview.exchange.other_tools.records import RecordMaker
from mammoview.exchange.other_tools.shapes import MISREADINGS, Shape
from mammoview.imaging.files import files_under
from mammoview.model.errors import FileError, MammoviewError, NoLesionsError, blaming

NAMES = "COCO, labelme, CVAT, VIA or YOLO"
LARGEST_FILE = 256 << 20
_START = 1 << 16


def is_tool_file(path: Path) -> bool:
    """A lesion table may be named .csv or .txt too, so those are told by their first lines."""
    with blaming(path, "cannot be opened"):
        match path.suffix.lower():
            case ".csv":
                return via.recognises_table(_start(path))
            case ".txt":
                return path.name.lower() == "classes.txt" or yolo.recognises(_start(path))
    return path.suffix.lower() in TOOL_SUFFIXES


def read_file(path: Path) -> list[Record | Skipped]:
    """A YOLO names file stands for the labels in and under its folder."""
    class_lists = yolo.ClassLists()
    with blaming(path, "cannot be opened"):
        is_names_file = yolo.is_names_file(path) and not yolo.recognises(_start(path))
    if is_names_file:
        rows = read_files([file for file in files_under(path.parent) if file.suffix.lower() == ".txt"])
        if not rows:
            raise FileError(path, "has no YOLO labels in or under its folder")
        return rows

    shapes = _shapes(path, class_lists)
    if shapes is None:
        raise FileError(path, f"is not a {NAMES} annotation file")
    if not shapes:
        raise NoLesionsError(path, "holds no shapes")
    return list(RecordMaker().records(path, shapes))


def read_files(files: Sequence[Path]) -> list[Record | Skipped]:
    """Those of a folder's files that are annotations. The others are passed over."""
    maker = RecordMaker()
    class_lists = yolo.ClassLists()
    rows: list[Record | Skipped] = []
    for path in files:
        try:
            rows += maker.records(path, _shapes(path, class_lists) or [])
        except FileError as error:
            rows.append(Skipped(str(error.path), error.cause))
    return rows


def _shapes(path: Path, class_lists: yolo.ClassLists) -> list[Shape] | None:
    """None if it is no tool's file."""
    # ElementTree's ParseError is a SyntaxError.
    with blaming(path, "cannot be read as annotations; it may be cut off or damaged", SyntaxError, *MISREADINGS):
        shapes: Iterable[Shape] | None = None
        match path.suffix.lower():
            case ".json":
                shapes = _json_shapes(_within_limit(path))
            case ".xml" if cvat.recognises(_start(path)):
                shapes = cvat.shapes(_within_limit(path))
            case ".csv" if via.recognises_table(_start(path)):
                shapes = via.table_shapes(_within_limit(path), _start(path))
            case ".txt" if yolo.recognises(_start(path)):
                shapes = yolo.shapes(_within_limit(path), class_lists)
        return None if shapes is None else list(shapes)


def _json_shapes(path: Path) -> Iterable[Shape] | None:
    document = json.loads(path.read_bytes())
    for tool in (coco, labelme, via):
        if tool.recognises(document):
            shapes: Iterable[Shape] = tool.shapes(document)
            return shapes
    return None


def _start(path: Path) -> str:
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        return file.read(_START)


def _within_limit(path: Path) -> Path:
    if path.stat().st_size > LARGEST_FILE:
        raise MammoviewError(f"another tool's annotation file may be at most {LARGEST_FILE >> 20} MB")
    return path
