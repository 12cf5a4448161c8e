import json
from dataclasses import replace

import cv2
import numpy as np
import pytest

from mammoview.batch.running import Batch
from mammoview.exchange.outputs import write_png
from mammoview.exchange.pair_table import Pair, read_pairs, write_pairs
from mammoview.imaging import affine
from mammoview.model.contour import Box
from mammoview.model.spacing import Spacing
from mammoview.studies.film.study import compare_pairs
from tests import making
from tests.making import circle, read_rows, write_rows


def test_the_study_is_whole_and_labelled_simulated(simulated, tmp_path, command):
    status, _, _ = command("compare", simulated / "pairs.csv", "-o", tmp_path, "--jobs", 1)
    assert status == 0
    summary = json.loads((tmp_path / "summary.json").read_text())
    for pair, row in zip(summary["pairs"], read_rows(simulated / "pairs.csv"), strict=True):
        truth = np.array([value for name, value in row.items() if name.startswith("true_")], float).reshape(2, 3)
        error = affine.apply(np.array(pair["film_to_ffdm"]) - truth, np.array([1500, 2000]))
        assert np.abs(error).max() < 1
        grid = np.array(pair["grid"])
        assert len(grid) > 200
        assert np.abs(affine.apply(truth, grid[:, :2]) - grid[:, 2:]).max() < 1
    assert summary["simulated"] is True
    assert "left_out" not in summary
    assert "SIMULATED" in (tmp_path / "report.html").read_text("utf-8")
    assert len(summary["texture"]["features"]) == 12
    assert len(summary["calcifications"]["features"]) == 6
    assert summary["calcifications"]["features"]["VOLU"]["correlation"] > 0.6
    assert min(feature["p"] for feature in summary["calcifications"]["features"].values()) == 0.25
    assert summary["svm"]["film_against_ffdm_p"] >= 0.25
    froc = summary["froc"]
    assert froc["default"]["ffdm"]["sensitivity_at_20"] > froc["paper"]["film"]["sensitivity_at_20"]
    assert summary["svm"]["tested_on_film"]["trained_on_ffdm"]["auc"]["value"] > 0.6


def test_an_image_with_itself_shows_no_difference_and_a_planted_one_is_found(tmp_path):
    spacing = Spacing(0.25, 0.25)
    same = []
    blurred = []
    for seed in range(7):
        pixels = making.phantom(seed).pixels
        sharp = tmp_path / f"{seed}.png"
        soft = tmp_path / f"{seed}-soft.png"
        write_png(sharp, pixels)
        write_png(soft, cv2.GaussianBlur(pixels, (0, 0), 1.0))
        same.append(Pair(sharp.name, sharp.name, sharp, sharp, spacing, spacing))
        blurred.append(Pair(soft.name, soft.name, soft, sharp, spacing, spacing))

    equal, _ = compare_pairs(same, batch=Batch(jobs=1))
    features = equal.summary["texture"]["features"].values()
    assert {feature["p"] for feature in features} == {1}
    assert {round(feature["bias"], 2) for feature in features} == {0}
    assert "FROC" in equal.summary["left_out"][0]

    planted, _ = compare_pairs(blurred, batch=Batch(jobs=1))
    assert planted.summary["texture"]["features"]["COR"]["p"] < 0.05


def test_bad_and_unmatched_pairs_are_reported_and_the_rest_go_on(table, tmp_path, command):
    rows = [
        {"film": table.parent / film, "ffdm": table.parent / "1.png", "film_mm": 0.25, "ffdm_mm": 0.25}
        for film in ("1.png", "3.png", "gone.png")
    ]
    status, _, errors = command("compare", write_rows(tmp_path / "p.csv", rows), "-o", tmp_path / "out", "--jobs", 1)
    pairs = json.loads((tmp_path / "out" / "summary.json").read_text())["pairs"]
    assert [pair["film_to_ffdm"] for pair in pairs] == [[[1, 0, 0], [0, 1, 0]], None, None]
    assert status == 1
    assert "row 4" in errors
    assert len(errors.splitlines()) == 1


def test_one_subject_gets_no_interval_and_the_report_says_why(simulated, tmp_path):
    pairs = [replace(pair, subject="one") for pair in read_pairs(simulated / "pairs.csv")[:2]]
    report, _ = compare_pairs(pairs, batch=Batch(jobs=1))
    summary = report.summary
    assert np.isnan(summary["froc"]["paper"]["film"]["area"].low)
    assert np.isnan(summary["svm"]["tested_on_film"]["trained_on_film"]["auc"].low)
    assert np.isnan(summary["texture"]["features"]["COR"]["limits"]).all()
    assert summary["calcifications"]["features"]["AREA"]["p"] == 1
    assert any(warning.startswith("Too few subjects: 1") for warning in report.warnings)
    texts = [text for section in report.sections for sheet in section.sheets for row in sheet.texts for text in row]
    assert not any("nan" in text for text in texts)


def test_regions_paired_by_hand_enter_the_study_even_if_the_pair_does_not_align(table, tmp_path, command):
    spacing = Spacing(0.25, 0.25)
    box = Box(60, 350, 220, 510)
    aligned = Pair("", "aligned", table.parent / "1.png", table.parent / "1.png", spacing, spacing, box=box)
    alone = replace(aligned, name="alone", film=table.parent / "3.png")
    by_hand = replace(alone, name="by hand", film_box=Box(60, 350, 140, 430))
    by_hand = replace(by_hand, film_outline=circle(40, (120, 400)), ffdm_outline=circle(20, (120, 400)))
    write_pairs(tmp_path / "pairs.csv", [aligned, alone, by_hand])
    status, _, _ = command("compare", tmp_path / "pairs.csv", "-o", tmp_path / "out", "--jobs", 1)
    assert status == 0

    summary = json.loads((tmp_path / "out" / "summary.json").read_text())
    assert [pair["region"] for pair in summary["pairs"]] == ["carried", None, "by hand"]
    assert summary["pairs"][2]["region_mm2"] == pytest.approx({"film": 400, "ffdm": 1600}, rel=0.02)
    assert summary["masses"]["features"]["diameter_mm"]["bias"] == pytest.approx(10, rel=0.02)
    assert summary["subjects"] == 1  # All three show the same FFDM.
    assert "paired by hand: 1" in (tmp_path / "out" / "report.html").read_text("utf-8")


def test_a_pixel_size_that_the_fit_contradicts_is_no_effect_of_film(simulated):
    pair = read_pairs(simulated / "pairs.csv")[0]
    report, _ = compare_pairs([replace(pair, film_spacing=Spacing(0.06, 0.06))])
    (summary,) = report.summary["pairs"]
    assert summary["scale"] == pytest.approx(1.2, abs=0.03)
    assert "texture" not in summary
    assert any("contradicts the pixel sizes" in warning for warning in report.warnings)
