"""An outline means one region, whichever command reads its row."""

import json

import numpy as np
import pytest
import shapely

from mammoview.exchange.masks.outlines import region_of
from mammoview.imaging.files import read_image
from mammoview.model.contour import Box, Contour
from mammoview.model.errors import MammoviewError
from tests.making import circle, dicom, phantom, read_rows, star, write_rows

BOUNDS = Box(-0.5, -0.5, 499.5, 499.5)


@pytest.mark.parametrize(
    ("outline", "area"),
    [
        ("50 250 150 352 150 250 50 350", 5050),  # Both loops of a figure of eight.
        ("-20.5 250.5 59.5 250.5 59.5 300.5 -20.5 300.5", 3000),
    ],
)
def test_every_command_takes_the_same_region(tmp_path, command, outline, area):
    image = dicom(tmp_path / "a.dcm", phantom(1).pixels, ImagerPixelSpacing=[0.25, 0.25])
    table = write_rows(tmp_path / "t.csv", [{"id": "m", "image": image, "outline": outline}])
    command("segment", table, "-o", tmp_path / "masks")
    command("features", table, "-o", tmp_path / "f.csv")
    command("export", table, "--format", "coco", "-o", tmp_path / "coco")
    assert np.count_nonzero(read_image(tmp_path / "masks/m.png").pixels) == pytest.approx(area, rel=0.04)
    assert float(read_rows(tmp_path / "f.csv")[0]["area_px"]) == pytest.approx(area, rel=0.002)
    annotation = json.loads((tmp_path / "coco/annotations.json").read_text())["annotations"][0]
    assert annotation["area"] == pytest.approx(area, rel=0.002)


def test_an_ordinary_outline_is_not_touched():
    outline = star(100, 0.6, 40, (250, 250), 5000)
    assert region_of(outline, BOUNDS) is outline


@pytest.mark.parametrize("count", [1_000, 20_000, 200_000])
def test_a_finely_traced_outline_may_jitter(count):
    points = circle(100, (250, 250), count).points + np.random.default_rng(0).uniform(-0.5, 0.5, (count, 2))
    region = region_of(Contour(points), BOUNDS)
    assert shapely.Polygon(region.points).is_valid
    assert region.area == pytest.approx(np.pi * 100**2, rel=0.015)
    assert region_of(region, BOUNDS) == region


@pytest.mark.parametrize("count", [60, 2_000, 200_000])
def test_points_out_of_order_are_refused(count):
    points = np.random.default_rng(0).permutation(circle(100, (250, 250), count).points)
    with pytest.raises(MammoviewError, match="tangled"):
        region_of(Contour(points), BOUNDS)


@pytest.mark.parametrize(
    ("points", "cause"),
    [
        ([0.2, 0.3, 0.4, 0.3, 0.4, 1.0], "fractions"),
        ([600, 10, 700, 10, 700, 90], "lies outside"),
        ([490, 10, 700, 10, 700, 90, 490, 90], "mostly outside"),
        ([10, 10, 50, 10, 50, 50, 90, 90, 130, 90, 130, 130, 90, 90, 50, 50], "separate regions"),
    ],
)
def test_an_outline_that_is_no_one_region_of_the_image_is_refused(points, cause):
    with pytest.raises(MammoviewError, match=cause):
        region_of(Contour(points), BOUNDS)
