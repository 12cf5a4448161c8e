"""From an image to its answer: what is no mass, or is badly shown, gets no verdict."""

import json
import re
from dataclasses import replace

import numpy as np
import pytest

import mammoview
from mammoview.batch.rows import measure_record
from mammoview.detection.segment import mass_likeness
from mammoview.exchange.lesion_table import read_lesion_table
from mammoview.features.catalogue import COLUMN
from mammoview.imaging import affine
from mammoview.phantoms.variation import turned
from mammoview.retrieval.doubts import Doubt
from mammoview.retrieval.search import Search
from mammoview.store.library import Library
from tests import making
from tests.retrieval.answered import LIBRARY, SEARCH, SURE


def clicked(image, click):
    return mammoview.measure(image, mammoview.outline(image, click))


def test_every_command_keeps_a_row_without_a_mass_and_says_so(table, library, command, tmp_path):
    mass = making.rows_of(table)[0] | {"synthetic": "yes"}
    x, y = making.clear_of_masses(making.phantom(1))[0]
    path = making.write_rows(tmp_path / "two.csv", [mass, mass | {"id": "fat", "click_x": x, "click_y": y}])
    for arguments in (
        ("segment", path, "-o", tmp_path / "masks"),
        ("features", path, "-o", tmp_path / "features.csv"),
        ("library", "add", tmp_path / "new.mvlib", path),
    ):
        status, output, _ = command(*arguments, "--prompt", "click")
        assert status == 0
        assert re.findall(r"check .*two.csv, row (\d).*no mass was found", output) == ["3"]
    assert (tmp_path / "masks" / "fat.png").exists()
    assert len(making.read_rows(tmp_path / "features.csv")) == len(Library(tmp_path / "new.mvlib")) == 2

    command("query", library, path, "--prompt", "click", "-o", tmp_path / "answers.jsonl")
    on_mass, on_fat = map(json.loads, (tmp_path / "answers.jsonl").read_text().splitlines())
    assert on_mass["mass_likeness"] > 0.5 > on_fat["mass_likeness"]
    assert on_mass["suggested_margin"] == "circumscribed"
    assert on_fat["undecided_because"] == "no mass was found here"
    assert "normal" not in on_fat["verdict"]
    assert 0 <= on_fat["malignancy"] <= 1
    assert len(on_fat["neighbours"]) == 15


def test_a_phantoms_masses_are_masses_and_its_muscle_and_most_of_its_tissue_are_not():
    on_tissue = []
    for phantom in (making.phantom(seed, view="MLO") for seed in range(3)):
        image = phantom.image()
        assert all(clicked(image, contour.centroid).mass_likeness > 0.85 for contour, _ in phantom.masses)
        assert clicked(image, (60, 120)).mass_likeness < 0.5
        on_tissue += [clicked(image, at).mass_likeness for at in making.clear_of_masses(phantom, 8)]
    assert np.mean(np.array(on_tissue) < 0.5) > 0.75


def test_every_mass_of_the_demos_library_is_taken_for_one(demo):
    entries = list(Library(demo[1]))[::4]
    assert min(mass_likeness(entry.tissue(), entry.contour) for entry in entries) > 0.5


@pytest.mark.parametrize(
    ("degrees", "mirrored", "shift"), [(0, False, 4), (0, True, 0), (90, False, 0), (180, True, 0)]
)
def test_a_moved_click_or_a_turned_image_gives_the_same_answer(phantom, demo, degrees, mirrored, shift):
    library = mammoview.open_library(demo[1])
    other, matrix = turned(phantom.image(), degrees, mirrored=mirrored)
    for contour, _ in phantom.masses:
        before = clicked(phantom.image(), contour.centroid)
        after = clicked(other, affine.apply(matrix, contour.centroid + (shift, 0)))
        assert after.measures["diameter_mm"] == pytest.approx(before.measures["diameter_mm"], rel=0.02)
        assert after.measures["fd_ruler_1d"] == pytest.approx(before.measures["fd_ruler_1d"], abs=0.04)
        assert library.query(after).malignancy == pytest.approx(library.query(before).malignancy, abs=0.04)


def test_a_close_crop_is_only_judged_against_close_crops(phantom, demo):
    mass = phantom.masses[0][0]
    left, top = (mass.box.low - 20).astype(int)
    right, bottom = (mass.box.high + 20).astype(int)
    crop = replace(phantom, pixels=phantom.pixels[top:bottom, left:right].copy()).image()
    assert mammoview.open_library(demo[1]).query(clicked(crop, mass.centroid - (left, top))).doubt is Doubt.CROPPED

    crops = replace(LIBRARY, features=LIBRARY.features.copy())
    query = replace(SURE, features=SURE.features.copy())
    crops.features[:, COLUMN["room_mm"]] = 2
    query.features[COLUMN["room_mm"]] = 2
    assert Search(crops).answer([query]).decided


def test_a_negative_gets_no_verdict(phantom):
    negative = replace(phantom, pixels=4096 - phantom.pixels).image()
    assert not phantom.image().looks_negative
    assert clicked(negative, phantom.masses[1][0].centroid).query().is_negative
    assert SEARCH.answer([replace(SURE, is_negative=True)]).doubt is Doubt.NEGATIVE


def test_an_outline_well_inside_a_mass_gets_no_verdict(phantom, demo):
    mass = phantom.masses[0][0]
    part = mammoview.measure(phantom.image(), making.circle(14, mass.centroid))
    assert mammoview.open_library(demo[1]).query(part).doubt is Doubt.PART_OF_A_MASS
    assert not mammoview.measure(phantom.image(), mass).query().is_partial


def test_real_digital_masses_are_masses_and_real_normal_tissue_is_not(data):
    def share_taken(name):
        records = read_lesion_table(data / "digital" / name)
        return np.mean([measure_record(record, "click").mass_likeness >= 0.5 for record in records])

    assert share_taken("lesions.csv") >= 0.95
    assert share_taken("normal.csv") <= 0.13
