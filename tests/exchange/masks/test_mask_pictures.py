"""Masks as paint programs, scripts and networks save them."""

import re
import struct
import zlib

import cv2
import imagecodecs
import numpy as np
import pytest
import tifffile
from PIL import Image, ImageOps

from mammoview.batch.rows import contour_of, image_of, remark_of
from mammoview.exchange.lesion_table import Record, read_lesion_table
from mammoview.exchange.masks import reading
from mammoview.imaging.files import read_image
from mammoview.imaging.masks import dice, fill, trace
from mammoview.model.errors import FileError
from tests.making import dicom, phantom, read_rows, write_rows

SHAPE = (200, 160)


def disc(x=50, y=70, radius=30):
    rows, columns = np.indices(SHAPE)
    return np.hypot(columns - x, rows - y) <= radius


def smooth_disc(x=50, y=70, radius=30, width=1.0):
    rows, columns = np.indices(SHAPE)
    return np.clip((radius - np.hypot(columns - x, rows - y)) / width + 0.5, 0, 1)


MASS = disc()
OTHER = disc(120, 160, 15)
CORE = disc(radius=10)


def paint(where, colour):
    return np.rint(where[..., None] * np.array(colour)).astype(np.uint8)


def saved(path, pixels, **options):
    if path.suffix == ".tif":
        tifffile.imwrite(path, pixels, **options)
    elif path.suffix == ".dcm":
        wide = {"BitsAllocated": 32, "BitsStored": 32, "HighBit": 31, "PixelData": pixels.tobytes()}
        if pixels.itemsize == 4:
            dicom(path, pixels.astype("u2"), **wide)
        else:
            dicom(path, pixels, bits=16)
    else:
        Image.fromarray(pixels).save(path, **options)
    return path


def marked(path, **fields):
    record = Record("here", "id", mask=path, **fields)
    return fill(contour_of(record, image_of(record) if record.image else None), SHAPE)


def refusal(path, **fields):
    with pytest.raises(FileError) as raised:
        marked(path, **fields)
    assert raised.value.path == path
    return raised.value.cause


SHARP = {
    "one.png": MASS.astype("u1"),
    "bits.png": MASS,
    "deep.png": MASS * np.uint16(300),
    "plain.bmp": MASS * np.uint8(255),
    "bits.bmp": MASS,
    "plain.pgm": MASS.astype("u1"),
    "plain.gif": MASS * np.uint8(255),
    "negative.tif": MASS * np.int16(-3),
    "minus_one_and_one.tif": np.where(MASS, 1, -1).astype("i1"),
    "one_and_two.png": MASS + np.uint8(1),
    "wide.tif": MASS * np.int64(1 << 40),
    "float.tif": MASS * np.float32(0.25),
    "nan.tif": np.where(MASS, 1, np.nan),
    "bits.tif": MASS,
    "wide.dcm": MASS.astype("u4"),
    "signed.dcm": MASS.astype("i2"),
    "faint_red.png": paint(MASS, (1, 0, 0)),
    "blue.bmp": paint(MASS, (0, 0, 255)),
    "red_on_white.png": 255 - paint(MASS, (0, 255, 255)),
    "black_on_clear.png": paint(MASS, (0, 0, 0, 255)),
    "translucent.png": paint(MASS, (255, 0, 0, 60)),
    "only_alpha.png": paint(MASS, (0, 255)) + np.uint8([255, 0]),
    "opaque.png": paint(MASS, (255, 255, 255, 0)) + np.uint8([0, 0, 0, 255]),
    "clear_margin.png": paint(MASS, (9, 9, 9, 0)) + paint(disc(80, 100, 100), (0, 0, 0, 255)),
    "core_and_rim.png": MASS.astype("u1") + CORE,
    "three_rings.png": MASS * np.uint8(80) + disc(radius=20) * np.uint8(80) + CORE * np.uint8(80),
    "thin_rim.png": np.where(disc(radius=29), 1, MASS * 255).astype("u1"),
    "core_at_the_edge.png": MASS.astype("u1") + (disc(71, 70, 10) & MASS),
    "core_in_a_hole.png": ((MASS & ~disc(radius=20)) + 2 * CORE).astype("u1"),
    "line_drawing.png": MASS & ~disc(radius=28),
    "speck.png": MASS | disc(150, 10, 1),
}


@pytest.mark.parametrize("name", SHARP)
def test_a_sharp_mask_gives_exactly_its_pixels(tmp_path, name):
    assert np.array_equal(marked(saved(tmp_path / name, SHARP[name])), MASS)


