"""Tables as people save them, and the commands that read them."""

import csv
import json
import shutil

import cv2
import numpy as np
import openpyxl
import pytest

from mammoview.exchange.lesion_table import Skipped, read_lesion_table
from mammoview.exchange.outputs import file_name
from mammoview.imaging.masks import dice
from mammoview.model.errors import FileError
from mammoview.model.spacing import Spacing
from tests.making import read_rows, rows_of, write_rows

CLEAN = (
    "id,image,row_mm,column_mm,click_x,click_y,side,diagnosis,birads,patient\n"
    "007,a/é.png,0.2,0.15,1204,30.5,L,benign,4A,Zoë\n"
)
SEMICOLONS = CLEAN.replace(",", ";").replace("0.", "0,")
FORMS = {
    "semicolons and decimal commas": SEMICOLONS.encode(),
    "Windows": SEMICOLONS.replace("\n", "\r\n").replace("a/", "a\\").encode("cp1252"),
    "Excel's Unicode text": CLEAN.replace(",", "\t").encode("utf-16"),
    "a byte-order mark": CLEAN.encode("utf-8-sig"),
    "a title and empty rows": ("Our lesions, 2024\n\n" + CLEAN.replace("\n", "\n,,,\n\n")).encode(),
    "a sep line": ("sep=;\n" + SEMICOLONS).encode(),
    "case and spaces": CLEAN.replace("row_mm", "Row mm")
    .replace("id,", "ID,")
    .replace(",L,benign,4A", ", left , Benign ,4a")
    .encode(),
    "units": CLEAN.replace("0.2,", "0.2 mm,").replace("\n", "\n,,(mm),(mm),px,px,-\n", 1).encode(),
    "grouped thousands": CLEAN.replace("1204", '"1,204.0"').encode(),
}


def only_row(path):
    (row,) = read_lesion_table(path)
    return row if isinstance(row, Skipped) else vars(row) | {"where": ""}


@pytest.mark.parametrize("form", FORMS)
def test_a_table_reads_the_same_however_it_was_saved(tmp_path, form):
    (tmp_path / "a.csv").write_bytes(FORMS[form])
    row = only_row(tmp_path / "a.csv")
    assert (row["id"], row["image"], row["click"], row["patient"]) == (
        "007",
        tmp_path / "a" / "é.png",
        (1204, 30.5),
        "Zoë",
    )
    assert row["spacing"] == Spacing(0.2, 0.15, "the lesion table")
    assert (row["side"], row["labels"].diagnosis, row["labels"].birads) == ("L", "benign", "4A")


def test_a_cut_off_workbook_is_not_taken_for_text(tmp_path):
    openpyxl.Workbook().save(path := tmp_path / "a.xlsx")
    path.write_bytes(path.read_bytes()[:2000])
    with pytest.raises(FileError, match="cannot be read as a table"):
        only_row(path)


