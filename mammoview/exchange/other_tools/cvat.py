"""CVAT's XML, as exported by "CVAT for images 1.1"."""

import math
import re
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from xml.etree.ElementTree import Element

import numpy as np

from mammoview.exchange.other_tools.parts import check_region
from mammoview.exchange.other_tools.shapes import (
    Bitmap,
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
    stated_size,
)
from mammoview.model.arrays import Array
from mammoview.model.errors import MammoviewError


def recognises(start: str) -> bool:
    return bool(re.search(r"<annotations[\s>]", start))


def shapes(path: Path) -> Iterator[Shape]:
    from defusedxml import ElementTree

    root = ElementTree.parse(path).getroot()
    if root.find("track") is not None:
        raise MammoviewError('holds the tracks of a video; export it as "CVAT for images"')
    for image in root.iterfind("image"):
        picture = Picture(image.get("name", ""), stated_size(image.get("width"), image.get("height")))
        # A tag labels the whole image, much as a box that is ticked.
        tags: dict[str, object] = {}
        for tag in image.iterfind("tag"):
            tags |= {tag.get("label", ""): True} | _attributes(tag)

        # Polygons with one label and group id are the parts of one object.
        groups: dict[object, list[tuple[int, Element]]] = {}
        for number, element in enumerate(image, 1):
            is_part = element.tag == "polygon" and element.get("group_id", "0") != "0"
            key = (element.get("label"), element.get("group_id")) if is_part else number
            if element.tag != "tag":
                groups.setdefault(key, []).append((number, element))

        for group in groups.values():
            number, first = group[0]
            place = f"image {image.get('id', '?')}, shape {number}"
            geometry = partial(_geometry, [element for _, element in group])
            yield Shape(place, picture, first.get("label", ""), geometry, tags | _attributes(first))


def _attributes(element: Element) -> dict[str, object]:
    values = {attribute.get("name", ""): attribute.text for attribute in element.iterfind("attribute")}
    return {name: value for name, value in values.items() if value != "__undefined__"}


def _geometry(group: list[Element]) -> Geometry:
    element = group[0]
    turn = math.radians(float(element.get("rotation", 0)))
    match element.tag:
        case "polygon":
            return Polygons([_points(part) for part in group])
        case "box":
            left, top, right, bottom = (float(element.attrib[name]) for name in ("xtl", "ytl", "xbr", "ybr"))
            return rectangle(left, top, right - left, bottom - top, turn)
        case "ellipse":
            x, y, x_radius, y_radius = (float(element.attrib[name]) for name in ("cx", "cy", "rx", "ry"))
            return ellipse(x, y, x_radius, y_radius, turn)
        case "points":
            return Points(_points(element))
        case "polyline":
            return polyline(_points(element))
        case "mask":
            return _bitmap(element)
    return NoRegion(element.tag)


def _points(element: Element) -> Array:
    return as_points([float(number) for number in re.split("[,;]", element.attrib["points"].strip("; "))])


def _bitmap(element: Element) -> Bitmap:
    """Runs of off and on in turn, along the rows of the shape's box."""
    left, top, width, height = (int(float(element.attrib[name])) for name in ("left", "top", "width", "height"))
    check_region(height, width)
    runs = [int(run) for run in element.attrib["rle"].split(",")]
    if min(runs) < 0 or sum(runs) != height * width:
        raise MammoviewError("its run lengths do not add up to its size")
    is_on = np.arange(len(runs)) % 2 == 1
    return Bitmap(np.repeat(is_on, runs).reshape(height, width), left, top)
