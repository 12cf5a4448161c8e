"""labelme's JSON: one file an image, which may be embedded in it."""

import base64
import io
import math
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np

from mammoview.exchange.other_tools.parts import check_region
from mammoview.exchange.other_tools.shapes import (
    Bitmap,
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
    stated_size,
)
from mammoview.model.errors import MammoviewError


def recognises(document: Any) -> bool:
    return isinstance(document, dict) and isinstance(document.get("shapes"), list)


def shapes(document: Any) -> Iterator[Shape]:
    size = stated_size(document.get("imageWidth"), document.get("imageHeight"))
    picture = Picture(str(document.get("imagePath") or ""), size, embedded=document.get("imageData") or "")

    # Polygons with one label and group id are the parts of one object.
    groups: dict[object, list[tuple[int, Any]]] = {}
    for number, shape in enumerate(document["shapes"], 1):
        is_part = _kind(shape) == "polygon" and shape.get("group_id") is not None
        key = (str(shape.get("label")), str(shape["group_id"])) if is_part else number
        groups.setdefault(key, []).append((number, shape))

    for group in groups.values():
        number, first = group[0]
        attributes = (document.get("flags") or {}) | (first.get("flags") or {}) | (first.get("attributes") or {})
        geometry = partial(_geometry, [shape for _, shape in group])
        yield Shape(f"shape {number}", picture, str(first.get("label") or ""), geometry, attributes)


def _kind(shape: dict[str, Any]) -> str:
    return shape.get("shape_type") or "polygon"  # Early versions had no other.


def _geometry(group: list[dict[str, Any]]) -> Geometry:
    shape = group[0]
    points = as_points(shape["points"])
    match _kind(shape):
        case "polygon":
            return Polygons([as_points(part["points"]) for part in group])
        case "rectangle" | "oriented_rectangle" | "rotation":
            return Bounds(points)
        case "circle":
            centre, on_edge = points
            radius = math.dist(centre, on_edge)
            return ellipse(centre[0], centre[1], radius, radius)
        case "point" | "points":
            return Points(points)
        case "linestrip":
            return polyline(points)
        case "line":
            return NoRegion("line")
        case "mask":
            return _bitmap(shape["mask"], *points[0].astype(int))
    raise MammoviewError(f"its shape_type {_kind(shape)!r} is not known")


def _bitmap(encoded: str, left: int, top: int) -> Bitmap:
    """A PNG of the shape's box alone."""
    from PIL import PngImagePlugin

    try:
        picture = PngImagePlugin.PngImageFile(io.BytesIO(base64.b64decode(encoded)))
        check_region(picture.height, picture.width)
        return Bitmap(np.asarray(picture.convert("L")) != 0, left, top)
    except SyntaxError as error:  # Pillow's word for a broken file.
        raise MammoviewError("its mask is not a whole PNG") from error
