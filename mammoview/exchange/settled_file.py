"""`settled.csv`: each image of an export that has ever had a consensus, with the masses that are settled on it today.

A consensus that has ended has no row among the lesions, so only this can tell a library that it is to stop voting.
"""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from mammoview.exchange.lesion_table import outline_text
from mammoview.exchange.tables import read_table, write_table
from mammoview.model.contour import Contour
from mammoview.model.errors import FileError, MammoviewError

NAME = "settled.csv"
_COLUMNS = ("image_hash", "frame", "consensus_outline")
_LISTS_OF_AN_EXPORT = ("lesions.csv", "annotations.json")


class SettledOutline(NamedTuple):
    frame: int
    contour: Contour


def write_settled(folder: Path, by_image: Mapping[str, Sequence[SettledOutline]]) -> None:
    rows: list[Sequence[object]] = []
    for image, outlines in by_image.items():
        rows += [(image, frame, outline_text(contour)) for frame, contour in outlines] or [(image, "", "")]
    if rows:
        write_table(folder / NAME, _COLUMNS, rows)


def read_settled(source: Path) -> dict[str, list[SettledOutline]]:
    """By image. Empty unless `source` is an export that has the file, or that export's list of lesions."""
    path = source.with_name(NAME) if source.name in _LISTS_OF_AN_EXPORT else source / NAME
    if not _is_ours(path):
        return {}
    by_image: dict[str, list[SettledOutline]] = {}
    for row in read_table(path, list(_COLUMNS)):
        outlines = by_image.setdefault(row.text("image_hash"), [])
        try:
            if numbers := [float(word) for word in row.text("consensus_outline").split()]:
                outlines.append(SettledOutline(int(row.text("frame")), Contour(numbers)))
        except (ValueError, MammoviewError) as error:
            raise FileError(path, f"row {row.line} is damaged; export again, or delete this file") from error
    return by_image


def _is_ours(path: Path) -> bool:
    """A user's own table may have that name."""
    try:
        with path.open("rb") as file:
            return _COLUMNS[-1].encode() in file.readline(200)
    except OSError:
        return False
