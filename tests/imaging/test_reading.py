import io
import math
import struct
from pathlib import Path

import cv2
import imagecodecs
import numpy as np
import pydicom
import pytest
import tifffile
from PIL import Image
from pydicom import uid

from mammoview.imaging.files import ImageFile, read_image
from mammoview.imaging.formats import jpeg2000
from mammoview.imaging.header import position_in_name
from mammoview.model.errors import FileError, MammoviewError
from tests.making import dicom, item, ramp

PIXELS = (ramp() // 2 + np.random.default_rng(0).integers(0, 200, (48, 64))).astype("u2")
CODECS = {
    uid.JPEGLosslessSV1: lambda p: imagecodecs.jpeg8_encode(p, lossless=True, bitspersample=12),
    uid.JPEGLSLossless: imagecodecs.jpegls_encode,
    uid.JPEG2000Lossless: lambda p: imagecodecs.jpeg2k_encode(p, codecformat="j2k", reversible=True, bitspersample=12),
    uid.HTJ2KLossless: lambda p: imagecodecs.htj2k_encode(p, reversible=True),
}


def compressed(path, syntax, pixels=PIXELS, **tags):
    return dicom(path, pixels, streams=[CODECS[syntax](pixels)], syntax=syntax, **tags)


@pytest.mark.parametrize("syntax", CODECS, ids=lambda syntax: syntax.keyword)
def test_lossless_codecs_are_exact_and_a_cut_stream_is_an_error(tmp_path, syntax):
    assert np.array_equal(read_image(compressed(tmp_path / "a.dcm", syntax)).pixels, PIXELS)
    stream = bytes(CODECS[syntax](PIXELS))
    with pytest.raises(FileError, match=r"b\.dcm.*cut off"):
        read_image(dicom(tmp_path / "b.dcm", PIXELS, streams=[stream[: len(stream) // 2]], syntax=syntax))


def test_rle_deflated_implicit_and_big_endian_open(tmp_path):
    dataset = pydicom.dcmread(dicom(tmp_path / "a.dcm", PIXELS))
    dataset.compress(uid.RLELossless)
    dataset.save_as(tmp_path / "rle.dcm")
    dicom(tmp_path / "deflated.dcm", PIXELS, syntax=uid.DeflatedExplicitVRLittleEndian)
    dicom(tmp_path / "implicit.dcm", PIXELS, syntax=uid.ImplicitVRLittleEndian)
    dicom(tmp_path / "big.dcm", PIXELS, syntax=uid.ExplicitVRBigEndian, PixelData=PIXELS.astype(">u2").tobytes())
    images = [read_image(path) for path in tmp_path.glob("*.dcm")]
    assert all(np.array_equal(image.pixels, PIXELS) for image in images)
    assert len(images) == 5
    assert len({image.identity for image in images}) == 1


def test_twelve_bit_jpeg_opens_and_is_labelled_lossy(tmp_path):
    stream = imagecodecs.jpeg8_encode(PIXELS, 98, bitspersample=12)
    image = read_image(dicom(tmp_path / "a.dcm", PIXELS, streams=[stream], syntax=uid.JPEGExtended12Bit))
    assert image.header.lossy
    assert np.abs(image.pixels.astype(int) - PIXELS).mean() < 5


def test_signed_pixels_keep_their_order_and_spare_bits_are_ignored(tmp_path):
    pixels = np.array([[-2048, -1, 0, 2047]], "i2")
    signed = read_image(dicom(tmp_path / "a.dcm", pixels, WindowCenter=0, WindowWidth=4096))
    assert signed.render().tolist() == [[0, 127, 128, 255]]
    overlaid = dicom(tmp_path / "b.dcm", PIXELS, PixelData=(PIXELS | 0x8000).tobytes())
    assert np.array_equal(read_image(overlaid).pixels, PIXELS)


def meta_end(data):
    """The meta group starts at byte 132, and its first element, of 12 bytes, gives the length of the rest."""
    (length,) = struct.unpack_from("<I", data, 140)
    return 144 + length


def test_no_extension_preamble_or_meta(tmp_path):
    whole = dicom(tmp_path / "a.dcm", PIXELS, syntax=uid.ImplicitVRLittleEndian).read_bytes()
    for start in (132, meta_end(whole)):
        (tmp_path / "IM1").write_bytes(whole[start:])
        assert np.array_equal(read_image(tmp_path / "IM1").pixels, PIXELS)


def test_a_second_meta_group_that_denies_compression_is_overruled(tmp_path):
    packed = compressed(tmp_path / "a.dcm", uid.JPEGLosslessSV1).read_bytes()
    plain = dicom(tmp_path / "b.dcm", PIXELS).read_bytes()
    at = meta_end(packed)
    (tmp_path / "c.dcm").write_bytes(packed[:at] + plain[132 : meta_end(plain)] + packed[at:])
    assert np.array_equal(read_image(tmp_path / "c.dcm").pixels, PIXELS)


def pictures(folder):
    deep = PIXELS * 16
    cv2.imwrite(str(folder / "a.png"), deep)
    cv2.imwrite(str(folder / "rgb.png"), np.dstack([deep] * 3))
    cv2.imwrite(str(folder / "a.pgm"), deep)
    tifffile.imwrite(folder / "a.tif", deep, compression="lzw")
    tifffile.imwrite(folder / "planes.tif", np.stack([deep] * 3), photometric="rgb", planarconfig="separate")
    return deep


def test_pictures_keep_full_depth_and_polarity(tmp_path):
    deep = pictures(tmp_path)
    assert [np.array_equal(read_image(path).pixels, deep) for path in tmp_path.glob("*.*")] == [True] * 5
    tifffile.imwrite(tmp_path / "white.tif", 65535 - deep, photometric="miniswhite")
    inverted = read_image(tmp_path / "white.tif").render().astype(int)
    assert np.abs(inverted - read_image(tmp_path / "a.png").render()).max() <= 1


def test_any_cut_off_file_is_an_error_that_names_it(tmp_path):
    pictures(tmp_path)
    cv2.imwrite(str(tmp_path / "a.jpg"), (PIXELS >> 4).astype("u1"))
    dicom(tmp_path / "a.dcm", PIXELS)
    compressed(tmp_path / "b.dcm", uid.JPEGLosslessSV1)
    for path in list(tmp_path.glob("*.*")):
        whole = path.read_bytes()
        for share in (0, 0.02, 0.5, 0.9):
            path.write_bytes(whole[: int(share * len(whole))])
            with pytest.raises(FileError, match=path.name):
                read_image(path)


def test_an_absurd_size_is_refused_from_the_header(tmp_path):
    with pytest.raises(FileError, match="limits are"):
        ImageFile(dicom(tmp_path / "a.dcm", PIXELS, Rows=65000, Columns=65000))
    (tmp_path / "a.pgm").write_bytes(b"P5 900000 900000 255 ")
    with pytest.raises(FileError, match="limits are"):
        ImageFile(tmp_path / "a.pgm")
    with pytest.raises(FileError, match="compressed pixel data say"):
        read_image(compressed(tmp_path / "b.dcm", uid.JPEG2000Lossless, Rows=10))


@pytest.mark.parametrize(
    ("rows", "syntax"), [(1100, uid.JPEG2000Lossless), (1101, uid.JPEG2000Lossless), (1103, uid.HTJ2KLossless)]
)
def test_a_jpeg_2000_preview_is_clipped_and_cannot_be_measured(tmp_path, rows, syntax):
    pixels = np.zeros((rows, 1000), "u2")
    pixels[:, 501:] = 4095
    preview = ImageFile(compressed(tmp_path / "a.dcm", syntax, pixels)).read_reduced()
    assert preview.reduction == 4
    assert preview.pixels.shape == (math.ceil(rows / 4), 250)
    assert preview.pixels[:, 128:].min() > 3900
    assert preview.pixels.max() <= 4095
    with pytest.raises(MammoviewError, match="preview"):
        _ = preview.tissue


IMAGER = {"ImagerPixelSpacing": [0.15, 0.3], "EstimatedRadiographicMagnificationFactor": 1.5}


@pytest.mark.parametrize(
    ("tags", "sizes", "word"),
    [
        (
            {"PixelSpacing": [0.07, 0.08], "PixelSpacingCalibrationType": "FIDUCIAL", **IMAGER},
            (0.07, 0.08),
            "calibrated",
        ),
        ({"PixelSpacing": [0.07, 0.08], **IMAGER}, (0.1, 0.2), "magnification"),
        ({"PixelSpacing": [0.07, 0.08]}, (0.07, 0.08), "Pixel Spacing"),
        ({"PixelSpacing": [0, 0], "NominalScannedPixelSpacing": [0.05, 0.05]}, (0.05, 0.05), "nominal"),
        ({"PixelSpacing": [75, 46]}, None, "estimated"),
    ],
)
def test_spacing_comes_from_the_first_source_that_applies(tmp_path, tags, sizes, word):
    spacing = ImageFile(dicom(tmp_path / "a.dcm", PIXELS, **tags)).header.spacing
    assert word in spacing.source
    assert spacing.known == bool(sizes)
    if sizes:
        assert (spacing.row_mm, spacing.column_mm) == pytest.approx(sizes)


@pytest.mark.parametrize(("dpi", "known"), [(72, False), (96, False), (508, True)])
def test_a_tiff_resolution_counts_unless_it_is_a_screens(tmp_path, dpi, known):
    tifffile.imwrite(tmp_path / "a.tif", np.zeros((3600, 2400), "u1"), resolution=(dpi, dpi), resolutionunit="INCH")
    spacing = ImageFile(tmp_path / "a.tif").header.spacing
    assert spacing.known == known
    assert (spacing.row_mm == pytest.approx(0.05)) == known


def test_position_comes_from_codes_then_tags_then_the_name_and_never_the_description(tmp_path):
    tags = {"ViewCodeSequence": [item(CodeValue="399368009")], "ViewPosition": "CC", "ImageLaterality": "R"}
    tagged = ImageFile(dicom(tmp_path / "LCC.dcm", PIXELS, SeriesDescription="L CC", **tags)).header
    named = ImageFile(dicom(tmp_path / "x_LCC.dcm", PIXELS, SeriesDescription="R MLO")).header
    assert tagged.position == "R MLO"
    assert not tagged.inferred
    assert named.position == "L CC"
    assert named.inferred
    names = "P_00016_RIGHT_MLO", "a-l-cc", "img_3_RCC", "cc_left", "mdb001", "accession_html", "clear"
    assert [" ".join(position_in_name(name)).strip() for name in names] == ["R MLO", "L CC", "R CC", "L CC", "", "", ""]


def test_every_real_file_opens_or_says_why_not(data):
    failures = {}
    for path in Path(data / "dicom").glob("*.dcm"):
        try:
            assert read_image(path).render().dtype == np.uint8
        except FileError as error:
            failures[path.stem] = error.cause
    assert list(failures) == ["hologic_no_pixels"]
    assert "Pixel Data" in failures["hologic_no_pixels"]


@pytest.mark.parametrize("progression", ["LRCP", "RLCP", "RPCL", "PCRL"])
@pytest.mark.parametrize(
    "options", [{}, {"irreversible": True}, {"tile_size": (512, 512)}, {"precinct_size": (128, 128)}]
)
def test_a_preview_is_pillows_own_reduced_decode_or_nothing(phantom, progression, options):
    pixels = np.tile(phantom.pixels, (1, 2)) * 16
    stream = io.BytesIO()
    Image.fromarray(pixels).save(stream, "JPEG2000", progression=progression, **options)
    oracle = Image.open(stream)
    oracle.reduce = 2
    oracle.load()
    preview = jpeg2000.decode_reduced(stream.getvalue(), pixels.shape)
    if progression == "PCRL" and "precinct_size" in options:
        assert preview is None
    else:
        assert np.array_equal(preview, oracle)
