"""The VGG Image Annotator, versions 1 to 3: projects, and exports as JSON or CSV."""

import json
import re
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from mammoview.exchange.other_tools.attributes import as_text, is_yes
from mammoview.exchange.other_tools.shapes import (
    Bounds,
    Geometry,
    NoRegion,
    Picture,
    Points,
    Polygons,
    Shape,
    as_points,
    ellipse,
    polyline,
    rectangle,
)
from mammoview.exchange.tables import read_table
from mammoview.model.errors import MammoviewError

_COLUMNS_OF_2 = ("filename", "region_shape_attributes")
_COLUMNS_OF_3 = ("file_list", "spatial_coordinates", "metadata")
_SHAPES_OF_3 = dict(
    enumerate(
        ("point", "rect", "circle", "ellipse", "line", "polyline", "polygon", "extreme rect", "extreme circle"), 1
    )
)
# Attributes that may hold such words as "nipple" or "cancer" without saying what the region is.
_NO_CLASS = re.compile(
    r"note|comment|remark|descr|history|previous|prior|locat|posit|quadrant|side|lateral|breast|tissue|dens|assoc|"
    r"patient|author"
)
_NO = ("", "false", "no", "n", "0", "none", "absent")


def recognises(document: Any) -> bool:
    return isinstance(document, dict) and (_is_version_3(document) or bool(_images_of_2(document)))


def recognises_table(start: str) -> bool:
    return any(all(column in start for column in columns) for columns in (_COLUMNS_OF_2, _COLUMNS_OF_3))


def shapes(document: Any) -> Iterator[Shape]:
    return _shapes_of_3(document) if _is_version_3(document) else _shapes_of_2(document)


def table_shapes(path: Path, start: str) -> Iterator[Shape]:
    return _table_shapes_of_2(path) if _COLUMNS_OF_2[1] in start else _table_shapes_of_3(path, start)


def _shape(
    place: str, image: str, geometry: Callable[[], Geometry], of_region: dict[str, Any], of_file: dict[str, Any]
) -> Shape:
    """VIA has no classes, so whatever the region's attributes say is taken as its class."""
    attributes = _ticked(of_region)
    words = []
    for name, value in as_text(attributes).items():
        if not _NO_CLASS.search(name) and value.lower() not in _NO:
            words.append(name if is_yes(value) else value)
    return Shape(place, Picture(str(image or "")), " ".join(words), geometry, _ticked(of_file) | attributes)


def _ticked(attributes: dict[str, Any]) -> dict[str, Any]:
    """A group of check boxes, as the names of those that are ticked."""
    return {
        name: " ".join(option for option in value if value[option]) if isinstance(value, dict) else value
        for name, value in attributes.items()
    }


def _images_of_2(document: dict[str, Any]) -> list[dict[str, Any]]:
    images = document.get("_via_img_metadata", document).values()
    return [image for image in images if isinstance(image, dict) and {"filename", "regions"} <= image.keys()]


def _shapes_of_2(document: dict[str, Any]) -> Iterator[Shape]:
    definitions = document.get("_via_attributes", {})
    for image_number, image in enumerate(_images_of_2(document), 1):
        of_file = _worded_2(image.get("file_attributes") or {}, definitions.get("file", {}))
        regions = image["regions"]
        if isinstance(regions, dict):  # Version 1.
            regions = regions.values()
        for number, region in enumerate(filter(None, regions), 1):
            of_region = _worded_2(region.get("region_attributes") or {}, definitions.get("region", {}))
            geometry = partial(_geometry_of_2, region.get("shape_attributes", {}))
            yield _shape(f"image {image_number}, region {number}", image["filename"], geometry, of_region, of_file)


def _worded_2(attributes: dict[str, Any], definitions: dict[str, Any]) -> dict[str, Any]:
    """An option that is only a number or a letter is replaced by its description, which a project has."""
    worded = dict(attributes)
    for name, value in attributes.items():
        if isinstance(value, str) and len(value) < 3 and "rads" not in name.lower():
            worded[name] = definitions.get(name, {}).get("options", {}).get(value) or value
    return worded


def _table_shapes_of_2(path: Path) -> Iterator[Shape]:
    for row in read_table(path, _COLUMNS_OF_2):
        region, of_region, of_file = (
            json.loads(row.text(column) or "{}")
            for column in ("region_shape_attributes", "region_attributes", "file_attributes")
        )
        if region:  # An image with no regions has a row too.
            yield _shape(f"row {row.line}", row.text("filename"), partial(_geometry_of_2, region), of_region, of_file)


