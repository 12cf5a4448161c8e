"""Film and FFDM pairs: from a table, two files or two folders."""

import re
from collections.abc import Sequence
from dataclasses import astuple, dataclass, field
from pathlib import Path

import numpy as np

from mammoview.exchange.lesion_table import BOX_COLUMNS, Skipped, outline_text
from mammoview.exchange.tables import Row, read_table, write_table
from mammoview.imaging.files import ImageFile, files_under
from mammoview.model.arrays import Array
from mammoview.model.contour import Box, Contour
from mammoview.model.errors import FileError, MammoviewError
from mammoview.model.spacing import Spacing

MOST_MARKS = 5000
_FILM_BOX_COLUMNS = tuple(f"film_{column}" for column in BOX_COLUMNS)
_COLUMNS = (
    *("id", "subject", "film", "ffdm", "film_mm", "ffdm_mm", "marks"),
    *BOX_COLUMNS,
    *_FILM_BOX_COLUMNS,
    *("film_outline", "ffdm_outline", "film_landmarks", "ffdm_landmarks"),
)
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
    film_box: Box | None = None
    """With both boxes, the regions are paired by hand. One alone is carried across by the fit."""
    film_outline: Contour | None = None
    ffdm_outline: Contour | None = None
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


def write_pairs(table: Path, pairs: Sequence[Pair]) -> None:
    """A file within the table's folder is named from there, so that the two can be moved together."""
    folder = table.absolute().parent

    def named(path: Path | None) -> str:
        if path is None:
            return ""
        return (path.relative_to(folder) if path.is_relative_to(folder) else path).as_posix()

    rows = []
    for pair in pairs:
        row: list[object] = [pair.name, pair.subject, named(pair.film), named(pair.ffdm)]
        row += [spacing.row_mm if spacing else "" for spacing in (pair.film_spacing, pair.ffdm_spacing)]
        row.append(named(pair.marks))
        for box in (pair.box, pair.film_box):
            row += astuple(box) if box else [""] * 4
        row += [outline_text(outline) if outline else "" for outline in (pair.film_outline, pair.ffdm_outline)]
        row += [" ".join(map(repr, points.ravel().tolist())) for points in pair.landmarks or np.zeros((2, 0))]
        rows.append(row)
    write_table(table, _COLUMNS, rows)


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
        box=_box(row, BOX_COLUMNS),
        film_box=_box(row, _FILM_BOX_COLUMNS),
        film_outline=_outline(row, "film_outline"),
        ffdm_outline=_outline(row, "ffdm_outline"),
        landmarks=_landmarks(row),
    )


def _box(row: Row, columns: Sequence[str]) -> Box | None:
    corners = row.numbers(*columns)
    return Box.around([corners[:2], corners[2:]]) if corners else None


def _outline(row: Row, column: str) -> Contour | None:
    points = _points(row, column)
    return Contour(points) if len(points) else None


def _landmarks(row: Row) -> tuple[Array, Array] | None:
    on_film = _points(row, "film_landmarks")
    on_ffdm = _points(row, "ffdm_landmarks")
    if len(on_film) != len(on_ffdm) or len(on_film) == 1:
        raise MammoviewError("film_landmarks and ffdm_landmarks need as many points as each other, and at least two")
    return (on_film, on_ffdm) if len(on_film) else None


def _points(row: Row, column: str) -> Array:
    try:
        points = np.array(row.value(column).split(), float).reshape(-1, 2)
    except ValueError as error:
        raise MammoviewError(f"{column} is not a list of points: x y x y ..., with decimal points") from error
    if not np.isfinite(points).all():
        raise MammoviewError(f"{column} has a coordinate that is not a pixel position")
    return points


def _spacing(row: Row, column: str) -> Spacing | None:
    size = row.number(column)
    return None if size is None else Spacing(size, size, "the table of pairs")
