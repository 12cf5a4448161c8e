"""Workbooks that are old or expand, and the rows and spellings that spreadsheets add to a table."""

import struct
import zipfile

import openpyxl
import pytest

from mammoview.exchange.tables import read_table
from mammoview.model.errors import FileError

STRINGS = "application/vnd.openxmlformats-officedocument.spreadsheetml.sharedStrings+xml"
HEADER = '<row r="1"><c t="inlineStr"><is><t>id</t></is></c></row>'


def workbook(path, rows, shared="", dimension="A1"):
    openpyxl.Workbook().save(path)
    with zipfile.ZipFile(path) as empty:
        parts = {name: empty.read(name).decode() for name in empty.namelist()}
    space = 'xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main"'
    sheet = f'<dimension ref="{dimension}"/><sheetData>{HEADER}{rows}</sheetData>'
    parts["xl/worksheets/sheet1.xml"] = f"<worksheet {space}>{sheet}</worksheet>"
    parts["xl/sharedStrings.xml"] = f"<sst {space}>{shared}</sst>"
    listed = f'<Override PartName="/xl/sharedStrings.xml" ContentType="{STRINGS}"/></Types>'
    parts["[Content_Types].xml"] = parts["[Content_Types].xml"].replace("</Types>", listed)
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in parts.items():
            archive.writestr(name, content)
    return path


def ids(path):
    return [row.text("id") for row in read_table(path, ["id"])]


EXPANDING = {
    "one long string": lambda: ("", f"<si><t>{'a' * (66 << 20)}</t></si>"),
    "one string in every cell": lambda: ('<row><c t="s"><v>0</v></c></row>' * 99, f"<si><t>{'a' * 10**6}</t></si>"),
    "many strings": lambda: ("", "<si/>" * 800_000),
    "many cells": lambda: ("<row><c/></row>" * 400_000, ""),
    "a far row": lambda: ('<row r="2000000000"><c><v>1</v></c></row>', ""),
    "far columns": lambda: ("".join(f'<row r="{n}"><c r="XFD{n}"/></row>' for n in range(2, 999)), ""),
}


@pytest.mark.parametrize("way", EXPANDING)
def test_a_small_workbook_that_expands_is_refused(tmp_path, way):
    with pytest.raises(FileError, match=r"a\.xlsx: .*save the table as CSV"):
        ids(workbook(tmp_path / "a.xlsx", *EXPANDING[way]()))


def test_a_stated_size_counts_for_nothing(tmp_path):
    assert ids(workbook(tmp_path / "a.xlsx", "<row><c><v>7</v></c></row>", dimension="A1:XFD1048576")) == ["7"]


def test_inbreasts_own_xls_is_read(data):
    rows = list(read_table(data / "formats" / "INbreast.xls", ["file_name", "bi_rads"]))
    assert len([row for row in rows if row.text("file_name").isdigit()]) == 410


def test_a_cut_off_xls_is_not_taken_for_text(tmp_path):
    (tmp_path / "a.xls").write_bytes(struct.pack(">Q", 0xD0CF11E0A1B11AE1) + bytes(600))
    with pytest.raises(FileError, match="cannot be read as a table"):
        ids(tmp_path / "a.xls")


@pytest.mark.parametrize(
    "last", ["Total,,12.5", "TOTAL:,2 lesions,", ",Grand total,=SUM(C2:C3)", "Mean,,6 mm", "Total: 2"]
)
def test_a_summary_row_is_passed_over(tmp_path, last):
    (tmp_path / "a.csv").write_text(f"id,image,size\n1,a.png,5\ntotal,b.png,7.5\n{last}\n")
    assert ids(tmp_path / "a.csv") == ["1", "total"]


def test_spellings_that_look_alike_read_alike(tmp_path):
    (tmp_path / "a.csv").write_text("id,image,view,notes\nP\xa01\0,é\xa0.png,ＣＣ.,埠冷拔己\n", "utf-8")
    (row,) = read_table(tmp_path / "a.csv", ["id"])
    assert row.text("id") == "P 1"
    assert row.keyword("view") == "CC"
    assert row.file("image") == tmp_path / "é\xa0.png"
