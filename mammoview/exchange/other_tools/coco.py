"""COCO JSON: polygons, run-length masks and boxes."""

import warnings
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np

from mammoview.exchange.other_tools.parts import check_region
from mammoview.exchange.other_tools.shapes import (
    Bitmap,
    Geometry,
    NoRegion,
    Picture,
    Polygons,
    Shape,
    as_points,
    rectangle,
    stated_size,
)
from mammoview.imaging.header import check_size
from mammoview.model.errors import MammoviewError

_OWN_ATTRIBUTES = {"lesion", "author", "origin"}


def recognises(document: Any) -> bool:
    return isinstance(document, dict) and all(isinstance(document.get(key), list) for key in ("images", "annotations"))


def shapes(document: Any) -> Iterator[Shape]:
    # Ids are compared as text: VIA, for one, writes a number in one place and a string in the other.
    classes = {str(category["id"]): str(category["name"]) for category in document.get("categories") or []}
    pictures: dict[str, Picture] = {}
    for image in document["images"]:
        picture = Picture(str(image.get("file_name") or ""), stated_size(image.get("width"), image.get("height")))
        if pictures.setdefault(str(image["id"]), picture) != picture:
            raise MammoviewError(f"gives two images the id {image['id']}")

    for number, annotation in enumerate(document["annotations"], 1):
        attributes = annotation.get("attributes")
        if not isinstance(attributes, dict):
            attributes = {}
        picture = pictures.get(str(annotation.get("image_id")), Picture(""))
        yield Shape(
            f"annotation {annotation.get('id', number)}",
            picture,
            classes.get(str(annotation.get("category_id")), ""),
            partial(_geometry, annotation, picture),
            attributes,
            own_id=str(attributes["lesion"]) if attributes.keys() >= _OWN_ATTRIBUTES else "",
        )


def _geometry(annotation: dict[str, Any], picture: Picture) -> Geometry:
    segmentation = annotation.get("segmentation") or []
    if isinstance(segmentation, dict):
        return _run_lengths(segmentation, picture)
    if segmentation and not isinstance(segmentation[0], list):  # One polygon, without the list around it.
        segmentation = [segmentation]
    if rings := [as_points(ring) for ring in segmentation if ring]:
        return Polygons(rings)
    if annotation.get("bbox"):
        left, top, width, height = map(float, annotation["bbox"])
        turn = (annotation.get("attributes") or {}).get("rotation") or 0  # As CVAT writes it.
        return rectangle(left, top, width, height, np.radians(float(turn)))
    return NoRegion("label of the whole image")


def _run_lengths(encoded: dict[str, Any], picture: Picture) -> Bitmap:
    from pycocotools import mask as coco_masks

    height, width = map(int, encoded["size"])
    check_size(height, width)
    if picture.size and picture.size != (width, height):
        raise MammoviewError("its mask is {}x{} pixels, but its image {:g}x{:g}".format(width, height, *picture.size))
    counts = encoded["counts"]
    runs: Any = {"size": [height, width], "counts": counts}
    if isinstance(counts, list):
        if min(counts) < 0 or sum(counts) != height * width:
            raise MammoviewError("its run lengths do not add up to its size")
        runs = coco_masks.frPyObjects(runs, height, width)
    elif not _is_packed(counts):
        raise MammoviewError("its run lengths are damaged")

    left, top, columns, rows = coco_masks.toBbox(runs).astype(int)
    check_region(rows, columns)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", DeprecationWarning)  # Of how pycocotools calls NumPy.
        pixels = coco_masks.decode(runs)
    # It leaves the pixels after the last run unset, so too few runs show only on packing them again.
    if isinstance(counts, str) and not counts.encode().startswith(coco_masks.encode(pixels)["counts"]):
        raise MammoviewError("its run lengths do not add up to its size")
    return Bitmap(pixels[top : top + rows, left : left + columns] != 0, left, top)


def _is_packed(counts: str) -> bool:
    """pycocotools reads past the end of a string whose last character says that more follow."""
    return bool(counts) and min(counts) >= "0" and max(counts) <= "o" and counts[-1] < "P"
