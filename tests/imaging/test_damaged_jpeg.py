"""JPEG scans that have lost or gained bytes are refused, and whole ones that look like them are not."""

import shutil
import subprocess

import imagecodecs
import numpy as np
import pytest
from pydicom import uid

from mammoview.imaging.files import read_image
from mammoview.model.errors import FileError
from tests.making import dicom

END = b"\xff\xd9"
PIXELS = np.random.default_rng(0).integers(1000, 1400, (300, 200)).astype("u2")


def lossless(pixels=PIXELS):
    return bytes(imagecodecs.jpeg8_encode(pixels, lossless=True, bitspersample=12))


def lossy(pixels=PIXELS):
    return bytes(imagecodecs.jpeg8_encode(pixels, level=95, bitspersample=12))


def read_stream(tmp_path, stream):
    return read_image(dicom(tmp_path / "a.dcm", PIXELS, streams=[stream], syntax=uid.JPEGLosslessSV1)).pixels


def cut_and_closed(stream):
    return stream[: len(stream) // 2] + END


def without_a_fragment(stream):
    return stream[:4096] + stream[8192:]


@pytest.mark.parametrize("encode", [lossless, lossy])
@pytest.mark.parametrize("damage", [cut_and_closed, without_a_fragment])
def test_a_short_scan_is_refused(tmp_path, encode, damage):
    with pytest.raises(FileError, match=r"a\.dcm.*lost a part"):
        read_stream(tmp_path, damage(encode()))


def test_a_short_scan_in_a_jpeg_file_is_refused(tmp_path):
    stream = bytes(imagecodecs.jpeg8_encode((PIXELS // 8).astype("u1")))
    (tmp_path / "a.jpg").write_bytes(cut_and_closed(stream))
    with pytest.raises(FileError, match=r"a\.jpg.*cut off"):
        read_image(tmp_path / "a.jpg")


def test_a_lossless_scan_with_a_fragment_twice_is_refused(tmp_path):
    stream = lossless()
    with pytest.raises(FileError, match=r"a\.dcm.*after the last row"):
        read_stream(tmp_path, stream[:20_000] + stream[10_000:])


@pytest.mark.parametrize("before", [b"", b"\x12\x34" * 20, bytes(30_000), b"\xff" * 3], ids=len)
@pytest.mark.parametrize("after", [b"", bytes(5000), b"\xff" * 200], ids=len)
def test_stray_bytes_and_padding_round_the_end_marker_change_nothing(tmp_path, before, after):
    stream = lossless().removesuffix(END) + before + END + after
    assert np.array_equal(read_stream(tmp_path, stream), PIXELS)


@pytest.mark.parametrize("encode", [lossless, lossy])
def test_an_image_that_really_ends_in_mid_grey_is_read(tmp_path, encode):
    pixels = PIXELS.copy()
    pixels[200:] = 2048
    assert (read_stream(tmp_path, encode(pixels))[210:] == 2048).all()


@pytest.mark.skipif(not shutil.which("dcmcjpeg"), reason="needs DCMTK")
@pytest.mark.parametrize("predictor", range(1, 8))
@pytest.mark.parametrize("dropped_bits", [0, 2])
def test_dcmtks_lossless_scans_are_read(tmp_path, predictor, dropped_bits):
    options = ["+el", "+sv", str(predictor), "+pt", str(dropped_bits), "+fs", "8"]
    subprocess.run(["dcmcjpeg", *options, dicom(tmp_path / "a.dcm", PIXELS), tmp_path / "b.dcm"], check=True)
    assert np.array_equal(read_image(tmp_path / "b.dcm").pixels, PIXELS >> dropped_bits << dropped_bits)


@pytest.mark.parametrize("rows", [1, 4, 50])
def test_a_lossless_scan_with_restart_markers_is_read(tmp_path, rows):
    """It is one strip's scan, over and over."""
    strip = lossless(PIXELS[:rows]).removesuffix(END)
    frame_at, scan_at = strip.index(b"\xff\xc3"), strip.index(b"\xff\xda")
    tables = strip[: frame_at + 5] + len(PIXELS).to_bytes(2) + strip[frame_at + 7 : scan_at]
    interval = b"\xff\xdd\x00\x04" + PIXELS[:rows].size.to_bytes(2)
    strips = len(PIXELS) // rows
    others = [bytes([0xFF, 0xD0 + number % 8]) + strip[scan_at + 10 :] for number in range(strips - 1)]
    stream = b"".join([tables, interval, strip[scan_at:], *others, END])
    assert np.array_equal(read_stream(tmp_path, stream), np.tile(PIXELS[:rows], (strips, 1)))
