"""Orientation, sizes and shrinking."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from mammoview.exchange.outputs import write_png
from mammoview.imaging.files import ImageFile
from mammoview.imaging.grey import Grey
from mammoview.imaging.header import Header
from mammoview.imaging.pyramid import Pyramid
from mammoview.imaging.viewport import Orientation, Viewport
from mammoview.model.spacing import Spacing
from mammoview.review.images import ImageCache
from mammoview.review.worklist import scan
from tests.making import dicom, ramp

SPACING = Spacing(0.1, 0.1)


@pytest.mark.parametrize(
    ("position", "tag", "expected"),
    [
        ("R CC", "P L", ""),
        ("L CC", "A R", ""),
        ("R MLO", "P FL", ""),
        ("L MLO", "A F", ""),
        ("L MLO", "A RF", ""),
        ("R CC", "A L", "flip_x"),
        ("L CC", "A L", "flip_y"),
        ("R MLO", "A HR", "flip_x flip_y"),
        ("L CC", "R P", "transposed flip_x"),
    ],
)
def test_tags_turn_the_view_to_the_target_orientation(position, tag, expected):
    side, view = position.split()
    header = Header(Path(), 9, 9, SPACING, side=side, view=view, orientation=tuple(tag.split()))
    assert Orientation.hung(header, "") == Orientation(**dict.fromkeys(expected.split(), True))


def test_without_tags_the_breast_says_which_way_it_hangs(tmp_path, phantom):
    write_png(tmp_path / "scan.png", phantom.pixels[:, ::-1])
    image = ImageCache().load(next(scan([tmp_path / "scan.png"])), 0)
    assert image.header.side == "R"
    assert image.header.inferred
    assert Orientation.hung(replace(image.header, side="L"), image.breast.chest_wall).flip_x
    assert np.array_equal(image.pixels, phantom.pixels[:, ::-1])


def test_a_bad_orientation_costs_a_note(tmp_path):
    header = ImageFile(dicom(tmp_path / "a.dcm", ramp(), PatientOrientation=["P", "A"], ImageLaterality="R")).header
    assert header.orientation == ()
    assert header.notes == ("Patient Orientation is not usable",)


@pytest.mark.parametrize("orientation", [Orientation(), Orientation(flip_x=True), Orientation(True, False, True)])
def test_one_to_one_is_exact(orientation):
    pixels = np.random.default_rng(0).integers(0, 4000, (300, 400)).astype("u2")
    view = Viewport(101, 80, SPACING, orientation, 10, (200.3, 150.8))
    levels = view.levels(Pyramid(pixels, Grey.plain(pixels)))
    screen = np.dstack(np.meshgrid(np.arange(101), np.arange(80))) + 0.5
    stored = view.to_stored(screen).round().astype(int)
    x = stored[..., 0]
    y = stored[..., 1]
    assert np.array_equal(levels, pixels[y, x] + 1)


@pytest.mark.parametrize("zoom", [0.93, 0.7, 0.51, 0.37, 0.26, 0.13])
def test_a_one_pixel_speck_neither_flickers_nor_vanishes(zoom):
    def seen(place, centre):
        pixels = np.zeros((400, 400), "u2")
        pixels[place] = 60000
        levels = Viewport(64, 64, SPACING, Orientation(), 10 * zoom, centre).levels(Pyramid(pixels, Grey.plain(pixels)))
        return np.maximum(levels.astype(float) - 1, 0)

    panned = [seen((200, 200), (200 + 0.37 * step, 200 - 0.53 * step)) for step in range(12)]
    assert np.ptp([levels.max() for levels in panned]) < 0.01 * panned[0].max()
    anywhere = [seen((200 + step, 190 + 2 * step), (200, 200)).sum() / zoom**2 for step in range(12)]
    assert anywhere == pytest.approx([60000] * 12, rel=0.2)


def test_pixels_that_are_not_square_are_drawn_to_scale():
    pixels = np.zeros((100, 200), "u2")
    pixels[25:75, 50:150] = 1000
    view = Viewport(200, 200, Spacing(0.2, 0.1), Orientation(), scale=8, centre=(99.5, 49.5))
    shown = view.levels(Pyramid(pixels, Grey.plain(pixels))) > 500
    assert shown.any(axis=0).sum() == 80
    assert shown.any(axis=1).sum() == 80
