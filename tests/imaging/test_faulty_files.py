"""Files whose headers disagree with their data, or that need more than decoding to be shown rightly."""

import struct
import tracemalloc
import zlib
from dataclasses import replace

import imagecodecs
import numpy as np
import pydicom
import pytest
import tifffile
from PIL import Image, ImageOps
from pydicom import uid

from mammoview.imaging.files import ImageFile, pixel_hash, read_image
from mammoview.imaging.viewport import Orientation
from mammoview.model.errors import FileError
from tests.making import dicom, item, phantom, ramp

WINDOW = {"WindowCenter": 2048, "WindowWidth": 4096}


def breast(bits=12):
    pixels = phantom(1).pixels[::2, ::2]
    return np.rint(pixels / pixels.max() * (2**bits - 1)).astype("u1" if bits == 8 else "u2")


def words(path, pixels, **tags):
    """Twelve bits by the header, whatever the words hold."""
    return dicom(path, np.zeros(pixels.shape, "u2"), PixelData=pixels.tobytes(), **tags)


@pytest.mark.parametrize("codec", ["plain", "jpeg2000", "jpegls"])
def test_data_deeper_than_bits_stored_are_kept_whole_under_the_same_identity(tmp_path, codec):
    deep = breast(14)
    options = {
        "plain": {},
        "jpeg2000": {"streams": [imagecodecs.jpeg2k_encode(deep, reversible=True)], "syntax": uid.JPEG2000Lossless},
        "jpegls": {"streams": [imagecodecs.jpegls_encode(deep)], "syntax": uid.JPEGLSLossless},
    }
    image = read_image(words(tmp_path / "a.dcm", deep, **options[codec]))
    assert np.array_equal(image.pixels, deep)
    assert image.identity == pixel_hash(deep & 4095)


def test_an_overlay_in_the_spare_bits_is_not_taken_for_depth(tmp_path):
    overlaid = breast()
    overlaid[100:140, 20:200:3] |= 1 << 12
    assert np.array_equal(read_image(words(tmp_path / "a.dcm", overlaid)).pixels, breast())


@pytest.mark.parametrize("shift", [0, 4])
def test_high_bit_is_followed_if_the_data_are_there(tmp_path, shift):
    image = read_image(words(tmp_path / "a.dcm", breast() << shift, HighBit=15))
    assert np.array_equal(image.pixels, breast())
    assert image.identity == pixel_hash((breast() << shift) & 4095)


def test_words_under_a_header_that_says_bytes(tmp_path):
    path = dicom(tmp_path / "a.dcm", breast(8), PixelData=breast().tobytes())
    assert np.array_equal(read_image(path).pixels, breast())


def test_big_endian_bytes_in_words_are_swapped_back_in_frames_of_odd_size(tmp_path):
    volume = np.arange(4 * 5 * 7, dtype="u1").reshape(4, 5, 7)
    swapped = volume.ravel().view("u2").byteswap().view("u1").reshape(volume.shape)
    dataset = pydicom.dcmread(dicom(tmp_path / "a.dcm", swapped, syntax=uid.ExplicitVRBigEndian))
    dataset["PixelData"].VR = "OW"
    dataset.save_as(tmp_path / "a.dcm")
    file = ImageFile(tmp_path / "a.dcm")
    assert np.array_equal([file.read(frame).pixels for frame in range(4)], volume)
    assert file.read(0).identity == pixel_hash(swapped[2], 4)


def test_a_little_endian_unknown_sequence_in_a_big_endian_file(tmp_path):
    path = words(tmp_path / "a.dcm", ramp().astype(">u2"), syntax=uid.ExplicitVRBigEndian, PatientID="P7")
    sequence = struct.pack(">2H2sHI", 9, 0x1001, b"UN", 0, 0xFFFFFFFF)
    sequence += struct.pack("<2HI2HI2s2HI", 0xFFFE, 0xE000, 10, 9, 0x1002, 2, b"ab", 0xFFFE, 0xE0DD, 0)
    patient_id = struct.pack(">2H2s", 0x10, 0x20, b"LO")
    path.write_bytes(path.read_bytes().replace(patient_id, sequence + patient_id))
    image = read_image(path)
    assert np.array_equal(image.pixels, ramp())
    assert image.header.patient == "P7"