SOFT = {
    "smoothed.png": paint(smooth_disc(), [255])[..., 0],
    "feathered.png": paint(smooth_disc(width=10), [255])[..., 0],
    "brush.png": paint(smooth_disc(), (0, 0, 0, 255)) + np.uint8([200, 30, 30, 0]),
    "green.png": paint(smooth_disc(), (0, 200, 0)),
    "white.jpg": MASS * np.uint8(255),
    "grey.jpg": MASS * np.uint8(100),
    "red.jpg": paint(MASS, (255, 0, 0)),
    "red_on_white.jpg": 255 - paint(MASS, (0, 255, 255)),
    "core_and_rim.jpg": MASS * np.uint8(100) + CORE * np.uint8(155),
    "core_and_rim.png": paint(smooth_disc(), [100])[..., 0] + paint(smooth_disc(radius=15), [155])[..., 0],
    "probability.tif": 0.01 + 0.97 * cv2.GaussianBlur(MASS.astype("f4"), (0, 0), 4),
}


@pytest.mark.parametrize("name", SOFT)
def test_a_soft_mask_ends_where_it_has_faded_to_half(tmp_path, name):
    assert dice(marked(saved(tmp_path / name, SOFT[name])), MASS) > 0.98


@pytest.mark.parametrize("quality", [30, 75, 95])
def test_a_jpeg_that_was_saved_again_as_png_loses_its_ringing(tmp_path, quality):
    Image.open(saved(tmp_path / "m.jpg", MASS * np.uint8(255), quality=quality)).save(tmp_path / "m.png")
    assert dice(marked(tmp_path / "m.png"), MASS) > 0.99


def test_sixteen_bit_colour_keeps_its_low_bits(tmp_path):
    (tmp_path / "m.png").write_bytes(imagecodecs.png_encode(paint(MASS, (0, 1, 0)).astype("u2")))
    assert np.array_equal(marked(tmp_path / "m.png"), MASS)


@pytest.mark.parametrize("orientation", range(1, 9))
def test_a_mask_is_turned_as_its_exif_says(tmp_path, orientation):
    exif = Image.Exif()
    exif[274] = orientation
    path = saved(tmp_path / "m.png", MASS, exif=exif)
    shown = np.asarray(ImageOps.exif_transpose(Image.open(path)))
    assert contour_of(Record("", "", mask=path), None) == trace(shown)


@pytest.mark.parametrize("orientation", range(2, 9))
def test_a_mask_of_a_turned_picture_may_be_as_shown_or_as_stored(tmp_path, orientation):
    exif = Image.Exif()
    exif[274] = orientation
    noise = np.random.default_rng(0).integers(80, 100, SHAPE, "u1")
    image = saved(tmp_path / "image.jpg", noise + MASS * np.uint8(60), exif=exif)
    tagged = saved(tmp_path / "tagged.png", MASS, exif=exif)
    ImageOps.exif_transpose(Image.open(tagged)).save(tmp_path / "shown.png")
    for mask in (tagged, tmp_path / "shown.png", saved(tmp_path / "stored.png", MASS)):
        assert np.array_equal(marked(mask, image=image), MASS)
    if orientation < 5:
        blank = saved(tmp_path / "blank.jpg", noise, exif=exif)
        assert "as stored and as shown" in refusal(tmp_path / "shown.png", image=blank)


def with_palette(path, indices, palette, **options):
    picture = Image.fromarray(indices.astype("u1"))
    picture.putpalette(palette)
    picture.save(path, **options)
    return path


def test_a_palette_may_be_in_any_order(tmp_path):
    assert np.array_equal(marked(with_palette(tmp_path / "a.png", ~MASS, [255, 255, 255, 0, 0, 0])), MASS)
    assert np.array_equal(marked(with_palette(tmp_path / "b.png", MASS, [68, 1, 84, 253, 231, 37])), MASS)
    assert np.array_equal(marked(with_palette(tmp_path / "c.png", MASS, [9, 9, 9, 0, 0, 0], transparency=0)), MASS)
    assert np.array_equal(marked(with_palette(tmp_path / "d.png", MASS, [0] * 6)), MASS)


@pytest.mark.parametrize("label", ["2", "2.0", "#008000", "green", "0, 128, 0", "part 2"])
def test_a_palettes_label_is_chosen_by_index_colour_or_place(tmp_path, label):
    path = with_palette(tmp_path / "m.png", MASS + 2 * OTHER, [0, 0, 0, 128, 0, 0, 0, 128, 0])
    assert np.array_equal(marked(path, label=label), OTHER)


