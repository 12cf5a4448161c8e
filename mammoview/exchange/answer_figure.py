"""Lesions and their references, drawn with matplotlib."""

import io
import textwrap
from collections.abc import Mapping, Sequence

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from mammoview.imaging.tiles import Tile, round_length
from mammoview.model.labels import descriptor_words
from mammoview.model.maths import ceil_div
from mammoview.retrieval.answer import CAUTION, Answer, Neighbour

_COLOURS = {"benign": "#0072B2", "malignant": "#C25400"}
_LONGEST_CAPTION = 26
_COLUMNS = 5
# In inches.
_WIDTH = 9.6
_MARGIN = 0.15
_TILE = 1.42
_COLUMN_STEP = 1.52
_ROW_STEP = 2.08
_QUERY_COLUMN = 1.8
_LINE = 0.16


class NotebookFigure(Figure):
    def _repr_png_(self) -> bytes:
        """A notebook draws a plain figure only once pyplot has been used."""
        picture = io.BytesIO()
        self.savefig(picture, format="png", dpi=110)
        return picture.getvalue()


def answer_figure(answer: Answer, query: Sequence[Tile], tiles: Mapping[str, Tile]) -> NotebookFigure:
    """The query's views down the left, and its references beside them."""
    head = _wrapped([answer.sentence, *answer.notes], 150)
    foot = _wrapped([CAUTION, *(f"Data from {credit}." for credit in answer.credits)], 200)
    rows = max(ceil_div(len(answer.neighbours), _COLUMNS), len(query))
    top = 0.55 + _LINE * len(head)
    height = top + rows * _ROW_STEP + 0.8 * _LINE * len(foot) + _MARGIN
    figure = NotebookFigure((_WIDTH, height), facecolor="white")

    def tile_axes(left: float, row: int) -> Axes:
        bottom = height - top - row * _ROW_STEP - _TILE
        return figure.add_axes((left / _WIDTH, bottom / height, _TILE / _WIDTH, _TILE / height))

    with matplotlib.rc_context({"text.parse_math": False, "font.size": 8, "text.color": "black"}):
        left = _MARGIN / _WIDTH
        figure.text(left, 1 - 0.3 / height, answer.headline, size=13, weight="bold")
        figure.text(left, 1 - 0.4 / height, "\n".join(head), va="top")
        for row, tile in enumerate(query):
            axes = tile_axes(_MARGIN, row)
            draw_tile(axes, tile)
            axes.text(0, -0.06, "This mass", weight="bold", va="top", transform=axes.transAxes)
        for index, neighbour in enumerate(answer.neighbours):
            row, column = divmod(index, _COLUMNS)
            axes = tile_axes(_MARGIN + _QUERY_COLUMN + column * _COLUMN_STEP, row)
            draw_reference(axes, neighbour, tiles[neighbour.id])
        figure.text(left, 0.1 / height, "\n".join(foot), size=6, color="0.3", va="bottom")
    return figure


def draw_tile(axes: Axes, tile: Tile) -> None:
    axes.set(xlim=(0, 1), ylim=(1, 0))
    axes.set_axis_off()
    axes.imshow(tile.pixels, cmap="gray", vmin=0, vmax=255, extent=(0, 1, 1, 0), aspect="auto")
    axes.fill(*tile.outline.T, fill=False, color="#FFD95A", lw=0.5)
    if tile.sized:
        length = round_length(tile.field_mm / 3)
        axes.plot([0.05, 0.05 + length / tile.field_mm], [0.95, 0.95], color="white", lw=1)
        axes.text(0.05, 0.92, f"{length:g} mm", color="white", size=6)


def draw_reference(axes: Axes, neighbour: Neighbour, tile: Tile) -> None:
    """Its picture, and under it a bar of its similarity, its diagnosis, its margin and its id."""
    draw_tile(axes, tile)
    colour = _COLOURS.get(neighbour.diagnosis, "0.4")
    bar = axes.inset_axes((0, -0.085, 1, 0.055), xlim=(0, 1), xticks=[], yticks=[], facecolor="0.88")
    bar.axvspan(0, neighbour.similarity, color=colour, lw=0)
    bar.spines[:].set_visible(False)

    diagnosis = neighbour.diagnosis or "unlabelled"
    margin = next(iter(descriptor_words(neighbour.margin)), "")
    caption = f"{margin[:_LONGEST_CAPTION]}\n{neighbour.id[:_LONGEST_CAPTION]}".strip()
    axes.text(0, -0.198, diagnosis, color=colour, weight="bold", transform=axes.transAxes)
    axes.text(1, -0.198, f"{neighbour.similarity:.2f}", ha="right", transform=axes.transAxes)
    axes.text(0, -0.235, caption, size=6, va="top", color="0.35", transform=axes.transAxes)


def _wrapped(paragraphs: Sequence[str], letters: int) -> list[str]:
    return [line for paragraph in paragraphs for line in textwrap.wrap(paragraph, letters)]
