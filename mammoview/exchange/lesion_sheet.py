"""A one-page PDF of a lesion with its references."""

import textwrap
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from mammoview.exchange.answer_figure import draw_reference, draw_tile
from mammoview.exchange.outputs import replacing
from mammoview.features.catalogue import BY_KEY, keys_of
from mammoview.features.measure import Measures
from mammoview.imaging.tiles import Tile
from mammoview.retrieval.answer import CAUTION, Answer

_ASPECT = 210 / 297
_SHOWN = 15
_COLUMNS = 5
# Positions and sizes are shares of the page, from its bottom left corner.
_LEFT = 0.07
_TILE_SIDE = 0.15
_CREDIT_LINE_LENGTH = 160
_MOST_CREDIT_LINES = 5


def write_sheet(
    path: Path,
    title: Sequence[str],
    measures: Measures,
    query: Tile,
    answer: Answer,
    tiles: Mapping[str, Tile],
    credit_lines: Sequence[str],
) -> None:
    """`title` is a heading and lines under it."""
    with _page(path, title, credit_lines, f"{CAUTION}\n") as page:
        draw_tile(_square(page, _LEFT, 0.675, 0.33), query)
        _measures(page, measures)
        _plots(page, measures)

        page.text(_LEFT, 0.635, "Similar reference cases (other patients)", size=11, weight="bold")
        page.text(_LEFT, 0.625, "\n".join((answer.headline, answer.sentence, *answer.notes)), va="top", size=7.5)
        for index, neighbour in enumerate(answer.neighbours[:_SHOWN]):
            row, column = divmod(index, _COLUMNS)
            axes = _square(page, _LEFT + 0.1775 * column, 0.437 - 0.152 * row, _TILE_SIDE)
            draw_reference(axes, neighbour, tiles[neighbour.id])


def write_finding_sheet(
    path: Path, title: Sequence[str], measures: Measures, picture: Tile, credit_lines: Sequence[str]
) -> None:
    """For a finding that is no mass, and so has no references."""
    with _page(path, title, credit_lines, "") as page:
        draw_tile(_square(page, _LEFT, 0.675, 0.33), picture)
        _measures(page, measures)


@contextmanager
def _page(path: Path, title: Sequence[str], credit_lines: Sequence[str], caution: str) -> Iterator[Figure]:
    """With its head and foot. It is saved once the rest has been drawn."""
    with matplotlib.rc_context({"text.parse_math": False, "font.size": 8, "pdf.fonttype": 42}):
        page = Figure((210 / 25.4, 297 / 25.4))
        heading, *lines = title
        page.text(_LEFT, 0.955, heading, size=15, weight="bold")
        page.text(_LEFT, 0.945, "\n".join(lines), va="top", color="0.3")
        yield page

        metadata = {"CreationDate": None, "Creator": "mammoview"}
        if credit_lines:
            sources = "Data from " + ". ".join(credit_lines) + "."
            metadata["Subject"] = sources
            wrapped = textwrap.fill(sources, _CREDIT_LINE_LENGTH, max_lines=_MOST_CREDIT_LINES, break_on_hyphens=False)
            page.text(_LEFT, 0.05, wrapped, size=5.5, va="bottom", color="0.3")
        footer = f"{caution}mammoview is for research and teaching. It is not a medical device."
        page.text(_LEFT, 0.025, footer, size=7)
        with replacing(path) as draft:
            page.savefig(draft, format="pdf", dpi=200, metadata=metadata)


def _measures(page: Figure, measures: Measures) -> None:
    sizes = keys_of("size" if "area_mm2" in measures.values else "pixels")
    keys = [key for key in sizes + keys_of("shape", "fractal") if key in measures.values]
    for row, key in enumerate(keys):
        feature = BY_KEY[key]
        label = f"Dimension: {feature.label.lower()}" if feature.group == "fractal" else feature.label
        value = f"{measures[key]:.1f} {feature.unit}" if feature.unit else f"{measures[key]:.2f}"
        y = 0.9 - 0.018 * row
        page.text(0.43, y, label)
        page.text(0.72, y, value, ha="right")


def _square(page: Figure, x: float, y: float, side: float) -> Axes:
    return page.add_axes((x, y, side, side * _ASPECT))


def _plots(page: Figure, measures: Measures) -> None:
    fit = measures.fits["fd_ruler_1d"]
    signature = page.add_axes((0.78, 0.815, 0.15, 0.085))
    line = page.add_axes((0.78, 0.69, 0.15, 0.085))
    signature.plot(*measures.signature.T, color="0.1", lw=0.7)
    signature.set(ylim=(0, 1), xlim=(0, 1))
    precision = -np.log10(fit.sizes)
    line.plot(precision, np.polyval(fit.line, precision), color="0.5", lw=0.7)
    line.plot(precision, np.log10(fit.counts), ".", color="0.1", ms=3)
    for axes, name in ((signature, "Signature"), (line, "log steps, log 1/ruler")):
        axes.set_title(name, size=7)
        axes.tick_params(labelsize=6, length=2)
