import json
import shutil

import cv2
import numpy as np
import pytest

import mammoview
from mammoview.batch.running import Batch
from mammoview.exchange.lesion_table import outline_text
from mammoview.exchange.outputs import write_png
from mammoview.model.errors import MammoviewError
from tests import making
from tests.making import circle, write_rows

PIXEL_MM = 0.4


@pytest.fixture(scope="module")
def images(tmp_path_factory):
    """Twelve phantoms. The first six are blurred, in film/."""
    folder = tmp_path_factory.mktemp("cohorts")
    for seed in range(12):
        pixels = making.phantom(seed, pixel_mm=PIXEL_MM).pixels
        if seed < 6:
            write_png(folder / "film" / f"{seed}.png", cv2.GaussianBlur(pixels, (0, 0), 2))
        else:
            write_png(folder / "ffdm" / f"{seed}.png", pixels)
    return folder


def row_of(images, seed, **cells):
    is_film = seed < 6
    return {
        "id": seed,
        "image": images / ("film" if is_film else "ffdm") / f"{seed}.png",
        "modality": "film" if is_film else "digital",
        "row_mm": PIXEL_MM,
        "column_mm": PIXEL_MM,
        **cells,
    }


def test_a_planted_difference_between_two_folders_is_found(images, tmp_path, command):
    sizes = ("--film-mm", PIXEL_MM, "--ffdm-mm", PIXEL_MM)
    status, output, _ = command("cohorts", images / "film", images / "ffdm", "-o", tmp_path, "--distance", 2, *sizes)
    assert status == 0
    assert "different women" in output
    assert "name no patient: 12" in output
    texture = json.loads((tmp_path / "summary.json").read_text())["texture"]
    assert "COR" in texture["differing"]
    assert texture["features"]["COR"]["p"] == pytest.approx(2 / 924)
    assert texture["features"]["COR"]["holm_p"] == pytest.approx(12 * 2 / 924)
    assert texture["features"]["COR"]["hedges_g"]["low"] > 0


def test_a_table_gives_subjects_and_masses_and_a_woman_in_both_cohorts_is_left_out(images, tmp_path):
    subjects = "aabbcZZddeef"
    rows = [
        row_of(images, seed, subject=subject, outline=outline_text(circle(20 + 10 * (seed < 6), (80, 250))))
        for seed, subject in enumerate(subjects)
    ]
    rows.append(row_of(images, 0, id="none", modality=""))
    report, skipped = mammoview.compare_cohorts(write_rows(tmp_path / "t.csv", rows), batch=Batch(jobs=1))
    diameter = report.summary["masses"]["features"]["diameter_mm"]
    assert diameter["subjects"] == (3, 3)
    assert diameter["difference"].value == pytest.approx(8, rel=0.02)
    assert np.nanmin([feature["p"] for feature in report.summary["texture"]["features"].values()]) >= 0.1
    assert [(row.fault, "both cohorts" in row.cause) for row in skipped] == [(True, False), *[(False, True)] * 2]
    assert [one.name for one in report.inputs] == ["t.csv", "5 files", "5 files"]


def test_too_few_subjects_are_said_to_be_so(images, tmp_path):
    rows = [row_of(images, seed, patient=seed < 6) for seed in (0, 1, 2, 6, 7, 8)]
    report, _ = mammoview.compare_cohorts(write_rows(tmp_path / "t.csv", rows), batch=Batch(jobs=1))
    assert "Too few subjects" in report.sections[1].text
    assert np.isnan(report.summary["texture"]["features"]["COR"]["holm_p"])


def test_the_same_images_are_not_two_cohorts(images, tmp_path):
    shutil.copytree(images / "film", tmp_path / "copy")
    with pytest.raises(MammoviewError, match="in both cohorts"):
        mammoview.compare_cohorts(images / "film", tmp_path / "copy", batch=Batch(jobs=1), film_mm=0.4, ffdm_mm=0.4)
