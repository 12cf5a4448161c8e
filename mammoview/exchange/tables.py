"""CSV, xlsx and xls tables as people save them: any usual separator, decimal commas, a title, empty rows."""

import codecs
import csv
import itertools
import math
import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import charset_normalizer

from mammoview.exchange.outputs import replacing
from mammoview.exchange.workbooks import is_workbook, visible_sheets
from mammoview.model.errors import FileError, MammoviewError, blaming

SUFFIXES = (".csv", ".tsv", ".xlsx", ".xls")
LARGEST_FILE = 1 << 30
_SEPARATORS = ",;\t|"
_MOST_TITLE_ROWS = 50
_MISSING = {"", "na", "n/a", "#n/a", "nan", "null", "none", "-", "–", "—", "\\n"}
_UNITS = {"", "mm", "px", "pixel", "pixels"}
# A spreadsheet runs a cell that starts like this. An apostrophe in front makes it text.
_FORMULA = re.compile(r"'*[=+\-@\t\r]")
_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?", re.IGNORECASE)
_GROUPED = re.compile(r"[+-]?\d{1,3}((,\d{3})+\.|(\.\d{3})+,)\d*")
_MAYBE_THOUSANDS = re.compile(r"[1-9]\d?[.,]\d{3}")
_SUMMARY_WORD = re.compile(
    r"((grand |sub-? ?)?totals?|sum|mean|average|median|count)( [a-z ]+)?\s*[:=]?(\s+\(?(n ?= ?)?\d+( [a-z]+)?\)?)?",
    re.IGNORECASE,
)
_FIGURE = re.compile(r"(n ?= ?)?[-+\d.,'’\s]{1,24}(%|[a-z]+)?|=.*|#[A-Z/0]+[!?]", re.IGNORECASE)
_LONGEST_NAME = 200
_ENCODING_SAMPLE = 1 << 20
_BEYOND_ASCII = re.compile(rb"[\x80-\xff]+")

csv.field_size_limit(1 << 24)  # An outline is one long cell.


@dataclass(frozen=True)
class Row:
    """Cells by column name, in lower case with underscores. Accessors raise without naming the row."""

    path: Path
    line: int
    cells: dict[str, str]
    decimal_point: bool = True
    """The table cannot be using a point to group thousands."""
    overflow: bool = False

    def text(self, column: str) -> str:
        return self._as_typed(column).replace("\N{NO-BREAK SPACE}", " ")

    def _as_typed(self, column: str) -> str:
        if self.overflow:
            raise MammoviewError("more cells than the header has columns; quote any cell that holds the separator")
        cell = self.cells.get(column, "")
        return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell

    def value(self, column: str) -> str:
        """The text, unless it is one of the ways to write "nothing"."""
        cell = self.text(column)
        return "" if cell.lower() in _MISSING else cell

    def keyword(self, column: str) -> str:
        """A word from a list, without the full stop or full-width letters that would make it another."""
        return unicodedata.normalize("NFKC", self.value(column)).rstrip(".")

    def number(self, column: str) -> float | None:
        cell = re.sub(r"[\s'’]", "", unicodedata.normalize("NFKC", self.value(column))).replace("−", "-")
        cell = cell.removesuffix("mm" if column.endswith("_mm") else "px")
        if not cell:
            return None
        if _MAYBE_THOUSANDS.fullmatch(cell) and ("," in cell or not self.decimal_point):
            raise MammoviewError(f"{column} is {cell!r}, which may be a fraction or thousands; write it ungrouped")
        if _GROUPED.fullmatch(cell):
            thousands_mark = "," if cell.index(",") < cell.index(".") else "."
            cell = cell.replace(thousands_mark, "")
        cell = cell.replace(",", ".")
        if not _NUMBER.fullmatch(cell) or math.isinf(float(cell)):
            raise MammoviewError(f"{column} is {self.text(column)!r}, which is not a number")
        return float(cell)

    def numbers(self, *columns: str) -> list[float] | None:
        """Columns that only make sense together."""
        found = {column: self.number(column) for column in columns}
        missing = [column for column, number in found.items() if number is None]
        if len(missing) == len(columns):
            return None
        if missing:
            raise MammoviewError(f"{', '.join(missing)} is empty, but {', '.join(columns)} belong together")
        return [number for number in found.values() if number is not None]

    def file(self, column: str) -> Path | None:
        if not self.value(column):
            return None
        return self.path.parent / self._as_typed(column).replace("\\", "/")

    @property
    def where(self) -> str:
        return f"{self.path}, row {self.line}"


