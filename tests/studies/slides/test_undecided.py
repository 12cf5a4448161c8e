"""Undecided answers, counts and evaluations, through the commands and Python."""

import json
import shutil

import numpy as np
import pytest
from skimage import data as photographs

import mammoview
from mammoview.exchange.outputs import write_png
from mammoview.retrieval.slide_doubts import FAR
from mammoview.store.fields import as_columns
from mammoview.store.library import Library
from mammoview.studies.slides.evaluation import evaluate_fields
from tests.making import read_rows
from tests.test_docs import ROOT, blocks


@pytest.fixture(scope="module")
def slides(folders, tmp_path_factory):
    path = tmp_path_factory.mktemp("undecided") / "s.mvlib"
    mammoview.add_slides(path, folders, encoder="built-in")
    return path


def test_what_is_no_slide_is_undecided_with_no_percentage(slides, phantom, tmp_path, command):
    pictures = {
        "mammogram": phantom.pixels,
        "photograph": photographs.astronaut(),
        "noise": np.random.default_rng(0).integers(256, size=(208, 288, 3), dtype=np.uint8),
        "blank": np.full((208, 288, 3), 240, np.uint8),
        "black": np.zeros((208, 288, 3), np.uint8),
    }
    for name, pixels in pictures.items():
        write_png(tmp_path / f"{name}.png", pixels)
        status, output, _ = command("slides", "query", slides, tmp_path / f"{name}.png", "-o", tmp_path / "a.json")
        answer = json.loads((tmp_path / "a.json").read_text())
        assert status == 0
        assert output == f"undecided: {FAR}\n", name
        assert answer["decided"] is False
        assert answer["undecided_because"] == FAR
        assert answer["subtype_decided"] is False
    assert mammoview.open_slides(slides).query(pictures["photograph"]).undecided_because == FAR


def test_pixels_that_are_no_field_are_refused(slides):
    for pixels in (np.zeros((100, 100), np.uint8), np.zeros((100, 100, 3)), np.zeros((9, 9, 3), np.uint8)):
        with pytest.raises(mammoview.MammoviewError, match="field"):
            mammoview.open_slides(slides).query(pixels)


def test_adding_gives_the_total(folders, tmp_path, command):
    def add(subtype):
        return command("slides", "add", tmp_path / "s.mvlib", folders / "synthetic glandular" / subtype)[1]

    assert add("solid") == "9 fields are in the library: 9 added, 0 already there, 0 skipped\n"
    assert add("tubular") == "18 fields are in the library: 9 added, 0 already there, 0 skipped\n"
    assert add("solid") == "18 fields are in the library: 0 added, 9 already there, 0 skipped\n"


def test_a_library_is_evaluated_as_its_folders_are_and_as_it_answers(slides, folders, tmp_path, command):
    assert command("slides", "evaluate", slides, "-o", tmp_path)[0] == 0
    report, _ = mammoview.evaluate_slides(folders)
    summary = json.loads((tmp_path / "summary.json").read_text())
    for name in ("disease_accuracy", "subtype_rank1_image", "slides_decided", "fields_decided"):
        assert summary[name] == report.summary[name]
    assert summary["slides_right_when_decided"] == 1
    assert report.inputs[0].sha256 == mammoview.evaluate_slides(slides)[0].inputs[0].sha256
    assert report.settings["encoder"] == "built-in"
    assert len(read_rows(tmp_path / "tables" / "fields.csv")) == 36

    library = mammoview.open_slides(slides)
    rows = read_rows(tmp_path / "tables" / "slides.csv")
    assert len(rows) == 12
    for row in rows[::3]:
        answer = library.query(folders / row["Disease"] / row["Subtype"] / row["Slide"])
        assert row["Answer"] == (answer.predicted if answer.decided else "undecided")
        assert row["Undecided because"] == answer.undecided_because


def test_a_library_at_chance_says_so_first():
    rng = np.random.default_rng(0)
    rows = [(f"{n}", f"{n}", "1", f"p{n // 3}", "ab"[n // 3 % 2], "", False) for n in range(36)]
    report = evaluate_fields(as_columns(rows, rng.normal(size=(36, 10))))
    assert report.notes[0].startswith("Undecided for 12 of 12 slides, most often because the library cannot tell a")
    assert report.summary["slides_decided"] == 0
    assert report.summary["slides_right_when_decided"] is None


def test_a_library_of_lesions_has_no_fields_to_evaluate(tmp_path, command):
    library = Library(tmp_path / "lesions.mvlib", create=True).path
    status, _, errors = command("slides", "evaluate", library, "-o", tmp_path / "out")
    assert status == 1
    assert "holds no microscopy fields" in errors


def test_the_manuals_python_runs(folders, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    for number, path in enumerate(sorted(shutil.copytree(folders, tmp_path / "fields").rglob("*.png"))[:2], 1):
        shutil.copy(path, f"field-{number}.png")
    (block,) = blocks(ROOT / "docs" / "slides.md", "python")
    exec(block, {})
    assert capsys.readouterr().out.startswith("36 fields are in the library")
