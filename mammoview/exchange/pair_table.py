"""Film and FFDM pairs: from a table, two files or two folders."""

import re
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
_MODALITY_WORDS = re.compile(r"film|sfm|ffdm|digital", re.IGNORECASE)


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
    films = _by_name(film.absolute())
    digitals = _by_name(ffdm.absolute())
    if not films.keys() & digitals.keys():
        raise FileError(film, f"has no image whose name matches one in {ffdm}; list the pairs in a table")

    pairs: list[Pair | Skipped] = []
    left_out: list[Skipped] = []
    for name in films | digitals:
        on_film = films.get(name, [])
        on_ffdm = digitals.get(name, [])
        if len(on_film) == len(on_ffdm) == 1:
            pairs.append(Pair(str(on_film[0]), on_ffdm[0].stem, on_film[0], on_ffdm[0]))
        else:
            cause = "shares its name with another image" if on_film and on_ffdm else "has no partner of the same name"
            left_out += [Skipped(str(path), cause) for path in on_film + on_ffdm]
    return [*pairs, *left_out]


def _by_name(folder: Path) -> dict[tuple[str, ...], list[Path]]:
    """A name counts as its runs of letters and of digits, so 1_11 and 1-11 agree, and 11_1 is another."""
    images: dict[tuple[str, ...], list[Path]] = {}
    for path in files_under(folder):
        try:
            ImageFile(path)
        except FileError:
            continue
        name = _MODALITY_WORDS.sub(" ", str(path.relative_to(folder).with_suffix(""))).lower()
        # Letters join across separators, as in L_CC and LCC. Digits do not.
        name = re.sub(r"(?<=[^\W\d_])[\W_]+(?=[^\W\d_])", "", name)
        images.setdefault(tuple(re.findall(r"\d+|[^\W\d_]+", name)), []).append(path)
    return images


def _pair(row: Row) -> Pair:
    film = row.file("film")
    ffdm = row.file("ffdm")
    box = row.numbers(*BOX_COLUMNS)
    if not (film and ffdm):
        raise MammoviewError(f"{'ffdm' if film else 'film'} is empty")
    return Pair(
        where=row.where,
        name=row.text("id") or ffdm.stem,
        film=film,
        ffdm=ffdm,
        film_spacing=_spacing(row, "film_mm"),
        ffdm_spacing=_spacing(row, "ffdm_mm"),
        subject=row.value("subject"),
        marks=row.file("marks"),
        box=Box.around([box[:2], box[2:]]) if box else None,
    )


def _spacing(row: Row, column: str) -> Spacing | None:
    size = row.number(column)
    return None if size is None else Spacing(size, size, "the table of pairs")