def read_table(path: Path, required: Collection[str]) -> Iterator[Row]:
    """The rows under the first line that has all the `required` columns."""
    with blaming(path, "cannot be read as a table", Exception):
        if path.stat().st_size > LARGEST_FILE:
            raise MammoviewError(f"a table may be at most {LARGEST_FILE >> 30} GB")
        readings = _sheet_readings(path) if is_workbook(path) else _text_readings(path)
        for decimal_point, lines in readings:
            numbered = enumerate(lines, 1)
            for _, cells in itertools.islice(numbered, _MOST_TITLE_ROWS):
                names = [_column_name(cell) for cell in cells]
                if set(required) <= set(names):
                    yield from _rows(path, names, numbered, decimal_point)
                    return
    raise FileError(path, f"has no header row with {', '.join(required)}")


def write_table(path: Path, columns: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Rows are written as they come, and the file takes its name when they are all there."""
    with replacing(path) as draft, draft.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(columns)
        writer.writerows(map(spreadsheet_cells, rows))


def spreadsheet_cells(row: Sequence[object]) -> list[object]:
    def cell(value: object) -> object:
        if isinstance(value, float):
            return "" if math.isnan(value) else f"{value:.10g}"
        return f"'{value}" if isinstance(value, str) and _FORMULA.match(value) else value

    return [cell(value) for value in row]


def _column_name(cell: str) -> str:
    return re.sub(r"[\W_]+", "_", cell[:_LONGEST_NAME].lower()).strip("_")


def _rows(path: Path, names: list[str], lines: Iterable[tuple[int, list[str]]], decimal_point: bool) -> Iterator[Row]:
    if twice := {name for name, count in Counter(names).items() if name and count > 1}:
        raise FileError(path, f"has more than one column named {', '.join(sorted(twice))}")
    for line, raw in lines:
        if not any(raw):
            continue
        cells = [cell.rstrip("\0").strip() for cell in raw]  # Fixed-width exports pad with NULs.
        repeats_header = [_column_name(cell) for cell in cells[:3]] == names[:3]
        only_units = all(_column_name(cell) in _UNITS for cell in cells if cell)
        if only_units or repeats_header or _is_summary(cells):
            continue
        is_comment = cells[0].startswith("#") and not any(cells[1:])
        if not is_comment:
            yield Row(path, line, dict(zip(names, cells)), decimal_point, overflow=any(cells[len(names) :]))


def _is_summary(cells: list[str]) -> bool:
    """A word such as Total, and then only figures. A real row with that id would also name a file or an outline."""
    word, *figures = filter(None, cells)
    if not _SUMMARY_WORD.fullmatch(word):
        return False
    return all(_FIGURE.fullmatch(cell) or cell.lower() in _MISSING for cell in figures)


def _sheet_readings(path: Path) -> Iterator[tuple[bool, Iterable[list[str]]]]:
    for lines in visible_sheets(path):
        yield True, lines


def _text_readings(path: Path) -> Iterator[tuple[bool, Iterable[list[str]]]]:
    """For each separator: whether a point must be a decimal point, and the lines as it splits them."""
    with path.open(encoding=_encoding(path), newline="") as file:
        top = file.read(2000)
        # The separator that splits the top of the file most is tried first: `id` alone would match with any.
        for separator in sorted(_SEPARATORS, key=lambda mark: -top.count(mark)):
            file.seek(0)
            lines = (line.lstrip("\ufeff") for line in file)
            yield separator == ",", csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=False)


def _encoding(path: Path) -> str:
    readings = charset_normalizer.from_bytes(_sample(path), cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=1)
    # Its best guess goes by how the text looks, but bytes that are valid UTF-8 are hardly ever anything else.
    if any("utf_8" in reading.could_be_from_charset for reading in readings):
        return "utf_8"
    text = readings.best()
    if text is None:
        raise MammoviewError("is not text; save it as CSV (UTF-8) or xlsx")
    return text.encoding


def _sample(path: Path) -> bytes:
    """All that could tell its encoding, in little memory: its top, and the letters beyond ASCII in the rest."""
    with path.open("rb") as file:
        top = file.read(_ENCODING_SAMPLE)
        if top.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
            return top.decode("utf_16", "ignore").encode("utf_16")  # It may end within a letter.
        top += file.readline()
        letters = {run for line in file if not line.isascii() for run in _BEYOND_ASCII.findall(line)}
    return b" ".join([top, *sorted(letters)])
