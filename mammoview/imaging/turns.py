"""How a picture's EXIF or TIFF Orientation turns its stored pixels upright."""

from dataclasses import dataclass

import numpy as np

from mammoview.model.arrays import Array

EXIF_ORIENTATION = 274


@dataclass(frozen=True)
class Turn:
    """First the axes are swapped, then flipped."""

    transposed: bool = False
    flip_x: bool = False
    flip_y: bool = False

    def __bool__(self) -> bool:
        return self.transposed or self.flip_x or self.flip_y

    @classmethod
    def of_exif(cls, orientation: object) -> "Turn":
        return cls(
            transposed=orientation in (5, 6, 7, 8),
            flip_x=orientation in (2, 3, 6, 7),
            flip_y=orientation in (3, 4, 7, 8),
        )

    @property
    def exif(self) -> int:
        return next(orientation for orientation in range(1, 9) if self.of_exif(orientation) == self)

    def upright(self, stored: Array) -> Array:
        return self._flipped(stored.T if self.transposed else stored)

    def stored(self, upright: Array) -> Array:
        flipped = self._flipped(upright)
        return flipped.T if self.transposed else flipped

    def stored_points(self, upright: Array, rows: int, columns: int) -> Array:
        """For (x, y) on the upright picture of an image that is stored with so many rows and columns."""
        last = np.array([rows, columns] if self.transposed else [columns, rows]) - 1
        flipped = np.where([self.flip_x, self.flip_y], last - upright, upright)
        return flipped[..., ::-1] if self.transposed else flipped

    def _flipped(self, pixels: Array) -> Array:
        return pixels[:: -1 if self.flip_y else 1, :: -1 if self.flip_x else 1]
