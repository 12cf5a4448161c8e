"""A study's results as plain data, which the window draws and `write` turns into files."""

import hashlib
import math
from collections.abc import Mapping, Sequence
from dataclasses import astuple, dataclass, field
from datetime import datetime
from enum import Enum, auto
from importlib.metadata import version
from pathlib import Path
from typing import Any, NamedTuple

from numpy.typing import ArrayLike

from mammoview.model.arrays import Array
from mammoview.stats.intervals import Estimate

# After Okabe and Ito's colours, readable on white and on black. The first two are also benign and malignant.
COLOURS = ("#3f9fd9", "#e07b26", "#1fa67d", "#c66fa4", "#b3a21c", "#8a8f98", "#8f6be8", "#d9475a", "#9c6b3f", "#49c3c9")
GREY = 5
_NO_VALUE = "–"


class Style(Enum):
    LINE = auto()
    POINTS = auto()
    LINE_AND_POINTS = auto()
    GUIDE = auto()
    """A dashed grey line."""


class Caption(NamedTuple):
    x: float
    y: float
    text: str


@dataclass(frozen=True)
class Sheet:
    """A table. `keys` names the lesion or pair that each row opens."""

    name: str
    title: str
    columns: Sequence[str]
    rows: Sequence[Sequence[Any]]
    keys: Sequence[str] = ()

    @classmethod
    def of_columns(cls, name: str, title: str, columns: Mapping[str, Array], keys: str = "") -> "Sheet":
        """`keys` names the column that holds them."""
        rows = list(zip(*(column.tolist() for column in columns.values())))
        return cls(name, title, list(columns), rows, columns[keys].tolist() if keys else ())

    def as_columns(self) -> dict[str, list[Any]]:
        """An interval takes three, so that every cell is a number."""
        columns = {}
        for index, name in enumerate(self.columns):
            cells = [row[index] for row in self.rows]
            while name in columns:
                name += " "
            columns[name] = [cell.value if isinstance(cell, Estimate) else cell for cell in cells]
            if any(isinstance(cell, Estimate) for cell in cells):
                for end in ("low", "high"):
                    columns[f"{name} {end}"] = [getattr(cell, end, None) for cell in cells]
        return columns

    @property
    def texts(self) -> list[list[str]]:
        return [[cell_text(cell) for cell in row] for row in self.rows]


@dataclass(frozen=True, eq=False)
class Series:
    """NaN breaks a line. `keys` names the lesion or pair that each point opens."""

    name: str
    x: ArrayLike
    y: ArrayLike
    style: Style = Style.LINE
    keys: Sequence[str] = ()
    colour: int | None = None
    """An index into `COLOURS`; by default its place in the chart."""


@dataclass(frozen=True, eq=False)
class Chart:
    name: str
    title: str
    x_label: str
    y_label: str
    series: Sequence[Series]
    captions: Sequence[Caption] = ()
    """With captions it is a picture: no axes, equal scales, full width."""

    @property
    def caption_rows(self) -> int:
        return len({caption.y for caption in self.captions})

    def colour_of(self, series: Series) -> str:
        if series.style is Style.GUIDE:
            return COLOURS[GREY]
        index = self.series.index(series) if series.colour is None else series.colour
        return COLOURS[index % len(COLOURS)]


@dataclass(frozen=True)
class Section:
    title: str
    text: str
    sheets: Sequence[Sheet] = ()
    charts: Sequence[Chart] = ()


@dataclass(frozen=True)
class Input:
    """What a study was made from. Its checksum lets a reviewer see that a rerun used the same."""

    name: str
    """A file's name without its folder, which may name a person."""
    holds: str
    sha256: str

    @classmethod
    def of_file(cls, path: Path | str, holds: str) -> "Input":
        with Path(path).open("rb") as file:
            return cls(Path(path).name, holds, hashlib.file_digest(file, "sha256").hexdigest())


@dataclass(repr=False)
class Report:
    title: str
    notes: list[str] = field(default_factory=list)
    sections: list[Section] = field(default_factory=list)
    summary: dict[str, Any] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)
    """The notes that the window repeats above every section."""
    inputs: list[Input] = field(default_factory=list)
    settings: dict[str, Any] = field(default_factory=dict)
    """Every choice that could change a figure, by the name of its option."""
    made: datetime = field(default_factory=lambda: datetime.now().astimezone())

    def __repr__(self) -> str:
        return f"<Report: {self.title}>"

    def _repr_html_(self) -> str:
        """For a notebook."""
        from mammoview.exchange.report_page import embedded_page

        return embedded_page(self)

    @property
    def tables(self) -> dict[str, dict[str, list[Any]]]:
        """By name, each as columns."""
        return {sheet.name: sheet.as_columns() for section in self.sections for sheet in section.sheets}

    @property
    def provenance(self) -> Section:
        """What a reviewer needs in order to make it again."""
        text = f"Made by mammoview {version('mammoview')} on {self.made:%Y-%m-%d at %H:%M %z}."
        sheets = [
            Sheet("inputs", "Inputs", ("Name", "Holds", "SHA-256"), [astuple(one) for one in self.inputs]),
            Sheet(
                "settings", "Settings", ("Setting", "Value"), [(name, str(one)) for name, one in self.settings.items()]
            ),
        ]
        return Section("How this was made", text, [sheet for sheet in sheets if sheet.rows])

    def warn(self, note: str, *, first: bool = False) -> None:
        for notes in (self.notes, self.warnings):
            notes.insert(0 if first else len(notes), note)

    def leave_out(self, what: str, why: str) -> None:
        self.notes.append(f"Left out: {what}, since {why}.")
        self.summary.setdefault("left_out", []).append(what)

    def write(self, folder: Path | str) -> None:
        """summary.json, a CSV for each table, a PNG and an SVG for each figure, and report.html with them all."""
        from mammoview.exchange.report_files import write_report

        write_report(self, Path(folder))


def diagonal(low: float = 0, high: float = 1) -> Series:
    return Series("", [low, high], [low, high], Style.GUIDE)


def cell_text(cell: Any) -> str:
    if cell is None:
        return _NO_VALUE
    if isinstance(cell, Estimate):
        return _NO_VALUE if math.isnan(cell.value) else str(cell)
    if not isinstance(cell, float):
        return str(cell)
    if math.isnan(cell):
        return _NO_VALUE
    if cell == 0 or 0.01 <= abs(cell) < 10:
        return f"{cell:.3f}"
    if 10 <= abs(cell) < 1e6:
        return f"{cell:.1f}"
    return f"{cell:.3g}"
