"""Film and FFDM pairs: from a table, two files or two folders."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from mammoview.exchange.lesion_table import BOX_COLUMNS, Skipped
from mammoview.exchange.tables import Row, read_table
from mammoview.imaging.files import ImageFile, files_under
from mammoview.model.arrays import Array
from mammoview.model.contour import Box
from mammoview.model.errors import FileError, MammoviewError
from mammoview.model.spacing import Spacing

MOST_MARKS = 5000
_MODALITY_WORDS = re.compile(r"film|sfm|ffdm|digital|[\W_]", re.IGNORECASE)


@dataclass(frozen=True)
class Pair:
    where: str
    name: str
    film: Path
    ffdm: Path
    film_spacing: Spacing | None = None
    ffdm_spacing: Spacing | None = None
    subject: str = ""
    marks: Path | None = None
    box: Box | None = None
    """On the FFDM image."""
    landmarks: tuple[Array, Array] | None = field(default=None, compare=False)
    """Points on the film and the same on the FFDM, by which a user corrected the fit."""

    def true_marks(self) -> Array | None:
        if not self.marks:
            return None
        points: list[list[float]] = []
        for row in read_table(self.marks, ["x", "y"]):
            try:
                points += filter(None, [row.numbers("x", "y")])
            except MammoviewError as error:
                raise MammoviewError(f"{row.where}: {error}") from error
            if len(points) > MOST_MARKS:
                raise FileError(self.marks, f"has more than {MOST_MARKS:,} marks")
        return np.reshape(points, (-1, 2))


def read_pairs(table: Path) -> list[Pair | Skipped]:
    pairs: list[Pair | Skipped] = []
    for row in read_table(table.absolute(), ["film", "ffdm"]):
        try:
            pairs.append(_pair(row))
        except MammoviewError as error:
            pairs.append(Skipped(row.where, str(error)))
    if not pairs:
        raise FileError(table, "has a header but no rows")
    return pairs


def pairs_of(film: Path, ffdm: Path) -> list[Pair | Skipped]:
    """Two files are a pair. In two folders, files pair up if their names agree but for words such as film and FFDM."""
    if not (film.is_dir() and ffdm.is_dir()):
        return [Pair(str(film), ffdm.stem, film.absolute(), ffdm.absolute())]
    films, digitals = dict(_by_name(film)), dict(_by_name(ffdm))
    if not films.keys() & digitals.keys():
        raise FileError(film, f"has no image whose name matches one in {ffdm}; list the pairs in a table")
    alone = [path for name, path in (films | digitals).items() if name not in films or name not in digitals]
    paired = [
        Pair(str(path), digitals[name].stem, path, digitals[name]) for name, path in films.items() if name in digitals
    ]
    return [*paired, *(Skipped(str(path), "has no partner of the same name") for path in alone)]


def _by_name(folder: Path) -> Iterator[tuple[str, Path]]:
    for path in files_under(folder.absolute()):
        with suppress(FileError):
            yield (
                _MODALITY_WORDS.sub(
                    "", str(ImageFile(path).path.relative_to(folder.absolute()).with_suffix(""))
                ).lower(),
                path,
            )


def _pair(row: Row) -> Pair:
    film, ffdm, box = row.file("film"), row.file("ffdm"), row.numbers(*BOX_COLUMNS)
    if not (film and ffdm):
        raise MammoviewError(f"{'ffdm' if film else 'film'} is empty")
    sizes = (row.number(name) for name in ("film_mm", "ffdm_mm"))
    film_spacing, ffdm_spacing = (None if size is None else Spacing(size, size, "the table of pairs") for size in sizes)
    region = Box.around([box[:2], box[2:]]) if box else None
    return Pair(
        row.where,
        row.text("id") or ffdm.stem,
        film,
        ffdm,
        film_spacing,
        ffdm_spacing,
        row.value("subject"),
        row.file("marks"),
        region,
    )
