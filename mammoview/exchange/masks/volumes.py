"""Writing images and masks as NRRD and NIfTI."""

from pathlib import Path

import numpy as np

from mammoview.exchange.masks.placement import RAS_TO_LPS, Placement
from mammoview.exchange.outputs import replacing
from mammoview.model.arrays import Array
from mammoview.model.errors import FileError
from mammoview.model.spacing import Spacing

SUFFIXES = (".nrrd", ".nii.gz", ".nii")


def write_volume(path: Path, pixels: Array, spacing: Spacing, placement: Placement | None = None) -> None:
    """`pixels` are (frames, rows, columns), or one slice. A boolean mask is written as 0 and 1.

    Files that are written with the same arguments lie exactly on each other. Pixels of unknown size get the size 1.
    With the `placement_of` a DICOM file they also lie on that, as ITK reads it, and `spacing` is not used.
    """
    if not path.name.lower().endswith(SUFFIXES):
        raise FileError(path, f"must end in one of {', '.join(SUFFIXES)}")
    if placement is None:
        placement = Placement(steps=np.append(spacing.xy, 1)) if spacing.known else Placement()
    if pixels.dtype == bool:
        pixels = pixels.view(np.uint8)
    voxels = pixels.reshape(-1, *pixels.shape[-2:])
    with replacing(path) as draft:
        if path.suffix.lower() == ".nrrd":
            _write_nrrd(draft, voxels, placement)
        else:
            _write_nifti(draft, voxels, placement, is_gzipped=path.suffix.lower() == ".gz")


def _write_nrrd(path: Path, voxels: Array, placement: Placement) -> None:
    import nrrd

    header = {
        "space": "left-posterior-superior",
        "space directions": placement.affine[:3, :3].T,
        "space origin": placement.origin,
        "kinds": ["domain"] * 3,
        "encoding": "gzip",
    }
    nrrd.write(str(path), voxels, header, compression_level=1, index_order="C")


def _write_nifti(path: Path, voxels: Array, placement: Placement, is_gzipped: bool) -> None:
    import gzip

    import nibabel

    affine = RAS_TO_LPS @ placement.affine
    image = nibabel.Nifti1Image(voxels.T, affine, dtype=voxels.dtype)
    # Programs differ in which of the two they trust.
    image.set_qform(affine, "scanner")
    image.set_sform(affine, "scanner")
    image.header.set_xyzt_units("mm")
    with path.open("wb") as file:
        if is_gzipped:
            with gzip.GzipFile("", "wb", 1, file, mtime=0) as packed:  # With no name and no date in it.
                image.to_stream(packed)
        else:
            image.to_stream(file)
