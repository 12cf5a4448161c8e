"""Where a grid of pixels lies in the patient, as ITK, and so Slicer, ITK-SNAP and pyradiomics, see it."""

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Self

import numpy as np

from mammoview.imaging.files import ImageFile
from mammoview.imaging.header import Header
from mammoview.model.arrays import Array

if TYPE_CHECKING:
    from pydicom import Dataset

RAS_TO_LPS = np.diag([-1.0, -1.0, 1.0, 1.0])
"""It is its own inverse."""
_WITH_FUNCTIONAL_GROUPS = ("Breast Tomosynthesis", "Multi-frame Grayscale", "Enhanced")
_WITH_IMAGER_SPACING = ("Digital Mammography", "Digital X-Ray", "Computed Radiography")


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


def placement_for(header: Header) -> Placement | None:
    """For an export: its DICOM file's place in ITK, but always with the pixel size that is measured with here."""
    if not header.is_dicom:
        return None
    placement = placement_of(header.path)
    if header.spacing.known and not np.allclose(placement.steps[:2], header.spacing.xy, rtol=1e-4):
        return replace(placement, steps=np.append(header.spacing.xy, placement.steps[2]))
    return placement


def placement_of(image: Path) -> Placement:
    """Where ITK puts an image file. A picture has pixels of size 1."""
    dataset = getattr(ImageFile(image).reader, "dataset", None)
    return Placement() if dataset is None else dicom_placement(dataset)


def dicom_placement(dataset: "Dataset") -> Placement:
    """ITK goes by the SOP class in choosing the tags, so its pixel size is not always the one that is measured with."""
    from pydicom import Dataset

    from mammoview.imaging.formats.dicom_tags import functional_group, number, numbers

    kind = getattr(dataset.get("SOPClassUID"), "name", "")
    has_groups = kind.startswith(_WITH_FUNCTIONAL_GROUPS)

    def in_group(keyword: str, frame: int = 0) -> Dataset:
        group = functional_group(dataset, keyword, frame)
        return Dataset() if has_groups and group is dataset else group

    def position(frame: int) -> Array:
        found = numbers(in_group("PlanePositionSequence", frame), "ImagePositionPatient")
        return np.array(found) if len(found) == 3 else np.zeros(3)

    directions = np.eye(3)
    cosines = numbers(functional_group(dataset, "PlaneOrientationSequence"), "ImageOrientationPatient")
    if len(cosines) == 6 and np.cross(cosines[:3], cosines[3:]).any():
        directions = np.array([cosines[:3], cosines[3:], np.cross(cosines[:3], cosines[3:])])
        directions /= np.linalg.norm(directions, axis=1, keepdims=True)

    measures = in_group("PixelMeasuresSequence")
    sizes = numbers(measures, "PixelSpacing")
    if kind.startswith(_WITH_IMAGER_SPACING):
        sizes = numbers(dataset, "ImagerPixelSpacing")
    elif "Secondary Capture" in kind:
        sizes = sizes or numbers(dataset, "NominalScannedPixelSpacing")

    positions = np.array([position(frame) for frame in range(int(number(dataset, "NumberOfFrames", 1)) or 1)])
    gaps = np.diff(positions @ directions[2])
    slice_mm = number(measures, "SpacingBetweenSlices", 0)
    if gaps.any() and np.allclose(gaps, gaps.mean(), atol=1e-3):
        slice_mm = float(gaps.mean())
    elif gaps.any() or (has_groups and not (slice_mm and positions.any())):  # ITK gives up on all three sizes.
        sizes = []
        slice_mm = 1
    if slice_mm < 0:
        directions[2] *= -1
    row_mm, column_mm = sizes if len(sizes) == 2 and min(sizes) > 0 else (1.0, 1.0)
    return Placement(positions[0], directions, np.array([column_mm, row_mm, abs(slice_mm) or 1.0]))
