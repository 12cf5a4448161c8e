"""Whole numbers in the sets' tables, after a spreadsheet has saved them."""

import re
import unicodedata

from mammoview.exchange.tables import Row
from mammoview.model.errors import MammoviewError

_WHOLE = re.compile(r"(\d+|\d{1,3}(?:[,.'’ ]\d{3})+)(?:[.,]0{1,2})?")


def whole_number(row: Row, column: str) -> str:
    """Its digits, without grouping marks or a decimal zero. Empty if the cell is."""
    cell = unicodedata.normalize("NFKC", row.value(column))
    if not cell:
        return ""
    if match := _WHOLE.fullmatch(cell):
        return re.sub(r"\D", "", match[1])
    number = row.number(column)  # Such as 2.01001E+05.
    if number is None or number % 1:
        raise MammoviewError(f"{column} is {cell!r}, which is not a whole number")
    return str(int(number))
