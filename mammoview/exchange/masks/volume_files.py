"""Reading NRRD and NIfTI label maps.

The formats' libraries read the headers. The voxels are inflated here, a slice at a time, because the libraries
would hold all of them, and pynrrd sets no bound on what a file expands to. Only the box round the marks is kept.
"""

import bz2
import gzip
import io
import math
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from mammoview.exchange.masks.limits import MOST_LAYERS, MOST_SLICE_BYTES, check_mask_size
from mammoview.exchange.masks.placement import RAS_TO_LPS, Placement
from mammoview.exchange.other_tools.class_names import is_no_mass
from mammoview.imaging.files import file_state
from mammoview.model.arrays import Array
from mammoview.model.errors import MammoviewError, blaming

_GZIP = b"\x1f\x8b"
_NIFTI_1 = b"n+1\0"
_NIFTI_2 = b"n+2\0"
_LONGEST_HEADER = 4_000_000
_MOST_TEXT_BYTES = 40_000_000
_SPATIAL_KINDS = ("domain", "space", "???", "none")
_SPACES_TO_LPS = {
    "right-anterior-superior": RAS_TO_LPS,
    "ras": RAS_TO_LPS,
    "left-anterior-superior": np.diag([1.0, -1.0, 1.0, 1.0]),
    "las": np.diag([1.0, -1.0, 1.0, 1.0]),
}


@dataclass(frozen=True)
class Segment:
    """One of Slicer's."""

    name: str
    layer: int
    value: int

    @property
    def may_be_a_mass(self) -> bool:
        """Unless its name says that it is something else."""
        return not is_no_mass(self.name)


@dataclass(frozen=True, eq=False)
class Volume:
    """Sizes and indices are in the order of the file's own axes, the fastest first."""

    size: tuple[int, ...]
    marks: Array
    """The smallest box that holds all that is not zero: three axes, and then the layers."""
    start: Array
    """The index of that box's first voxel."""
    placement: Placement | None
    segments: list[Segment] = field(default_factory=list)
    reference: tuple[Placement, tuple[int, ...]] | None = None
    """The place and size of the image that Slicer says it was drawn on."""
    is_colour: bool = False
    """The layers are red, green and blue."""


def is_volume(path: Path) -> bool:
    """By content. Of all that is gzipped, only NIfTI can be a mask."""
    with blaming(path, "cannot be opened"), path.open("rb") as file:
        start = file.read(348)
    return start.startswith((b"NRRD", _GZIP)) or start[344:] == _NIFTI_1 or start[4:8] == _NIFTI_2


def read_volume(path: Path) -> Volume:
    return _read(path, file_state(path))


@lru_cache(maxsize=1)  # Consecutive rows often take different slices of one volume.
def _read(path: Path, state: tuple[int, ...]) -> Volume:
    with blaming(path, "cannot be read; it may be cut off or damaged", Exception), path.open("rb") as file:
        start = file.peek(4)
        if start.startswith(b"NRRD"):
            return _nrrd(file)
        return _nifti(gzip.GzipFile(fileobj=file) if start.startswith(_GZIP) else file)


def nrrd_header(file: io.BufferedIOBase) -> dict[str, Any]:
    """Leaves the file at the first voxel."""
    import nrrd

    top = file.read(_LONGEST_HEADER)
    end = re.search(rb"\r?\n\r?\n", top)
    # As text, since pynrrd would drop the letters of a segment's name that are not ASCII.
    header = nrrd.read_header(top[: end.start() if end else None].decode(errors="replace").split("\n"))
    if "data file" in header or "datafile" in header:
        raise MammoviewError("its voxels are in another file; save it as one .nrrd")
    if not end:
        raise MammoviewError("its header has no end")
    file.seek(end.end())
    return header