TOUCHING = disc(88, 70, 12) & ~MASS
SEVERAL = {
    "labels.png": ((MASS + 2 * OTHER).astype("u1"), OTHER),
    "parts.png": (MASS | OTHER, OTHER),
    "small_part.png": (MASS | disc(120, 160, 4), disc(120, 160, 4)),
    "touching.png": ((MASS + 2 * TOUCHING).astype("u1"), TOUCHING),
    "faint_beside_white.png": ((255 * MASS + OTHER).astype("u1"), OTHER),
    "each_with_a_core.png": ((MASS | OTHER).astype("u1") + (CORE | disc(120, 160, 5)), OTHER),
    "colours.png": (paint(MASS, (255, 0, 0)) + paint(OTHER, (0, 255, 0)), OTHER),
    "colours.jpg": (paint(MASS, (255, 0, 0)) + paint(OTHER, (0, 255, 0)), OTHER),
    "greys.jpg": ((255 * MASS + 100 * OTHER).astype("u1"), OTHER),
    "soft.png": (paint(smooth_disc(), (255, 0, 0)) + paint(smooth_disc(120, 160, 15), (0, 0, 100)), OTHER),
    "floats.tif": (MASS * np.float32(0.1) + OTHER * np.float32(0.7), OTHER),
}


@pytest.mark.parametrize("name", SEVERAL)
def test_several_lesions_are_refused_with_the_labels_that_choose_them(tmp_path, name):
    pixels, second = SEVERAL[name]
    path = saved(tmp_path / name, pixels)
    cause = refusal(path)
    assert "`label`" in cause
    first_label, second_label = re.findall(r"'([^']+)' \(", cause)
    assert dice(marked(path, label=first_label), MASS) > 0.97
    assert dice(marked(path, label=second_label), second) > 0.95


def test_a_label_chooses_a_core_or_a_part_and_never_something_else(tmp_path):
    path = saved(tmp_path / "m.png", (MASS | OTHER).astype("u1") + CORE)
    assert np.array_equal(marked(path, label="2"), CORE)
    assert np.array_equal(marked(path, label="1 part 1"), MASS)
    assert "2 separate lesions" in refusal(path, label="1")
    for label in ("3", "part 0", "part 3", "2 part 2", "red", "malignant"):
        assert "has no label" in refusal(path, label=label)


def test_the_label_of_a_rim_takes_its_core_too(tmp_path):
    assert np.array_equal(marked(saved(tmp_path / "m.png", SHARP["core_at_the_edge.png"]), label="1"), MASS)


def test_a_breast_is_not_the_rim_of_its_mass(tmp_path):
    path = saved(tmp_path / "m.png", disc(0, 100, 95).astype("u1") + MASS)
    assert "2 separate lesions" in refusal(path)
    assert np.array_equal(marked(path, label="2"), MASS)


def test_a_label_that_is_a_diagnosis_does_no_harm(tmp_path):
    for label in ("malignant", "0", "1"):
        assert np.array_equal(marked(saved(tmp_path / "m.png", MASS), label=label), MASS)
    assert "has no label" in refusal(saved(tmp_path / "one.png", MASS.astype("u1")), label="2")


@pytest.mark.parametrize(
    ("name", "pixels", "cause"),
    [
        ("m.tif", np.zeros(SHAPE, "i2"), "empty"),
        ("m.dcm", np.zeros(SHAPE, "i2"), "empty"),
        ("m.png", np.zeros((*SHAPE, 4), "u1"), "empty"),
        ("m.png", np.full(SHAPE, 255, "u1"), "full"),
        ("m.png", ~MASS, "inverted"),
        ("m.png", (~MASS).astype("u1"), "inverted"),
        ("m.jpg", ~MASS * np.uint8(255), "inverted"),
        ("m.png", paint(~MASS, (255, 0, 0)), "inverted"),
        ("m.png", paint(~MASS, (0, 0, 0, 255)), "inverted"),
        ("m.jpg", MASS * np.uint8(2), "too faint"),
        ("m.png", np.random.default_rng(0).integers(0, 256, SHAPE, "u1"), "picture"),
        ("m.png", MASS * np.random.default_rng(0).integers(1, 8, SHAPE, "u1"), "picture"),
    ],
)
def test_what_marks_no_lesion_is_refused(tmp_path, name, pixels, cause):
    assert cause in refusal(saved(tmp_path / name, pixels))


