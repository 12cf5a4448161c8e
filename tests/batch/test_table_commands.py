"""The commands that work through a lesion table."""

import json

import cv2
import numpy as np
import pytest

from mammoview.exchange.lesion_table import read_lesion_table
from mammoview.exchange.outputs import file_name
from mammoview.imaging.masks import dice
from tests.making import read_rows, rows_of, write_rows


@pytest.mark.parametrize("prompt", ["click", "box"])
def test_segment_writes_masks_from_that_prompt_alone(table, tmp_path, command, prompt):
    blind = write_rows(tmp_path / "t.csv", [row | {"mask": "absent.png"} for row in rows_of(table)])
    assert command("segment", blind, "--prompt", prompt, "-o", tmp_path / "out")[0] == 0
    scores = []
    for row in rows_of(table):
        truth = cv2.imread(row["mask"], cv2.IMREAD_GRAYSCALE) > 0
        written = cv2.imread(str(tmp_path / "out" / f"{row['id']}.png"), cv2.IMREAD_GRAYSCALE) > 0
        scores.append(dice(truth, written))
    assert np.mean(scores) > 0.85
    assert len(list((tmp_path / "out").iterdir())) == 6


def test_a_batch_finishes_the_good_rows_and_lists_the_bad(table, tmp_path, command):
    rows = rows_of(table)
    rows[1]["image"] = "gone.png"
    rows[2]["id"] = rows[0]["id"]
    rows[3]["mask"] = str(tmp_path / "small.png")
    cv2.imwrite(rows[3]["mask"], np.eye(9, dtype="u1"))
    status, _, errors = command("features", write_rows(tmp_path / "t.csv", rows), "-o", tmp_path / "f.csv")
    assert status == 1
    assert [row["id"] for row in read_rows(tmp_path / "f.csv")] == [rows[n]["id"] for n in (0, 4, 5)]
    expected = [("row 3", "gone.png"), ("row 4", "already used"), ("row 5", "9x9")]
    for line, (where, cause) in zip(errors.splitlines(), expected, strict=True):
        assert "t.csv" in line
        assert where in line
        assert cause in line


def test_users_text_stays_text_in_file_names_and_spreadsheets(table, tmp_path, command):
    ids = ["../escape", "=1+1", "CON", "a" * 400]
    source = write_rows(tmp_path / "t.csv", [row | {"id": key} for row, key in zip(rows_of(table), ids)])
    command("segment", source, "-o", tmp_path / "out")
    command("features", source, "-o", tmp_path / "f.csv")
    assert {path.name for path in (tmp_path / "out").iterdir()} == {f"{file_name(key)}.png" for key in ids}
    assert [row["id"] for row in read_rows(tmp_path / "f.csv")][1] == "'=1+1"
    assert [row.id for row in read_lesion_table(tmp_path / "f.csv")] == ids


def test_query_answers_each_row_or_mass_and_never_reads_its_labels(table, library, tmp_path, command):
    rows = [row | {"synthetic": "yes"} for row in rows_of(table)]
    for name, diagnosis in (("a", "benign"), ("b", "not even a diagnosis")):
        source = write_rows(tmp_path / "t.csv", [row | {"diagnosis": diagnosis, "margin": diagnosis} for row in rows])
        assert command("query", library, source, "-o", tmp_path / f"{name}.jsonl")[0] == 0
    assert (tmp_path / "a.jsonl").read_text() == (tmp_path / "b.jsonl").read_text()
    lines = [json.loads(line) for line in (tmp_path / "a.jsonl").read_text().splitlines()]
    assert [(line["id"], len(line["neighbours"])) for line in lines] == [(row["id"], 15) for row in rows]
    malignancy = [line["malignancy"] for line in lines]
    assert np.mean(malignancy[1::2]) > np.mean(malignancy[::2]) + 0.4
    assert {"id", "similarity", "diagnosis", "margin"} <= set(lines[0]["neighbours"][0])
    command("query", library, source, "--by", "lesion", "-o", tmp_path / "c.jsonl")
    joined = [json.loads(line) for line in (tmp_path / "c.jsonl").read_text().splitlines()]
    assert [(line["id"], len(line["view_scores"])) for line in joined] == [
        ("p1-0", 2),
        ("p1-1", 2),
        ("p2-0", 0),
        ("p2-1", 0),
    ]
