"""What a reader draws on a slice besides outlines."""

import math
from dataclasses import dataclass

from mammoview.model.arrays import Point
from mammoview.model.spacing import Spacing


@dataclass(frozen=True)
class Marks:
    """Changes to the calcifications that the detector marks."""

    added: tuple[Point, ...] = ()
    removed: tuple[Point, ...] = ()


@dataclass(frozen=True)
class Ruler:
    id: str
    frame: int
    start: Point
    end: Point
    author: str

    def length(self, spacing: Spacing) -> float:
        """In the spacing's unit."""
        return spacing.shown(math.dist(self.start * spacing.xy, self.end * spacing.xy))
