"""Whatever lies outside the breast goes, and all of the breast stays."""

import cv2
import numpy as np
import pytest

from mammoview.imaging.blanking import blanked
from mammoview.imaging.files import read_image
from mammoview.model.spacing import Spacing
from tests.making import circle, dicom, read_rows

MM = 0.3
SHAPE = (700, 560)


def film(seed, air=150, grain=6):
    """Pixels and the true breast: a faint skin line, a nipple, and the chest wall on the left."""
    rng = np.random.default_rng(seed)
    y, x = np.indices(SHAPE)
    thickness = np.clip(1 - (x / 330) ** 2 - ((y - 370) / 270) ** 2, 0, 1)
    nipple = np.hypot(x - 336, y - 370) < 14
    texture = cv2.GaussianBlur(rng.normal(size=SHAPE), (0, 0), 4) * 1500
    pixels = air + rng.normal(0, grain, SHAPE) + (2400 + texture) * thickness**0.8 + 350 * nipple
    return np.clip(pixels, 0, 4095).astype("u2"), (thickness > 0) | nipple


def lettering(at, scale=0.9, thickness=2):
    return cv2.putText(np.zeros(SHAPE, "u1"), "JANE DOE", at, cv2.FONT_HERSHEY_SIMPLEX, scale, 255, thickness) > 127


def plate(left, top):
    body = np.zeros(SHAPE, bool)
    body[top : top + 70, left : left + 170] = True
    return body


def result(tmp_path, pixels, lesions=(), **tags):
    image = read_image(dicom(tmp_path / "a.dcm", pixels, PixelSpacing=[MM, MM], **tags))
    return blanked(image, lesions).pixels


LABELS = {
    "print in a far corner": (lettering((400, 40)), 4095),
    "print in the chest wall's corner": (lettering((4, 30)), 4095),
    "print 3 mm from the skin": (lettering((362, 380)), 4095),
    "faint print": (lettering((380, 650)), 260),
    "bold print": (lettering((250, 70), 1.8, 9), 3000),
    "a grey plate": (plate(380, 10) & ~lettering((390, 55)), 1500),
    "a white plate on the skin": (plate(262, 160) & ~lettering((290, 195)), 4095),
}


@pytest.mark.parametrize("name", LABELS)
@pytest.mark.parametrize(("air", "grain"), [(150, 6), (0, 0)], ids=["film", "digital"])
@pytest.mark.parametrize("turns", [0, 1, 2])
def test_a_label_goes_and_the_breast_stays(tmp_path, name, air, grain, turns):
    pixels, breast = film(0, air, grain)
    label, level = LABELS[name]
    pixels[label] = level
    out = np.rot90(result(tmp_path, np.ascontiguousarray(np.rot90(pixels, turns))), -turns)
    skin = cv2.dilate(breast.view("u1"), np.ones((9, 9))) > 0
    clear_of_the_label = cv2.dilate(label.view("u1"), np.ones((15, 15))) == 0
    assert out[label & ~skin].max() <= air + 20
    assert np.array_equal(out[breast & clear_of_the_label], pixels[breast & clear_of_the_label])


def test_air_stays_black_where_white_is_zero(tmp_path):
    pixels, _ = film(1)
    label = lettering((400, 40))
    pixels[label] = 4095
    assert result(tmp_path, 4095 - pixels, photometric="MONOCHROME1")[label].min() > 3900


def test_a_crop_of_tissue_is_left_as_it_is(tmp_path):
    crop = np.ascontiguousarray(film(2)[0][250:500, :200])
    assert np.array_equal(result(tmp_path, crop), crop)


def test_what_a_reader_has_outlined_stays_wherever_it_lies(tmp_path):
    pixels, _ = film(3)
    cv2.circle(pixels, (480, 600), 20, 2000, -1)
    assert result(tmp_path, pixels)[600, 480] < 200
    assert result(tmp_path, pixels, [circle(20, (480, 600))])[600, 480] == 2000


def test_real_films_lose_their_labels_and_real_masses_keep_their_pixels(data):
    for name, label in (("mdb002", np.s_[100:220, 730:790]), ("mdb005", np.s_[20:100, 260:320])):
        image = read_image(data / "mias" / "images" / f"{name}.png", spacing=Spacing(0.2, 0.2))
        assert image.pixels[label].max() > 200
        assert np.ptp(blanked(image).pixels[label]) == 0
    for row in read_rows(data / "cdd" / "lesions.csv")[::5]:
        image = read_image(data / "cdd" / row["image"], spacing=Spacing(float(row["row_mm"]), float(row["column_mm"])))
        plain = image.pixels > 25
        assert (blanked(image).pixels != image.pixels)[plain].mean() < 0.002


@pytest.mark.parametrize("width", [3, 7, 33])
def test_a_white_frame_goes_and_takes_no_tissue(tmp_path, width):
    pixels, breast = film(4)
    out = result(tmp_path, np.pad(pixels, width, constant_values=4095))[width:-width, width:-width]
    breast[:, :4] = False
    assert np.array_equal(out[breast], pixels[breast])


def test_a_name_in_a_header_that_touches_the_breast_goes(tmp_path):
    pixels, _ = film(5)
    pixels = pixels[70:].copy()
    pixels[:60] = 1200
    name = lettering((4, 40))[:-70]
    pixels[name] = 4095
    assert result(tmp_path, pixels)[name].max() < 200


@pytest.mark.parametrize("grain", [40, 80])
def test_noise_in_the_air_hides_no_name(tmp_path, grain):
    pixels, breast = film(6, 300, grain)
    name = lettering((380, 60))
    pixels[name] = 4095
    out = result(tmp_path, pixels)
    assert np.ptp(out[name]) == 0
    assert (out != pixels)[breast].mean() < 0.001
