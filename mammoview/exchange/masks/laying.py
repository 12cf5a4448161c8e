"""Laying a NRRD or NIfTI mask on its image, by the directions and the origin in its header."""

from dataclasses import dataclass

import numpy as np

from mammoview.exchange.masks.placement import Placement, placement_of
from mammoview.exchange.masks.volume_files import Volume
from mammoview.imaging.header import Header
from mammoview.model.arrays import Array
from mammoview.model.errors import MammoviewError

_PARALLEL = 0.9999
_ON_A_PIXEL = 0.25
_SAME_STEP = 0.002


@dataclass(frozen=True, eq=False)
class Laid:
    """A volume's marks in the axes of its image: column, row, slice, and then the layers."""

    marks: Array
    start: Array
    size: tuple[int, ...]
    is_for_any_slice: bool = False
    """It is one slice that does not say which."""

    @property
    def marked_frames(self) -> list[int]:
        return (np.flatnonzero(self.marks.any(axis=(0, 1, 3))) + self.start[2]).tolist()

    def slice_at(self, frame: int) -> Array:
        """The box of marks as (rows, columns, layers)."""
        index = 0 if self.is_for_any_slice else frame - self.start[2]
        if not 0 <= index < self.marks.shape[2]:
            return np.zeros((1, 1, self.marks.shape[3]), self.marks.dtype)
        return self.marks[:, :, index].transpose(1, 0, 2)


def lay(volume: Volume, image: Header | None) -> Laid:
    """Without an image, or without directions, the first axis runs along a row and the second down a column."""
    as_stored = Laid(volume.marks, volume.start, volume.size, is_for_any_slice=volume.size[2] == 1)
    if image is None or volume.placement is None:
        return as_stored
    size = (image.columns, image.rows, image.frames)
    target = placement_of(image.path)
    turned = _turned(volume, volume.placement, target)
    is_as_large = volume.size[:2] == size[:2]
    if turned is None:
        if is_as_large and _is_placeholder(volume.placement):
            return as_stored
        raise MammoviewError("the mask's axes are oblique to its image's; resample it onto the image")

    laid, placement = turned
    offset = _offset(placement, target)
    is_on_image = laid.size[:2] == size[:2] and (np.abs(offset[:2]) < _ON_A_PIXEL).all()
    has_no_size = (volume.placement.steps[:2] == 1).all() and (target.steps[:2] != 1).any()
    if is_as_large and (has_no_size or not is_on_image) and _is_placeholder(volume.placement):
        return as_stored
    if laid.size == size or (laid.size[:2] == size[:2] and image.frames == 1):
        return laid
    if laid.size == (*size[:2], 1) and abs(offset[2]) < _ON_A_PIXEL and not volume.segments:
        return Laid(laid.marks, laid.start, laid.size, is_for_any_slice=True)
    return _uncropped(laid, placement, target, volume, image)


def _is_placeholder(placement: Placement) -> bool:
    """What a script writes when it saves a bare array: no origin, and the plain axes of LPS or of RAS."""
    in_plane = placement.directions[:2, :2]
    return not placement.origin.any() and (np.allclose(in_plane, np.eye(2)) or np.allclose(in_plane, -np.eye(2)))


def _turned(volume: Volume, placement: Placement, target: Placement) -> tuple[Laid, Placement] | None:
    """With its axes swapped and reversed to run as the target's do, if they can."""
    cosines = target.directions @ placement.directions.T
    order = np.abs(cosines).argmax(axis=1)
    along = cosines[range(3), order]
    if (np.abs(along) < _PARALLEL).any():
        return None
    marks = volume.marks.transpose(*order, 3)
    size = np.array(volume.size)[order]
    start = volume.start[order]
    steps = placement.steps[order]
    origin = placement.origin
    for axis in np.flatnonzero(along < 0).tolist():
        marks = np.flip(marks, axis)
        start[axis] = size[axis] - start[axis] - marks.shape[axis]
        origin = origin - target.directions[axis] * steps[axis] * (size[axis] - 1)
    return Laid(marks, start, tuple(size.tolist())), Placement(origin, target.directions, steps)


def _offset(placement: Placement, target: Placement) -> Array:
    """From the target's first pixel to this one's, in this one's steps."""
    return target.directions @ (placement.origin - target.origin) / placement.steps


def _uncropped(laid: Laid, placement: Placement, target: Placement, volume: Volume, image: Header) -> Laid:
    """Slicer may save only the box round the segments. Its origin says where that lies."""
    size = (image.columns, image.rows, image.frames)
    misfit = "the mask is {}x{}x{} pixels, but its image is {}x{}x{}"
    if volume.reference:
        reference, reference_size = volume.reference
        if sorted(reference_size) != sorted(size):
            raise MammoviewError(misfit.format(*reference_size, *size))
        if np.allclose(reference.directions[:2], target.directions[:2], atol=1e-3):
            target = reference  # The user may have given the image a pixel size in Slicer.

    offset = _offset(placement, target)
    if image.frames == 1:
        offset[2] = 0
    whole = np.rint(offset).astype(int)
    has_same_pixels = any(
        np.allclose(placement.steps[:2], steps, rtol=_SAME_STEP) for steps in (target.steps[:2], image.spacing.xy)
    )
    has_same_slices = image.frames == 1 or np.isclose(placement.steps[2], target.steps[2], rtol=_SAME_STEP)
    is_on_grid = has_same_pixels and has_same_slices and (np.abs(offset - whole) < _ON_A_PIXEL).all()
    start = laid.start + whole
    is_within = (start >= 0).all() and (start + laid.marks.shape[:3] <= size).all()
    # A smaller mask that starts at the image's corner is more likely shrunk, or another image's, than cropped.
    says_it_is_cropped = whole.any() or volume.segments
    if not (is_on_grid and is_within and says_it_is_cropped):
        raise MammoviewError(misfit.format(*laid.size, *size))
    return Laid(laid.marks, start, size)
