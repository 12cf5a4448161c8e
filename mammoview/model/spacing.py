"""The size of a pixel, and where that knowledge came from."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from mammoview.model.arrays import Array
from mammoview.model.errors import MammoviewError

SMALLEST_MM = 0.005
LARGEST_MM = 2.0
TYPICAL_FIELD_MM = 260.0
_MOST_ASPECT = 6.0


@dataclass(frozen=True)
class Spacing:
    """Distances between rows and between columns. If not `known`, they are a guess that is never shown as a size."""

    row_mm: float
    column_mm: float
    source: str = "given by the user"
    known: bool = True

    def __post_init__(self) -> None:
        if not self.plausible(self.row_mm, self.column_mm):
            raise MammoviewError(
                f"a pixel of {self.row_mm:g} by {self.column_mm:g} mm is not plausible; "
                f"give millimetres, from {SMALLEST_MM:g} to {LARGEST_MM:g}"
            )

    @staticmethod
    def plausible(*sizes_mm: float) -> bool:
        return all(SMALLEST_MM <= size <= LARGEST_MM for size in sizes_mm)

    @classmethod
    def estimated(cls, rows: int, columns: int, aspect: float = 1.0) -> Self:
        """What the spacing would be if the image were a whole mammogram. `aspect` is a pixel's height over width."""
        if not 1 / _MOST_ASPECT <= aspect <= _MOST_ASPECT:
            aspect = 1.0
        longer_side = max(aspect, 1.0)
        size = min(max(TYPICAL_FIELD_MM * longer_side / max(rows * aspect, columns), 0.04), 0.3)
        width = size / longer_side
        return cls(width * aspect, width, "estimated from the image's size", known=False)

    @property
    def xy(self) -> Array:
        """Multiply (x, y) in pixels by this to get millimetres."""
        return np.array([self.column_mm, self.row_mm])

    @property
    def unit(self) -> str:
        return "mm" if self.known else "px"

    def shown(self, length_mm: float, power: int = 1) -> float:
        """A length (or an area, with power 2) in `unit`."""
        return length_mm if self.known else length_mm / self.row_mm**power