@pytest.mark.parametrize(
    ("stated_bits", "entries"),
    [
        (16, np.arange(256, dtype="<u2") * 16 + 8),
        (8, np.arange(256, dtype="<u2") * 257),
        (16, np.arange(256, dtype="u1")),
    ],
)
def test_a_table_is_as_wide_as_its_entries(tmp_path, stated_bits, entries):
    table = item()
    table.add_new("LUTDescriptor", "US", [256, 0, stated_bits])
    table.add_new("LUTData", "OW", entries.tobytes())
    shown = read_image(dicom(tmp_path / "a.dcm", ramp(top=255), VOILUTSequence=[table])).render()
    assert np.abs(shown.astype(int) - ramp(top=255)).max() <= 1


def test_a_window_narrower_than_one_is_a_ramp(tmp_path):
    tags = {"RescaleSlope": 0.0001, "RescaleIntercept": 0, "WindowCenter": 0.2048, "WindowWidth": 0.4096}
    assert np.abs(read_image(dicom(tmp_path / "a.dcm", ramp(), **tags)).render() - ramp() / 16.06).max() < 1


def test_a_window_that_misses_the_data_is_dropped_with_a_note(tmp_path):
    image = read_image(dicom(tmp_path / "a.dcm", breast(), WindowCenter=40000, WindowWidth=20000))
    assert np.ptp(image.render()) == 255
    assert "window" in image.header.notes[0]


@pytest.mark.parametrize("compressed", [False, True])
def test_a_grey_palette_is_applied(tmp_path, compressed):
    dataset = pydicom.dcmread(dicom(tmp_path / "a.dcm", 255 - ramp(top=255), photometric="PALETTE COLOR"))
    for colour in ("Red", "Green", "Blue"):
        dataset.add_new(f"{colour}PaletteColorLookupTableDescriptor", "US", [256, 0, 16])
        dataset.add_new(f"{colour}PaletteColorLookupTableData", "OW", np.arange(65280, -1, -256, "<u2").tobytes())
    if compressed:
        dataset.compress(uid.RLELossless)
    dataset.save_as(tmp_path / "a.dcm")
    image = read_image(tmp_path / "a.dcm")
    assert np.array_equal(image.render(), ramp(top=255))
    assert image.identity == pixel_hash(255 - ramp(top=255))


@pytest.mark.parametrize("name", ["a.png", "a.tif", "a.bmp"])
def test_a_picture_with_a_palette_shows_its_greys(tmp_path, name):
    picture = Image.fromarray(255 - breast(8))
    picture.putpalette(np.repeat(np.arange(255, -1, -1), 3).tolist())
    picture.save(tmp_path / name)
    assert np.array_equal(read_image(tmp_path / name).render(), breast(8))


def test_inks_and_float_colour_become_grey(tmp_path):
    Image.fromarray(breast(8)).convert("CMYK").save(tmp_path / "inks.tif")
    assert np.array_equal(read_image(tmp_path / "inks.tif").pixels, breast(8))
    tifffile.imwrite(tmp_path / "float.tif", np.dstack([ramp() / 4095] * 3).astype("f4"), photometric="rgb")
    assert np.abs(read_image(tmp_path / "float.tif").pixels - ramp() / 4095 * 65535).max() < 1