def _nrrd(file: io.BufferedIOBase) -> Volume:
    header = nrrd_header(file)
    sizes = [int(size) for size in header["sizes"]]
    kinds = [kind.lower() for kind in header.get("kinds", [])]
    vectors = [vector for vector in header.get("space directions", []) if vector is not None]
    vectors = [vector for vector in vectors if np.isfinite(vector).all()]
    has_layers = len(sizes) == 4 or 0 < len(vectors) < len(sizes) or bool(kinds and kinds[0] not in _SPATIAL_KINDS)
    layers_come_last = bool(kinds) and kinds[0] in _SPATIAL_KINDS and kinds[-1] not in _SPATIAL_KINDS
    layers = 1
    if has_layers:
        layers = sizes.pop(-1 if layers_come_last else 0)
    size = _three_sizes(sizes)

    dtype = _nrrd_type(header)
    _check(size, layers, dtype)
    stream = _nrrd_stream(file, header, math.prod(size) * layers * dtype.itemsize)
    marks, start = _marks(_slices(stream, size, layers, dtype, layers_come_last), layers)
    is_colour = layers in (3, 4) and bool(kinds) and ("color" in kinds[0] or kinds[0] == "vector")
    placement = _nrrd_placement(header, vectors)
    return Volume(size, marks, start, placement, _segments(header), _reference(header), is_colour)


def _nrrd_type(header: dict[str, Any]) -> np.dtype:
    """NRRD has forty names for its types. pynrrd knows them, and tells by reading one voxel."""
    import nrrd

    one_voxel = {"dimension": 1, "sizes": np.array([1]), "encoding": "raw", "type": header["type"]}
    one_voxel["endian"] = header.get("endian", "little")
    return nrrd.read_data(one_voxel, io.BytesIO(bytes(8))).dtype


def _nrrd_stream(file: io.BufferedIOBase, header: dict[str, Any], length: int) -> io.BufferedIOBase:
    import nrrd

    if any(header.get(name) for name in ("line skip", "lineskip", "byte skip", "byteskip")):
        raise MammoviewError("a NRRD with a line skip or byte skip cannot be read; save it again")
    encoding = header["encoding"].lower()
    if encoding == "raw":
        return file
    if encoding in ("gzip", "gz"):
        return gzip.GzipFile(fileobj=file)
    if encoding in ("bzip2", "bz2") and length <= MOST_SLICE_BYTES:
        return bz2.BZ2File(file)
    if encoding in ("ascii", "text", "txt") and length <= _MOST_TEXT_BYTES:
        voxels = nrrd.read_data(header, io.BytesIO(file.read(_MOST_TEXT_BYTES)), index_order="C")
        return io.BytesIO(voxels.astype(_nrrd_type(header)).tobytes())
    raise MammoviewError(f"a NRRD of this size cannot be read in the encoding {encoding}; save it with gzip")


def _nrrd_placement(header: dict[str, Any], vectors: list[Array]) -> Placement | None:
    if len(vectors) < 2:
        return None
    affine = np.eye(4)
    for axis, vector in enumerate(vectors[:3]):
        affine[: len(vector), axis] = vector
    if len(vectors) == 2:
        normal = np.cross(affine[:3, 0], affine[:3, 1])
        affine[:3, 2] = normal / (np.linalg.norm(normal) or 1)
    origin = header.get("space origin", [])
    affine[: len(origin), 3] = origin
    return Placement.of_affine(_SPACES_TO_LPS.get(header.get("space", "").lower(), np.eye(4)) @ affine)


def _segments(header: dict[str, Any]) -> list[Segment]:
    segments: list[Segment] = []
    while True:
        index = len(segments)
        name = header.get(f"Segment{index}_Name", header.get(f"Segment{index}_ID"))
        if name is None:
            return segments
        # Before Slicer 4.11 each segment had a layer to itself, and the header did not say so.
        layer = int(header.get(f"Segment{index}_Layer", index))
        segments.append(Segment(name, layer, int(header.get(f"Segment{index}_LabelValue", 1))))


def _reference(header: dict[str, Any]) -> tuple[Placement, tuple[int, ...]] | None:
    """Slicer writes a matrix from index to RAS, and then the first and last index of each axis."""
    found = re.search(r"Reference image geometry\|([^|]*)", header.get("Segmentation_ConversionParameters", ""))
    numbers = np.array(found[1].replace(";", " ").split() if found else [], float)
    if len(numbers) != 22:
        return None
    placement = Placement.of_affine(RAS_TO_LPS @ numbers[:16].reshape(4, 4))
    size = tuple(int(last - first + 1) for first, last in numbers[16:].reshape(3, 2))
    return (placement, size) if placement else None