@pytest.mark.parametrize("name", ["m.png", "m.jpg", "m.tif", "overlay.png"])
def test_a_mammogram_is_no_mask(tmp_path, name):
    pixels = phantom(1).pixels / phantom(1).pixels.max()
    if name == "overlay.png":
        pixels = cv2.circle(paint(pixels, (255, 255, 255)), (100, 300), 30, (255, 0, 0), -1)
    elif name != "m.tif":
        pixels = (pixels * 255).astype("u1")
    assert "picture" in refusal(saved(tmp_path / name, pixels))


@pytest.mark.parametrize("name", ["m.tif", "m.dcm"])
@pytest.mark.parametrize("count", [3, 5])
def test_a_stack_gives_the_rows_frame(tmp_path, name, count):
    image = dicom(tmp_path / "image.dcm", np.ones((count, *SHAPE), "u2"))
    path = saved(tmp_path / name, np.stack([MASS & False, CORE, MASS, OTHER, OTHER][:count]).astype("u1"))
    assert np.array_equal(marked(path, image=image, frame=1), CORE)
    assert np.array_equal(marked(path, image=image, frame=2), MASS)
    assert "empty on frame 0" in refusal(path, image=image)
    assert "its image has 2" in refusal(path, image=dicom(tmp_path / "short.dcm", np.ones((2, *SHAPE), "u2")))


def test_pages_over_a_flat_image_are_layers(tmp_path):
    image = dicom(tmp_path / "image.dcm", np.ones(SHAPE, "u2"))
    path = saved(tmp_path / "m.tif", np.stack([MASS, OTHER]).astype("u1"))
    assert "'layer 2'" in refusal(path, image=image)
    assert np.array_equal(marked(path, image=image, label="layer 2"), OTHER)


def test_a_publishers_mask_is_rescaled_and_its_largest_part_taken_with_a_remark(tmp_path):
    image = dicom(tmp_path / "image.dcm", np.ones((400, 320), "u2"))
    record = Record("", "", image=image, mask=saved(tmp_path / "m.png", MASS | OTHER), mask_may_be_scaled=True)
    assert contour_of(record, image_of(record)).area == pytest.approx(4 * MASS.sum(), rel=0.01)
    remark = remark_of(record, image_of(record), "", None)
    assert "2 parts" in remark
    assert "0.50 of its image's size" in remark
    assert "but its image is 320x400" in refusal(record.mask, image=image)


def test_a_claim_of_size_is_refused_unread(tmp_path):
    data = bytearray(saved(tmp_path / "m.png", MASS).read_bytes())
    data[16:24] = struct.pack(">2I", 10_000, 10_000)
    data[29:33] = struct.pack(">I", zlib.crc32(data[12:29]))
    (tmp_path / "m.png").write_bytes(data)
    assert "limits for a mask" in refusal(tmp_path / "m.png")


@pytest.mark.parametrize("name", ["m.png", "m.jpg", "m.bmp", "m.tif", "m.dcm"])
def test_a_cut_off_mask_is_refused(tmp_path, name):
    path = saved(tmp_path / name, MASS * np.uint8(255))
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 2 // 3])
    assert "cut off" in refusal(path)


def test_rows_that_share_a_label_map_read_it_once(tmp_path, command, monkeypatch):
    labels = np.zeros(SHAPE, "u2")
    for number in range(12):
        labels[disc(20 + 40 * (number % 4), 30 + 50 * (number // 4), 5 + number)] = 300 + number
    saved(tmp_path / "m.png", labels)
    table = write_rows(tmp_path / "t.csv", [{"id": n, "mask": "m.png", "Label": 300 + n} for n in range(12)])
    readings = []
    read = reading.read_picture
    monkeypatch.setattr(reading, "read_picture", lambda *given: readings.append(given) or read(*given))
    assert command("features", table, "-o", tmp_path / "f.csv", "--jobs", 1)[0] == 0
    areas = [float(row["area_px"]) for row in read_rows(tmp_path / "f.csv")]
    assert areas == pytest.approx(np.bincount(labels.ravel())[300:], abs=1)
    assert len(readings) == 1


def test_a_real_dense_breast_is_no_mask(data):
    assert "picture" in refusal(data / "mias/images/mdb179.png")


@pytest.mark.parametrize("name", ["cbis", "cdd", "contours", "digital", "mias"])
def test_every_published_mask_gives_the_outline_of_its_mass(data, name):
    for record in read_lesion_table(data / name / "lesions.csv"):
        if record.mask:
            assert contour_of(record, None) == trace(read_image(record.mask).pixels > 0)