@pytest.mark.parametrize("odd", [np.nan, np.inf, -3.4e38, 3.4e38, 1e9, -99999])
@pytest.mark.parametrize("where", [np.s_[0, -1], np.s_[:, -20:]])
def test_odd_floats_leave_the_other_pixels_as_they_were(tmp_path, odd, where):
    pixels = breast().astype("f4")
    tifffile.imwrite(tmp_path / "good.tif", pixels)
    pixels[where] = odd
    tifffile.imwrite(tmp_path / "odd.tif", pixels)
    good, found = (read_image(tmp_path / name).pixels[:, :-20].astype(int) for name in ("good.tif", "odd.tif"))
    assert np.abs(found - good).max() < 100


def test_floats_keep_their_identity_unless_an_outlier_made_all_alike(tmp_path):
    def identity(pixels, outlier):
        pixels = pixels.astype("f4")
        pixels[0, 1] = outlier
        tifffile.imwrite(tmp_path / "a.tif", pixels)
        return read_image(tmp_path / "a.tif").identity

    spread = ramp().copy()
    spread[0, 1] = 65535
    assert identity(ramp(), 65535) == pixel_hash(spread)
    assert identity(ramp(), -3e38) != identity(ramp()[::-1], -3e38)


@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize("name", ["a.jpg", "a.png", "a.tif"])
def test_exif_turns_the_view_and_not_the_pixels(tmp_path, name, orientation):
    exif = Image.Exif()
    exif[274] = orientation
    Image.fromarray(ramp(top=255)).save(tmp_path / name, exif=exif)
    image = read_image(tmp_path / name)
    turn = image.header.turn
    oracle = Image.fromarray(image.pixels)
    oracle.info["exif"] = exif.tobytes()
    upright = np.asarray(ImageOps.exif_transpose(oracle))
    assert image.pixels.shape == ramp().shape
    assert np.array_equal(turn.upright(image.pixels), upright)
    assert np.array_equal(turn.stored(upright), image.pixels)
    x, y = turn.stored_points(np.array([5, 9]), *image.pixels.shape)
    assert image.pixels[y, x] == upright[9, 5]
    assert Orientation.hung(image.header, "") == Orientation(turn.transposed, turn.flip_x, turn.flip_y)
    assert Orientation.hung(replace(image.header, side="L"), "right").flip_x != turn.flip_x
    assert turn.exif == orientation
    assert bool(image.header.remarks) == (orientation != 1)


def test_a_jpeg_with_its_resolution_in_exif_has_square_pixels_of_unknown_size(tmp_path):
    exif = Image.Exif()
    exif.update({282: 300.0, 283: 300.0, 296: 2})
    Image.fromarray(ramp(top=255)).save(tmp_path / "a.jpg", exif=exif)
    spacing = ImageFile(tmp_path / "a.jpg").header.spacing
    assert not spacing.known
    assert spacing.row_mm == spacing.column_mm


def test_a_negative_is_turned_back_by_its_table_and_says_so(tmp_path):
    Image.fromarray(255 - breast(8)).save(tmp_path / "a.png")
    image = read_image(tmp_path / "a.png")
    assert np.array_equal(image.render(), breast(8))
    assert image.identity == pixel_hash(255 - breast(8))
    assert image.header.remarks == ("Negative, turned back",)
    assert not image.looks_negative
    scan = read_image(dicom(tmp_path / "a.dcm", 4095 - breast(), **WINDOW))
    assert np.abs(scan.render() - breast() / 16.06).max() < 1.1
    assert not read_image(dicom(tmp_path / "b.dcm", 4095 - breast(), photometric="MONOCHROME1")).header.turned_back


def test_real_films_are_no_negatives_and_their_negatives_are_known(data, tmp_path):
    films = sorted((data / "mias" / "images").glob("*.png"))
    assert not any(read_image(film).header.turned_back for film in films)
    for film in sorted((data / "cbis" / "images").glob("*.jpg"))[:5]:
        ImageOps.invert(Image.open(film)).save(tmp_path / "a.bmp")
        assert read_image(tmp_path / "a.bmp").header.turned_back


