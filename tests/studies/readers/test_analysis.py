import json

import pytest

from mammoview.model.errors import FileError
from mammoview.studies.readers.analysis import analyse_ratings
from tests import van_dyke
from tests.making import write_rows

P = 0.05166569


@pytest.fixture
def analyse(tmp_path):
    return lambda rows: analyse_ratings(write_rows(tmp_path / "ratings.csv", rows))


def test_the_command_reproduces_van_dyke(command, tmp_path):
    table = write_rows(tmp_path / "ratings.csv", van_dyke.rows())
    status, output, errors = command("reader-study", "analyse", table, "-o", tmp_path / "out")
    summary = json.loads((tmp_path / "out" / "summary.json").read_text())
    assert (status, errors) == (0, "")
    assert summary["auc"] == pytest.approx({"unaided": 0.8970370, "aided": 0.9408374})
    assert summary["p"] == pytest.approx(P)
    assert "p = 0.052" in output


def test_spelling_order_and_repeats_change_nothing(analyse):
    rows = van_dyke.rows()[::-1]
    for row in rows[::3]:
        row |= {"reader": row["reader"].lower(), "truth": row["truth"].title(), "rating": f"{row['rating']} %"}
    report, skipped = analyse([*rows, rows[1]])
    assert report.summary["p"] == pytest.approx(P)
    assert skipped == []
    assert "Counted once: 1 repeated row." in report.notes


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"rating": 77}, "rows 2 and 1142 give R1 two unaided ratings of case c1, 1 and 77"),
        ({"truth": "malignant"}, "rows 2 and 1142 differ on the truth of case c1"),
        ({"patient": "other"}, "two patients"),
    ],
)
def test_contradictions_are_refused(analyse, change, words):
    rows = [row | {"patient": row["case"]} for row in van_dyke.rows()]
    with pytest.raises(FileError, match=words):
        analyse([*rows, rows[0] | change])


@pytest.mark.parametrize("change", [{"rating": 101}, {"rating": "high"}, {"condition": "x"}, {"truth": "normal"}])
def test_a_bad_row_is_named_and_costs_only_that_readers_case(analyse, change):
    first, *others = van_dyke.rows()
    report, skipped = analyse([first | change, *others])
    assert [row.where.endswith("row 2") for row in skipped] == [True]
    assert [one["cases"] for one in report.summary["by_reader"].values()] == [113, 114, 114, 114, 114]
    assert any("Unfinished cases: R1 1." in note for note in report.warnings)


def test_a_reader_who_has_barely_begun_is_left_out_by_name(analyse):
    rows = van_dyke.rows()
    report, _ = analyse([*rows, rows[0] | {"reader": "Late"}, rows[1] | {"reader": "Late", "rating": ""}])
    assert report.summary["p"] == pytest.approx(P)
    assert report.summary["left_out"] == ["Late"]


def test_one_condition_alone_is_refused(analyse):
    with pytest.raises(FileError, match="no reader has both ratings"):
        analyse([row for row in van_dyke.rows() if row["condition"] == "aided"])


def test_one_reader_is_said_to_stand_for_nobody_else(analyse):
    report, _ = analyse([row for row in van_dyke.rows() if row["reader"] == "R2"])
    assert 0 < report.summary["p"] < 1
    assert any("that reader alone" in note for note in report.warnings)


def test_the_lesions_of_one_patient_count_as_one(analyse):
    rows = [row | {"case": row["case"] + side, "patient": row["case"]} for row in van_dyke.rows() for side in "LR"]
    report, _ = analyse(rows)
    assert report.summary["p"] == pytest.approx(P)
    assert report.summary["patients"] == 114


def test_where_the_aid_helped_and_harmed_and_how_long_it_took(analyse):
    given = {"a": ("benign", 60, 20), "b": ("benign", 10, 15), "c": ("malignant", 70, 80), "d": ("malignant", 55, 30)}
    rows = [
        {"reader": "R", "case": case, "condition": condition, "truth": truth, "rating": rating, "seconds": seconds}
        for case, (truth, *ratings) in given.items()
        for condition, rating, seconds in zip(("unaided", "aided"), ratings, (12, 30))
    ]
    report, _ = analyse(rows)
    assert report.summary["helped"] == ["a", "c"]
    assert report.summary["harmed"] == ["d", "b"]
    assert report.summary["median_seconds"] == {"unaided": 12, "aided": 30}
    assert "1 came to the right side of 50, and 1 left it" in report.sections[-1].text
