"""Contours from a click or a box, and whether they hold a mass."""

from collections.abc import Iterator
from functools import cache

import numpy as np

from mammoview.detection import layers
from mammoview.detection.network import ContourNetwork
from mammoview.detection.spicules import with_spicules
from mammoview.features.core import core_of
from mammoview.imaging.polygons import clipped
from mammoview.imaging.tissue import Tissue
from mammoview.model.arrays import Point
from mammoview.model.contour import Box, Contour, Prompt
from mammoview.model.errors import MammoviewError

METHODS = {"network": "Trained network", "paper": "Region growth and active contour (the paper's)"}
_SMALLEST_BOX = 2


@cache
def network() -> ContourNetwork:
    return ContourNetwork()


def candidates(tissue: Tissue, prompt: Prompt, method: str = "network") -> Iterator[Contour]:
    """At least one contour, best first. The later ones, of other sizes, are only computed when asked for."""
    if method not in METHODS:
        raise MammoviewError(f"there is no contour method {method!r}; use {' or '.join(METHODS)}")
    prompt = _checked(tissue, prompt)
    if method == "paper":
        found = layers.grow(tissue, prompt)
    else:
        cores = network().from_box(tissue, prompt) if isinstance(prompt, Box) else network().from_click(tissue, prompt)
        found = (with_spicules(tissue, core) for core in cores)
    limits = prompt.grown(0.5) if isinstance(prompt, Box) else _limits(tissue, prompt)
    return (clipped(contour, limits) for contour in found)


def segment(tissue: Tissue, prompt: Prompt, method: str = "network") -> Contour:
    return next(candidates(tissue, prompt, method))


def mass_likeness(tissue: Tissue, contour: Contour) -> float:
    """From 0 to 1, for any contour however it was made. Under `MASS_FROM`, no mass was found in it."""
    return network().check(tissue, core_of(contour, tissue.spacing)).likeness


def _checked(tissue: Tissue, prompt: Prompt) -> Prompt:
    """The prompt, cut to the image."""
    if isinstance(prompt, Box):
        box = _on_breast(tissue, prompt, "box")
        if box.size.min() < _SMALLEST_BOX:
            raise MammoviewError(f"the box is too small: it needs at least {_SMALLEST_BOX + 1} pixels a side")
        return box
    click = _on_breast(tissue, Box(*prompt, *prompt), "click")
    return click.x0, click.y0


def _on_breast(tissue: Tissue, box: Box, name: str) -> Box:
    """The part of the box that is on the image. `name` is what an error calls it."""
    bounds = tissue.bounds
    if not ((box.high >= bounds.low) & (box.low <= bounds.high)).all():
        raise MammoviewError(f"the {name} lies outside the image")
    box = Box.around(np.clip([box.low, box.high], bounds.low + 0.5, bounds.high - 0.5))
    if not tissue.breast.touches(Box.around([box.low * tissue.spacing.xy, box.high * tissue.spacing.xy])):
        raise MammoviewError(f"the {name} is on air, outside the breast")
    return box


def _limits(tissue: Tissue, click: Point) -> Box:
    return tissue.exposed if tissue.exposed.x0 < click[0] < tissue.exposed.x1 else tissue.bounds
