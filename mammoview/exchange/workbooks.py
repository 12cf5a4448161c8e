"""The sheets of an xlsx or xls workbook as lines of text, within limits on what the file expands to."""

import io
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from mammoview.model.errors import MammoviewError

_XLSX = b"PK\x03\x04"
_XLS = b"\xd0\xcf\x11\xe0"
MOST_TEXT = 64 << 20
MOST_CELLS = 10_000_000
"""Empty ones before a row's last cell count too."""
MOST_ROWS = 1 << 20
_ELEMENTS_IN_ANY_FILE = 750_000
_BYTES_AN_ELEMENT = 2
"""A real sheet packs no tighter, so a large workbook is read, in a time that follows its size."""
_STYLE_WEIGHT = 4
_ADVICE = "save the table as CSV"

Sheet = Iterable[Sequence[object]]


def is_workbook(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(4) in (_XLSX, _XLS)


def visible_sheets(path: Path) -> Iterator[Iterator[list[str]]]:
    content = path.read_bytes()
    sheets = _xlsx_sheets(content) if content.startswith(_XLSX) else _xls_sheets(content)
    reading = _Reading()
    for sheet in sheets:
        yield reading.lines(sheet)


class _Reading:
    """Counts as it goes: one stored string can fill every cell, and one far cell stands for all those before it."""

    def __init__(self) -> None:
        self._cells = 0
        self._characters = 0

    def lines(self, sheet: Sheet) -> Iterator[list[str]]:
        for number, values in enumerate(sheet, 1):
            self._cells += len(values)
            if number > MOST_ROWS or self._cells > MOST_CELLS:
                raise MammoviewError(f"spans more than {MOST_ROWS:,} rows or {MOST_CELLS:,} cells; {_ADVICE}")
            line = ["" if value is None else _text(value) for value in values]
            self._characters += sum(map(len, line))
            if self._characters > MOST_TEXT:
                raise MammoviewError(f"holds more than {MOST_TEXT >> 20} MB of text; {_ADVICE}")
            yield line


def _text(value: object) -> str:
    return f"{value:.15g}" if isinstance(value, float) else str(value)


def _xlsx_sheets(content: bytes) -> Iterator[Sheet]:
    import openpyxl

    _check_expansion(content)
    book = openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=True, keep_links=False)
    for sheet in book.worksheets:
        if sheet.sheet_state == "visible":
            sheet.reset_dimensions()  # Some writers record a wrong size, which would drop rows.
            yield sheet.iter_rows(values_only=True)


def _check_expansion(content: bytes) -> None:
    """Memory follows the unpacked size, which zipfile holds each part to, and time the count of XML elements."""
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        if sum(part.file_size for part in archive.infolist()) > MOST_TEXT + len(content):
            raise MammoviewError(f"expands by more than {MOST_TEXT >> 20} MB; {_ADVICE}")
        elements = 0
        for part in archive.infolist():
            xml = archive.read(part)
            weight = _STYLE_WEIGHT if part.filename.endswith("styles.xml") else 1
            elements += weight * (xml.count(b"<") - xml.count(b"</"))
    if elements > max(_ELEMENTS_IN_ANY_FILE, len(content) // _BYTES_AN_ELEMENT):
        raise MammoviewError(f"expands to far more cells than a workbook of its size holds; {_ADVICE}")


def _xls_sheets(content: bytes) -> Iterator[Sheet]:
    import xlrd

    def value(cell: xlrd.sheet.Cell) -> object:
        """As openpyxl gives it. xlrd has numbers for all of these."""
        if cell.ctype == xlrd.XL_CELL_DATE:
            return xlrd.xldate_as_datetime(float(cell.value), book.datemode)
        if cell.ctype == xlrd.XL_CELL_BOOLEAN:
            return bool(cell.value)
        if cell.ctype == xlrd.XL_CELL_ERROR:
            return xlrd.error_text_from_code[int(cell.value)]
        return cell.value

    # Its warnings would go to standard output.
    book = xlrd.open_workbook(file_contents=content, logfile=io.StringIO(), on_demand=True, ragged_rows=True)
    for index in range(book.nsheets):
        sheet = book.sheet_by_index(index)
        if sheet.visibility == 0:
            yield ([value(cell) for cell in row] for row in sheet.get_rows())
        book.unload_sheet(index)
