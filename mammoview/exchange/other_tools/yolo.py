"""YOLO: a text file for each image, with a class number and then a box or a polygon, in fractions, on each line."""

import re
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

from mammoview.exchange.other_tools.shapes import Geometry, Picture, Polygons, Shape, as_points, rectangle
from mammoview.imaging.files import IMAGE_SUFFIXES
from mammoview.model.errors import MammoviewError, blaming

_LINE = re.compile(r"\s*\d+(\.0*)?([ \t]+[-+.\deE]+){4}")
_LARGEST_NAMES_FILE = 1 << 18
_FOLDERS_UP = 4
_OVERHANG = 0.05


def recognises(start: str) -> bool:
    return bool(_LINE.match(start))


def is_names_file(path: Path) -> bool:
    name = path.name.lower()
    return name.endswith((".yaml", ".yml", ".names")) or name in ("classes.txt", "labels.txt", "_darknet.labels")


class ClassLists:
    """The names of the classes, from the nearest names file. Each folder is looked through once."""

    def __init__(self) -> None:
        self._by_folder: dict[Path, dict[str, Any]] = {}

    def settings_for(self, labels: Path) -> dict[str, Any]:
        """As in a data.yaml, with `names` by number. Empty if there is no such file."""
        for folder in labels.absolute().parents[:_FOLDERS_UP]:
            if folder not in self._by_folder:
                self._by_folder[folder] = _settings_in(folder)
            if self._by_folder[folder]:
                return self._by_folder[folder]
        return {}


def shapes(path: Path, class_lists: ClassLists) -> Iterator[Shape]:
    settings = class_lists.settings_for(path)
    names = settings.get("names", {})
    picture = Picture(_image_name(path), in_fractions=True)
    for number, line in enumerate(path.read_text("utf-8-sig").splitlines(), 1):
        if not line.strip():
            continue
        first, *words = line.split()
        class_number = first.partition(".")[0]
        if "kpt_shape" in settings:  # Key points follow the box.
            words = words[:4]
        remark = "" if class_number in names else f"no names file says what class {first} is; it was taken as a mass"
        yield Shape(f"line {number}", picture, names.get(class_number, ""), partial(_geometry, words), remark=remark)


def _settings_in(folder: Path) -> dict[str, Any]:
    try:
        files = [path for path in sorted(folder.iterdir()) if is_names_file(path) and path.is_file()]
    except PermissionError:
        return {}
    found = {path.name: settings for path in files if (settings := _settings(path))}
    first = next(iter(found.values()), {})
    if any(settings["names"] != first["names"] for settings in found.values()):
        raise MammoviewError(f"the names files {' and '.join(found)} differ; keep only the one that is meant")
    return first


def _settings(path: Path) -> dict[str, Any]:
    import yaml

    if path.stat().st_size > _LARGEST_NAMES_FILE:
        return {}
    with blaming(path, "cannot be read as a list of class names", ValueError, RecursionError, yaml.YAMLError):
        text = path.read_text("utf-8-sig", "replace")
        if path.suffix.lower() not in (".yaml", ".yml"):
            settings = {"names": [] if recognises(text) else text.strip().splitlines()}
        elif re.search(r"^names\s*:", text, re.MULTILINE):
            settings = yaml.load(text, yaml.BaseLoader)  # It makes only strings, lists and mappings.
        else:
            return {}
        names: Any = settings["names"]
        if isinstance(names, list):
            names = {str(number): name for number, name in enumerate(names)}
        if not isinstance(names, dict) or not all(isinstance(name, str) for name in names.values()):
            raise MammoviewError("its names are not a list of words")
    return settings | {"names": names} if names else {}


def _image_name(labels: Path) -> str:
    """The image lies beside its labels, or at the same place under `images` as they do under `labels`."""
    folders = [labels.absolute().parent]
    parts = folders[0].parts
    if "labels" in parts:
        last = len(parts) - 1 - parts[::-1].index("labels")
        folders.insert(0, Path(*parts[:last], "images", *parts[last + 1 :]))
    for folder in folders:
        for suffix in (*IMAGE_SUFFIXES, *map(str.upper, IMAGE_SUFFIXES)):
            if (image := folder / f"{labels.stem}{suffix}").is_file():
                return str(image)
    return labels.stem


def _geometry(words: list[str]) -> Geometry:
    numbers = [float(word) for word in words]
    if len(numbers) < 4:
        raise MammoviewError("it has too few numbers for a box")
    if len(numbers) == 6 and words[-1].isdigit() and "." in words[-2] and numbers[-1] >= 1:
        numbers.pop()  # A tracked box ends in its track's number.
    if len(numbers) % 2:  # A prediction ends in its confidence.
        numbers.pop()
    if not all(-_OVERHANG <= number <= 1 + _OVERHANG for number in numbers):
        raise MammoviewError("its numbers are not fractions of the image's size, from 0 to 1")
    if len(numbers) == 4:
        x, y, width, height = numbers
        return rectangle(x - width / 2, y - height / 2, width, height)
    return Polygons([as_points(numbers)])