def _nifti(file: io.BufferedIOBase) -> Volume:
    import nibabel

    top = file.read(540)
    if top[344:348] == _NIFTI_1:
        header = nibabel.Nifti1Header(top[:348], check=False)
    elif top[4:8] == _NIFTI_2:
        header = nibabel.Nifti2Header(top, check=False)
    else:
        raise MammoviewError("is gzipped, but is no NIfTI file")
    shape = header.get_data_shape()
    size = _three_sizes(shape[:3])
    layers = math.prod(shape[3:])
    dtype = header.get_data_dtype()
    is_colour = bool(dtype.names)
    if is_colour:
        layers = len(dtype.names or ())
        dtype = np.dtype(np.uint8)
    _check(size, layers, dtype)
    if header.get_data_offset() > _LONGEST_HEADER:
        raise MammoviewError("its header is too long")
    file.seek(max(header.get_data_offset(), header.single_vox_offset))

    slices = _slices(file, size, layers, dtype, layers_come_last=not is_colour)
    slope, intercept = header.get_slope_inter()
    if slope is not None and (slope, intercept) != (1, 0):
        # Scaling is how nibabel stores labels in another type, and it leaves them a little off.
        _check(size, layers, np.dtype(np.float32))
        slices = ((*place, np.round(np.float32(slope) * part + np.float32(intercept), 2)) for *place, part in slices)
    marks, start = _marks(slices, layers)
    is_placed = header["sform_code"] or header["qform_code"]
    placement = Placement.of_affine(RAS_TO_LPS @ header.get_best_affine()) if is_placed else None
    return Volume(size, marks, start, placement, is_colour=is_colour)


def _three_sizes(sizes: Iterable[int]) -> tuple[int, ...]:
    size = tuple(map(int, sizes))
    if len(size) not in (2, 3):
        raise MammoviewError(f"it has {len(size)} axes in space; a mask has 2 or 3")
    return (*size, 1)[:3]


def _check(size: tuple[int, ...], layers: int, dtype: np.dtype) -> None:
    if dtype.kind not in "uif" or not 1 <= layers <= MOST_LAYERS:
        raise MammoviewError(f"a mask holds plain numbers, in at most {MOST_LAYERS} layers")
    # A volume that was turned may have its slices along any axis.
    frames, rows, columns = sorted(size)
    check_mask_size(rows, columns, dtype.itemsize * layers, frames)


def _slices(
    stream: io.BufferedIOBase, size: tuple[int, ...], layers: int, dtype: np.dtype, layers_come_last: bool
) -> Iterator[tuple[Any, ...]]:
    """The index along the slowest axis, the first layer, and the voxels as (second axis, first axis, layers)."""
    together = 1 if layers_come_last else layers
    length = size[0] * size[1] * together * dtype.itemsize
    for layer in range(0, layers, together):
        for index in range(size[2]):
            data = stream.read(length)
            if len(data) < length:
                raise MammoviewError("the file is cut off")
            yield index, layer, np.frombuffer(data, dtype).reshape(size[1], size[0], together)


def _marks(slices: Iterable[tuple[Any, ...]], layers: int) -> tuple[Array, Array]:
    """The box round all that is not zero, and where it starts."""
    too_much = MammoviewError(f"its marks spread over more than {MOST_SLICE_BYTES // 10**6} MB: is it an image?")
    kept = []
    kept_bytes = 0
    for index, layer, voxels in slices:
        rows = np.flatnonzero(voxels.any(axis=(1, 2)))
        if not len(rows):
            continue
        band = voxels[rows[0] : rows[-1] + 1]
        columns = np.flatnonzero(band.any(axis=0).any(axis=1))
        box = band[:, columns[0] : columns[-1] + 1].copy().transpose(1, 0, 2)[:, :, None]
        kept.append((np.array([columns[0], rows[0], index, layer]), box))
        kept_bytes += box.nbytes
        if kept_bytes > MOST_SLICE_BYTES:
            raise too_much
    if not kept:
        raise MammoviewError("the mask is empty")

    start = np.min([corner for corner, _ in kept], axis=0)
    end = np.max([corner + box.shape for corner, box in kept], axis=0)
    start[3] = 0
    end[3] = layers
    dtype = kept[0][1].dtype.newbyteorder("=")
    if math.prod((end - start).tolist()) * dtype.itemsize > MOST_SLICE_BYTES:
        raise too_much
    marks = np.zeros(end - start, dtype, order="F")
    for corner, box in kept:
        marks[tuple(map(slice, corner - start, corner - start + box.shape))] = box
    return marks, start[:3]