def test_a_workbook_reads_like_its_csv(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Notes"])
    sheet = book.create_sheet()
    for cells in (
        ["A title"],
        [],
        CLEAN.split("\n")[0].split(","),
        ["007", "a/é.png", 0.2, 0.15, 1204, 30.5, "L", "benign", "4A", "Zoë"],
    ):
        sheet.append(cells)
    book.save(tmp_path / "a.xlsx")
    (tmp_path / "a.csv").write_text(CLEAN, "utf-8")
    assert only_row(tmp_path / "a.xlsx") == only_row(tmp_path / "a.csv")


@pytest.mark.parametrize(
    ("old", "new", "word"),
    [
        ("1204", '"1,204"', "fraction or thousands"),
        ("1204", "twelve", "not a number"),
        ("0.2,", "200,", "not plausible"),
        ("30.5", "", "click_y is empty"),
        ("benign", "4", "diagnosis is '4'"),
        ("0.15", "0,15", "more cells"),
    ],
)
def test_an_ambiguous_or_wrong_cell_is_named_with_its_row(tmp_path, old, new, word):
    (tmp_path / "a.csv").write_text(CLEAN.replace(old, new), "utf-8")
    assert "a.csv, row 2: " in str(only_row(tmp_path / "a.csv"))
    assert word in only_row(tmp_path / "a.csv").cause


@pytest.mark.parametrize("prompt", ["click", "box"])
def test_segment_writes_masks_from_that_prompt_alone(table, tmp_path, command, prompt):
    blind = write_rows(tmp_path / "t.csv", [row | {"mask": "absent.png"} for row in rows_of(table)])
    assert command("segment", blind, "--prompt", prompt, "-o", tmp_path / "out")[0] == 0
    masks = [
        [cv2.imread(str(path), 0) > 0 for path in (row["mask"], tmp_path / "out" / f"{row['id']}.png")]
        for row in rows_of(table)
    ]
    assert np.mean([dice(*pair) for pair in masks]) > 0.85
    assert len(list((tmp_path / "out").iterdir())) == 6


def test_a_batch_finishes_the_good_rows_and_lists_the_bad(table, tmp_path, command):
    rows = rows_of(table)
    rows[1]["image"], rows[2]["id"], rows[3]["mask"] = "gone.png", rows[0]["id"], str(tmp_path / "small.png")
    cv2.imwrite(rows[3]["mask"], np.eye(9, dtype="u1"))
    status, _, errors = command("features", write_rows(tmp_path / "t.csv", rows), "-o", tmp_path / "f.csv")
    assert (status, [row["id"] for row in read_rows(tmp_path / "f.csv")]) == (1, [rows[n]["id"] for n in (0, 4, 5)])
    for line, words in zip(
        errors.splitlines(), (("row 3", "gone.png"), ("row 4", "already used"), ("row 5", "9x9")), strict=True
    ):
        assert all(word in line for word in ("t.csv", *words))


def test_users_text_stays_text_in_file_names_and_spreadsheets(table, tmp_path, command):
    ids = ["../escape", "=1+1", "CON", "a" * 400]
    source = write_rows(tmp_path / "t.csv", [row | {"id": key} for row, key in zip(rows_of(table), ids)])
    command("segment", source, "-o", tmp_path / "out")
    command("features", source, "-o", tmp_path / "f.csv")
    assert {path.name for path in (tmp_path / "out").iterdir()} == {f"{file_name(key)}.png" for key in ids}
    assert [row["id"] for row in read_rows(tmp_path / "f.csv")][1] == "'=1+1"
    assert [row.id for row in read_lesion_table(tmp_path / "f.csv")] == ids


def test_inputs_are_never_overwritten(table, tmp_path, command):
    folder = shutil.copytree(table.parent, tmp_path / "copy")
    clash = write_rows(folder / "t.csv", [read_rows(table)[0] | {"id": "3"}, read_rows(table)[5]])
    before = {path: path.read_bytes() for path in folder.iterdir()}
    for arguments in (
        ("features", clash, "-o", clash),
        ("render", folder / "1.png", "-o", folder / "1.png"),
        ("segment", clash, "-o", folder),
    ):
        status, _, errors = command(*arguments)
        assert (status, "is an input" in errors) == (1, True)
    assert {path: path.read_bytes() for path in folder.iterdir()} == before


def test_query_answers_each_row_or_mass_and_never_reads_its_labels(table, library, tmp_path, command):
    rows = [row | {"synthetic": "yes"} for row in rows_of(table)]
    for name, diagnosis in (("a", "benign"), ("b", "not even a diagnosis")):
        source = write_rows(tmp_path / "t.csv", [row | {"diagnosis": diagnosis, "margin": diagnosis} for row in rows])
        assert command("query", library, source, "-o", tmp_path / f"{name}.jsonl")[0] == 0
    assert (tmp_path / "a.jsonl").read_text() == (tmp_path / "b.jsonl").read_text()
    lines = [json.loads(line) for line in (tmp_path / "a.jsonl").read_text().splitlines()]
    assert [(line["id"], len(line["neighbours"])) for line in lines] == [(row["id"], 15) for row in rows]
    assert (
        np.mean([line["malignancy"] for line in lines[1::2]])
        > np.mean([line["malignancy"] for line in lines[::2]]) + 0.4
    )
    assert {"id", "similarity", "diagnosis", "margin"} <= set(lines[0]["neighbours"][0])
    command("query", library, source, "--by", "lesion", "-o", tmp_path / "c.jsonl")
    joined = [json.loads(line) for line in (tmp_path / "c.jsonl").read_text().splitlines()]
    assert [(line["id"], len(line["view_scores"])) for line in joined] == [
        ("p1-0", 2),
        ("p1-1", 2),
        ("p2-0", 0),
        ("p2-1", 0),
    ]


def test_bad_input_is_one_line_and_no_traceback(table, tmp_path, command):
    (tmp_path / "text.mvlib").write_text("not a library " * 20)
    (tmp_path / "headless.csv").write_text("a,b\n1,2\n")
    (tmp_path / "empty").mkdir()
    out = tmp_path / "out"
    for arguments, word in (
        (("info", tmp_path / "gone.dcm"), "gone.dcm"),
        (("render", table.parent / "1.png", "--frame", 3, "-o", out), "no frame 3"),
        (("features", tmp_path / "headless.csv", "-o", out), "no header row with id"),
        (("features", table.parent / "1.png", "-o", out), "1.png"),
        (("query", tmp_path / "text.mvlib", table, "-o", out), "not a mammoview library"),
        (("library", "add", tmp_path / "text.mvlib", table), "not a mammoview library"),
        (("library", "add", tmp_path / "new.mvlib", tmp_path / "empty"), "holds no"),
        (("evaluate", tmp_path / "gone.mvlib", "-o", out), "no such library"),
        (("calcifications", table.parent / "1.png", "--spacing", 70, "-o", out), "not plausible"),
        (("slides", "evaluate", tmp_path / "empty", "-o", out), "no fields"),
        (("segmnet",), "no such file, folder or command"),
    ):
        status, _, errors = command(*arguments)
        assert (status, len(errors.splitlines()), word in errors) == (1, 1, True), errors
    assert {path.name for path in tmp_path.iterdir()} == {"text.mvlib", "headless.csv", "empty"}


def test_render_and_calcifications(table, phantom, tmp_path, command):
    command("render", table.parent / "1.png", "-o", tmp_path / "a.png")
    picture = cv2.imread(str(tmp_path / "a.png"), cv2.IMREAD_UNCHANGED)
    assert (picture.dtype, picture.shape, np.corrcoef(picture.ravel(), phantom.pixels.ravel())[0, 1] > 0.8) == (
        "u1",
        phantom.pixels.shape,
        True,
    )
    specked = phantom.pixels.copy()
    specked[420:422, 150:152] += 1200
    cv2.imwrite(str(tmp_path / "b.png"), specked)
    command("calcifications", tmp_path / "b.png", "--spacing", 0.25, "-o", tmp_path / "c.csv")
    header, best, *_ = csv.reader((tmp_path / "c.csv").read_text().splitlines())
    assert (header, [float(value) for value in best[:2]]) == (["x", "y", "score"], pytest.approx([150.5, 420.5], abs=1))
