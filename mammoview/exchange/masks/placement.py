"""Where a grid of pixels lies in the patient, as ITK, and so Slicer, ITK-SNAP and pyradiomics, see it."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Self

import numpy as np

from mammoview.imaging.files import ImageFile
from mammoview.model.arrays import Array

if TYPE_CHECKING:
    from pydicom import Dataset

RAS_TO_LPS = np.diag([-1.0, -1.0, 1.0, 1.0])
"""It is its own inverse."""


@dataclass(frozen=True, eq=False)
class Placement:
    """In DICOM's axes (LPS) and in millimetres. The grid's axes come in the order column, row, slice."""

    origin: Array = field(default_factory=lambda: np.zeros(3))
    """The centre of the first pixel."""
    directions: Array = field(default_factory=lambda: np.eye(3))
    """A unit vector a row."""
    steps: Array = field(default_factory=lambda: np.ones(3))
    """From one column, row and slice to the next."""

    @classmethod
    def of_affine(cls, affine: Array) -> Self | None:
        """None if the matrix describes no grid."""
        vectors = affine[:3, :3].T
        if not np.isfinite(affine).all() or not np.linalg.det(vectors):
            return None
        steps = np.linalg.norm(vectors, axis=1)
        return cls(affine[:3, 3], vectors / steps[:, None], steps)

    @property
    def affine(self) -> Array:
        """From (column, row, slice, 1) to LPS."""
        affine = np.eye(4)
        affine[:3, :3] = self.directions.T * self.steps
        affine[:3, 3] = self.origin
        return affine


def placement_of(image: Path) -> Placement:
    """Where ITK puts an image file. A picture has pixels of size 1."""
    dataset = getattr(ImageFile(image).reader, "dataset", None)
    return Placement() if dataset is None else dicom_placement(dataset)


def dicom_placement(dataset: "Dataset") -> Placement:
    from mammoview.imaging.formats.dicom_tags import functional_group, number, numbers

    def position(frame: int) -> Array:
        found = numbers(functional_group(dataset, "PlanePositionSequence", frame), "ImagePositionPatient")
        return np.array(found) if len(found) == 3 else np.zeros(3)

    directions = np.eye(3)
    cosines = numbers(functional_group(dataset, "PlaneOrientationSequence"), "ImageOrientationPatient")
    if len(cosines) == 6 and np.cross(cosines[:3], cosines[3:]).any():
        directions = np.array([cosines[:3], cosines[3:], np.cross(cosines[:3], cosines[3:])])
        directions /= np.linalg.norm(directions, axis=1, keepdims=True)

    measures = functional_group(dataset, "PixelMeasuresSequence")
    sizes = numbers(dataset, "ImagerPixelSpacing") or numbers(measures, "PixelSpacing")
    row_mm, column_mm = sizes if len(sizes) == 2 and min(sizes) > 0 else (1.0, 1.0)

    last = int(number(dataset, "NumberOfFrames", 1)) - 1
    slice_mm = float((position(last) - position(0)) @ directions[2]) / last if last > 0 else 0.0
    if slice_mm < 0:
        directions[2] *= -1
    slice_mm = abs(slice_mm or number(measures, "SpacingBetweenSlices", 1)) or 1.0
    return Placement(position(0), directions, np.array([column_mm, row_mm, slice_mm]))
