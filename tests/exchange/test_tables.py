"""Tables as people save them."""

from pathlib import Path

import openpyxl
import pytest

from mammoview.exchange.lesion_table import Skipped, read_lesion_table
from mammoview.exchange.tables import Row
from mammoview.model.errors import FileError, MammoviewError
from mammoview.model.spacing import Spacing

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
    return row if isinstance(row, Skipped) else vars(row) | {"where": "", "table": "", "line": 0}


@pytest.mark.parametrize("form", FORMS)
def test_a_table_reads_the_same_however_it_was_saved(tmp_path, form):
    (tmp_path / "a.csv").write_bytes(FORMS[form])
    row = only_row(tmp_path / "a.csv")
    assert row["id"] == "007"
    assert row["image"] == tmp_path / "a" / "é.png"
    assert row["click"] == (1204, 30.5)
    assert row["patient"] == "Zoë"
    assert row["spacing"] == Spacing(0.2, 0.15, "the lesion table")
    assert row["side"] == "L"
    assert row["labels"].diagnosis == "benign"
    assert row["labels"].birads == "4A"


def test_a_cut_off_workbook_is_not_taken_for_text(tmp_path):
    path = tmp_path / "a.xlsx"
    openpyxl.Workbook().save(path)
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


@pytest.mark.parametrize("cell", ["1.5,2", "1,2,3.5", "1e999"])
def test_a_malformed_number_is_refused(cell):
    with pytest.raises(MammoviewError, match="not a number"):
        Row(Path("t.csv"), 2, {"click_x": cell}).number("click_x")
