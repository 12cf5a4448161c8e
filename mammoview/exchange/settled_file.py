"""`settled.csv`: each image of an export that has ever had a consensus, with what is settled on it today.

A consensus that has ended has no row among the lesions, so only this can tell a library that it is to stop voting.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from mammoview.exchange.lesion_table import outline_text
from mammoview.exchange.tables import read_table, write_table
from mammoview.model.contour import Contour
from mammoview.model.errors import FileError, MammoviewError

NAME = "settled.csv"
_COLUMNS = ("image_hash", "frame", "consensus_outline", "dismissed_outline")
_LISTS_OF_AN_EXPORT = ("lesions.csv", "annotations.json")


class SettledOutline(NamedTuple):
    frame: int
    contour: Contour


@dataclass(frozen=True)
class Settled:
    """On one image."""

    masses: list[SettledOutline] = field(default_factory=list)
    dismissed: list[SettledOutline] = field(default_factory=list)
    """Readers' contours of masses that were settled as no finding, or as another kind."""


def write_settled(folder: Path, by_image: Mapping[str, Settled]) -> None:
    rows: list[Sequence[object]] = []
    for image, settled in by_image.items():
        masses = [(image, frame, outline_text(contour), "") for frame, contour in settled.masses]
        dismissed = [(image, frame, "", outline_text(contour)) for frame, contour in settled.dismissed]
        rows += [*masses, *dismissed] or [(image, "", "", "")]
    if rows:
        write_table(folder / NAME, _COLUMNS, rows)


def read_settled(source: Path) -> dict[str, Settled]:
    """By image. Empty unless `source` is an export that has the file, or that export's list of lesions."""
    path = source.with_name(NAME) if source.name in _LISTS_OF_AN_EXPORT else source / NAME
    if not _is_ours(path):
        return {}
    by_image: dict[str, Settled] = {}
    for row in read_table(path, list(_COLUMNS)):
        settled = by_image.setdefault(row.text("image_hash"), Settled())
        try:
            for column, outlines in (("consensus_outline", settled.masses), ("dismissed_outline", settled.dismissed)):
                if numbers := [float(word) for word in row.text(column).split()]:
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
