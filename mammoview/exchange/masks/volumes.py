"""Writing images and masks as NRRD and NIfTI, a slice at a time. pynrrd and nibabel would need the whole volume."""

import gzip
import itertools
from collections.abc import Iterable
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from mammoview.exchange.masks.placement import RAS_TO_LPS, Placement
from mammoview.exchange.outputs import replacing
from mammoview.model.arrays import Array
from mammoview.model.errors import FileError
from mammoview.model.spacing import Spacing

SUFFIXES = (".nrrd", ".nii.gz", ".nii")


def write_volume(
    path: Path, slices: Iterable[Array], count: int, spacing: Spacing, placement: Placement | None = None
) -> None:
    """There are `count` slices, each (rows, columns). A boolean mask is written as 0 and 1.

    Files that are written with the same arguments lie exactly on each other. Pixels of unknown size get the size 1.
    With the `placement_of` a DICOM file they also lie on that, as ITK reads it, and `spacing` is not used.
    """
    if not path.name.lower().endswith(SUFFIXES):
        raise FileError(path, f"must end in one of {', '.join(SUFFIXES)}")
    if placement is None:
        placement = Placement(steps=np.append(spacing.xy, 1)) if spacing.known else Placement()
    rest = iter(slices)
    first = next(rest)
    dtype = np.dtype(np.uint8 if first.dtype == bool else first.dtype).newbyteorder("<")
    rows, columns = first.shape
    sizes = (columns, rows, count)

    suffix = path.suffix.lower()
    with replacing(path) as draft, draft.open("wb") as file:
        if suffix == ".nrrd":  # Its header is not compressed, and NIfTI's is.
            file.write(_nrrd_header(sizes, dtype, placement))
        with nullcontext(file) if suffix == ".nii" else _gzipped(file) as stream:
            if suffix != ".nrrd":
                _nifti_header(sizes, dtype, placement).write_to(stream)
            for pixels in itertools.chain([first], rest):
                stream.write(np.ascontiguousarray(pixels, dtype).data)


def _gzipped(file: BinaryIO) -> AbstractContextManager[Any]:
    return gzip.GzipFile("", "wb", 1, file, mtime=0)  # With no name and no date in it.


def _nrrd_header(sizes: tuple[int, ...], dtype: np.dtype, placement: Placement) -> bytes:
    import nrrd

    fields = {
        "type": {"float32": "float", "float64": "double"}.get(dtype.name, dtype.name),
        "dimension": 3,
        "space": "left-posterior-superior",
        "sizes": nrrd.format_number_list(np.array(sizes)),
        "space directions": nrrd.format_matrix(placement.affine[:3, :3].T),
        "kinds": "domain domain domain",
        "endian": "little",
        "encoding": "gzip",
        "space origin": nrrd.format_vector(placement.origin),
    }
    lines = "".join(f"{name}: {value}\n" for name, value in fields.items())
    return f"NRRD0005\n{lines}\n".encode("ascii")


def _nifti_header(sizes: tuple[int, ...], dtype: np.dtype, placement: Placement) -> Any:
    import nibabel

    header = nibabel.Nifti1Header(endianness="<")
    header.set_data_shape(sizes)
    header.set_data_dtype(dtype)
    affine = RAS_TO_LPS @ placement.affine
    # Programs differ in which of the two they trust.
    header.set_qform(affine, "scanner")
    header.set_sform(affine, "scanner")
    header.set_xyzt_units("mm")
    return header