def _geometry_of_2(region: dict[str, Any]) -> Geometry:
    match region["name"]:
        case "polygon" | "polyline":
            points = as_points(list(zip(region["all_points_x"], region["all_points_y"], strict=True)))
            return Polygons([points]) if region["name"] == "polygon" else polyline(points)
        case "rect":
            return rectangle(region["x"], region["y"], region["width"], region["height"])
        case "circle":
            return ellipse(region["cx"], region["cy"], region["r"], region["r"])
        case "ellipse":
            return ellipse(region["cx"], region["cy"], region["rx"], region["ry"], region.get("theta", 0))
        case "point":
            return Points(as_points([region["cx"], region["cy"]]))
    raise MammoviewError(f"its shape {region['name']!r} is not known")


def _is_version_3(document: dict[str, Any]) -> bool:
    return all(isinstance(document.get(key), dict) for key in ("file", "metadata", "attribute"))


def _shapes_of_3(document: dict[str, Any]) -> Iterator[Shape]:
    entries = []
    for key, entry in document["metadata"].items():
        view = str(entry["vid"])
        files = document["view"][view]["fid_list"] if "view" in document else [view]
        names = [document["file"][str(file)]["fname"] for file in files]
        entries.append((f"region {key}", names, entry.get("xy"), entry.get("av") or {}))
    return _regions_of_3(entries, document["attribute"])


def _table_shapes_of_3(path: Path, start: str) -> Iterator[Shape]:
    definitions = re.search(r"^# ATTRIBUTES? = (\{.*\})", start, re.MULTILINE)
    entries = []
    for row in read_table(path, _COLUMNS_OF_3):
        names, numbers, values = (json.loads(row.text(column)) for column in _COLUMNS_OF_3)
        entries.append((f"row {row.line}", names, numbers, values))
    return _regions_of_3(entries, json.loads(definitions[1]) if definitions else {})


def _regions_of_3(entries: list[tuple[str, Any, Any, Any]], definitions: dict[str, Any]) -> Iterator[Shape]:
    """Each entry has its place, its view's files, its coordinates, and values by attribute id."""
    of_files: dict[str, dict[str, str]] = {}
    for _, names, numbers, values in entries:
        if not numbers:
            of_files.setdefault(names[0], {}).update(_worded_3(values, definitions))
    for place, names, numbers, values in entries:
        if numbers:
            name = names[0] if len(names) == 1 else ""  # In a view of two images it could be on either.
            geometry = partial(_geometry_of_3, numbers)
            yield _shape(place, name, geometry, _worded_3(values, definitions), of_files.get(name, {}))


def _worded_3(values: dict[str, Any], definitions: dict[str, Any]) -> dict[str, str]:
    worded = {}
    for key, value in values.items():
        definition = definitions.get(key, key)
        if isinstance(definition, str):  # Early exports give the name alone.
            worded[definition] = str(value)
        elif options := definition.get("options"):
            worded[definition["aname"]] = " ".join(options.get(option, option) for option in str(value).split(","))
        else:
            worded[definition["aname"]] = str(value)
    return worded


def _geometry_of_3(coordinates: list[float]) -> Geometry:
    kind, *numbers = coordinates
    match _SHAPES_OF_3.get(int(kind)):
        case "point":
            return Points(as_points(numbers))
        case "rect":
            return rectangle(*numbers)
        case "circle":
            x, y, radius = numbers
            return ellipse(x, y, radius, radius)
        case "ellipse":
            return ellipse(*numbers)
        case "line":
            return NoRegion("line")
        case "polyline":
            return polyline(as_points(numbers))
        case "polygon":
            return Polygons([as_points(numbers)])
        case "extreme rect":
            return Bounds(as_points(numbers))
        case "extreme circle":
            return _circle_through(numbers)
    raise MammoviewError(f"its shape {kind} is not known")


def _circle_through(numbers: list[float]) -> Bounds:
    """The centre is as far from the second and third points as from the first."""
    first, *others = as_points(numbers)
    offsets = np.array(others) - first
    to_centre = np.linalg.solve(2 * offsets, (offsets**2).sum(axis=1))
    x, y = first + to_centre
    radius = float(np.hypot(*to_centre))
    return ellipse(x, y, radius, radius)
