"""A study's results as plain data, which the window draws and `write` turns into files."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from numpy.typing import ArrayLike

from mammoview.stats.intervals import Estimate

# Okabe and Ito's colours, readable on white and on black. The first two are also benign and malignant.
COLOURS = ("#3f9fd9", "#e07b26", "#1fa67d", "#c66fa4", "#b3a21c", "#8a8f98")


@dataclass(frozen=True)
class Sheet:
    """A table. `keys` names the case or pair that each row opens."""

    name: str
    title: str
    columns: Sequence[str]
    rows: Sequence[Sequence[Any]]
    keys: Sequence[str] = ()

    @property
    def texts(self) -> list[list[str]]:
        return [[cell_text(cell) for cell in row] for row in self.rows]


@dataclass(frozen=True, eq=False)
class Series:
    name: str
    x: ArrayLike
    y: ArrayLike
    style: str = "line"
    """line, points, both, or guide for a dashed grey line. NaN breaks a line."""
    keys: Sequence[str] = ()
    colour: int | None = None


@dataclass(frozen=True, eq=False)
class Chart:
    name: str
    title: str
    x_label: str
    y_label: str
    series: Sequence[Series]
    captions: Sequence[tuple[float, float, str]] = ()
    """With captions it is a picture: no axes, equal scales, full width."""

    def colour_of(self, series: Series) -> str:
        index = series.colour if series.colour is not None else self.series.index(series)
        return COLOURS[-1 if series.style == "guide" else index % len(COLOURS)]


@dataclass(frozen=True)
class Section:
    title: str
    text: str
    sheets: Sequence[Sheet] = ()
    charts: Sequence[Chart] = ()


@dataclass
class Report:
    title: str
    notes: list[str] = field(default_factory=list)
    sections: list[Section] = field(default_factory=list)
    summary: dict[str, Any] = field(default_factory=dict)

    def leave_out(self, what: str, why: str) -> None:
        self.notes.append(f"Left out: {what}, since {why}.")
        self.summary.setdefault("left_out", []).append(what)

    def write(self, folder: Path | str) -> None:
        """summary.json, a CSV for each table, a PNG for each figure, and report.html with all of them in it."""
        from mammoview.exchange.report_files import write_report

        write_report(self, Path(folder))


def diagonal(low: float = 0, high: float = 1) -> Series:
    return Series("", [low, high], [low, high], "guide")


def cell_text(cell: Any) -> str:
    if isinstance(cell, Estimate):
        return str(cell) if cell.value == cell.value else "–"
    if isinstance(cell, float):
        return "–" if cell != cell else f"{cell:.3f}" if 0.01 <= abs(cell) < 10 or not cell else f"{cell:.4g}"
    return "–" if cell is None else str(cell)
