"""The file that is decoded while the window is being made."""

import numpy as np
import pytest

from mammoview.imaging.files import file_state, read_image
from mammoview.imaging.formats.dicom import Dicom
from mammoview.imaging.kept_files import decode_early, kept_file
from mammoview.model.errors import FileError
from mammoview.model.spacing import Spacing
from tests.making import dicom, ramp


def read(path, frame=0, **known):
    return kept_file(path, file_state(path), known).read(frame)


def test_a_file_that_was_started_early_is_decoded_once(tmp_path, monkeypatch):
    path = dicom(tmp_path / "a.dcm", ramp())
    identity = read_image(path).identity
    decoded = []
    decode = Dicom.read

    def counted(reader, frame):
        decoded.append(frame)
        return decode(reader, frame)

    monkeypatch.setattr(Dicom, "read", counted)
    decode_early(path)
    image = read(path)
    assert np.array_equal(image.pixels, ramp())
    assert image.identity == identity
    assert decoded == [0]


def test_each_slice_of_a_volume_that_was_started_early_is_its_own(tmp_path):
    slices = np.stack([ramp() // (number + 1) for number in range(3)])
    path = dicom(tmp_path / "a.dcm", slices)
    identity = read_image(path).identity
    decode_early(path)
    for frame in (0, 1, 2, 1):
        image = read(path, frame)
        assert np.array_equal(image.pixels, slices[frame])
        assert image.identity == identity


def test_a_file_that_has_been_replaced_since_is_read_afresh(tmp_path):
    path = dicom(tmp_path / "a.dcm", ramp())
    decode_early(path)
    dicom(tmp_path / "b.dcm", ramp() // 2).replace(path)
    assert np.array_equal(read(path).pixels, ramp() // 2)


def test_what_is_known_of_it_still_overrides_its_header(tmp_path):
    path = dicom(tmp_path / "a.dcm", ramp(), PixelSpacing=[0.5, 0.5])
    decode_early(path)
    assert read(path, spacing=Spacing(0.1, 0.1)).spacing == Spacing(0.1, 0.1)


@pytest.mark.parametrize(("kept_bytes", "cause"), [(0, "empty"), (3000, "cut off")])
def test_a_fault_is_only_reported_when_the_file_is_opened(tmp_path, kept_bytes, cause):
    path = dicom(tmp_path / "a.dcm", ramp())
    path.write_bytes(path.read_bytes()[:kept_bytes])
    decode_early(path)
    with pytest.raises(FileError, match=rf"a\.dcm.*{cause}"):
        read(path)
