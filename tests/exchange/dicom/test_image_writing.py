import numpy as np
import pydicom
import pytest

from mammoview.exchange.dicom.image import write_image
from mammoview.exchange.dicom.source import source_dataset
from mammoview.imaging.files import ImageFile


def written_again(tmp_path, stored, bits, change=lambda frame, codes: codes):
    original = pydicom.Dataset()
    original.SOPClassUID = pydicom.uid.SecondaryCaptureImageStorage
    original.set_pixel_data(stored, "MONOCHROME2", bits)
    original.save_as(tmp_path / "in.dcm", enforce_file_format=True)
    file = ImageFile(tmp_path / "in.dcm")
    tags = source_dataset(file, file.header, "identity", "patient", lambda text: "1", anonymous=True)
    slices = (change(frame, file.read(frame).pixels) for frame in range(file.header.frames))
    with (tmp_path / "out.dcm").open("wb") as out:
        write_image(out, tags, file, file.read(file.middle_frame), slices)
    return pydicom.dcmread(tmp_path / "out.dcm")


@pytest.mark.parametrize("shape", [(33, 35), (3, 33, 35)])
@pytest.mark.parametrize(("dtype", "lowest", "bits"), [("u1", 0, 8), ("u2", 0, 12), ("i2", -100, 12)])
def test_pydicom_reads_back_the_slices(tmp_path, shape, dtype, lowest, bits):
    stored = np.random.default_rng(0).integers(lowest, 200, shape).astype(dtype)
    copy = written_again(tmp_path, stored, bits)
    assert copy.BitsStored == bits
    assert len(copy.PixelData) % 2 == 0
    assert np.array_equal(copy.pixel_array, stored)


def test_a_last_slice_that_is_deeper_than_the_file_says_loses_nothing(tmp_path):
    stored = np.random.default_rng(0).integers(0, 200, (3, 33, 35)).astype("u2")
    copy = written_again(tmp_path, stored, 12, lambda frame, codes: codes + 5000 if frame == 2 else codes)
    stored[2] += 5000
    assert copy.BitsStored == 16
    assert np.array_equal(copy.pixel_array, stored)