@pytest.mark.parametrize(
    ("encode", "syntax", "lossy"),
    [
        (lambda pixels: imagecodecs.jpegls_encode(pixels, level=3), uid.JPEGLSNearLossless, True),
        (imagecodecs.jpegls_encode, uid.JPEGLSNearLossless, False),
        (lambda pixels: imagecodecs.jpeg2k_encode(pixels, level=50, reversible=False), uid.JPEG2000Lossless, True),
        (lambda pixels: imagecodecs.jpeg2k_encode(pixels, reversible=True), uid.JPEG2000, False),
        (lambda pixels: imagecodecs.jpeg8_encode(pixels, bitspersample=12), uid.JPEGLosslessSV1, True),
        (lambda pixels: imagecodecs.jpeg8_encode(pixels, lossless=True, bitspersample=12), uid.JPEGLosslessSV1, False),
    ],
)
def test_the_stream_says_whether_it_is_lossy(tmp_path, encode, syntax, lossy):
    assert ImageFile(dicom(tmp_path / "a.dcm", ramp(), streams=[encode(ramp())], syntax=syntax)).header.lossy == lossy


def test_what_is_not_shown_is_noted(tmp_path):
    path = dicom(tmp_path / "a.dcm", ramp(), PixelData=ramp().tobytes() * 2)
    dataset = pydicom.dcmread(path)
    dataset.private_block(0x7E01, "HOLOGIC, Inc.", create=True).add_new(0x10, "SQ", [item()])
    dataset.add_new((0x6002, 0x0010), "US", 48)
    dataset.save_as(path)
    slices, overlay, pixels = ImageFile(path).header.notes
    assert "slices" in slices
    assert "overlay" in overlay
    assert "more pixels" in pixels


def deflated(path, insert):
    """`insert` takes the data set's bytes to those that are deflated."""
    whole = dicom(path, ramp(), syntax=uid.DeflatedExplicitVRLittleEndian).read_bytes()
    start = 144 + int.from_bytes(whole[140:144], "little")
    path.write_bytes(whole[:start] + zlib.compress(insert(zlib.decompress(whole[start:], -15)), 1, -15))
    return path


def test_a_deflated_file_is_inflated_only_as_far_as_its_pixels(tmp_path):
    path = deflated(tmp_path / "a.dcm", lambda data: data + bytes(60 << 20))
    read_image(dicom(tmp_path / "warm.dcm", ramp()))
    tracemalloc.start()
    pixels = read_image(path).pixels
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert np.array_equal(pixels, ramp())
    assert peak < 20 << 20


def test_deflated_tags_or_pixels_beyond_the_limits_are_refused(tmp_path):
    blob = struct.pack("<2H2sHI", 7, 0x1000, b"OB", 0, 8 << 20) + bytes(8 << 20)
    with pytest.raises(FileError, match="tags expand"):
        ImageFile(deflated(tmp_path / "a.dcm", lambda data: blob + data))
    stated, huge = (b"OW\0\0" + struct.pack("<I", size) for size in (ramp().nbytes, 2 << 30))
    with pytest.raises(FileError, match="limit is 400 MB"):
        read_image(deflated(tmp_path / "b.dcm", lambda data: data.replace(stated, huge)))


@pytest.mark.parametrize(
    "claims",
    [
        {"SamplesPerPixel": 60000, "ImageWidth": 3000},
        {"ImageWidth": 12000, "ImageLength": 12000},
        {"TileWidth": 32768, "TileLength": 32768},
        {"ImageDepth": 5000},
    ],
)
def test_a_tiff_that_would_expand_is_refused_from_its_header(tmp_path, claims):
    tifffile.imwrite(tmp_path / "a.tif", ramp()[None].astype("f8"), tile=(1, 16, 16), volumetric=True)
    with tifffile.TiffFile(tmp_path / "a.tif", mode="r+") as file:
        for name, value in claims.items():
            file.pages.first.tags[name].overwrite(value)
    with pytest.raises(FileError, match=r"limit|volume"):
        ImageFile(tmp_path / "a.tif")
