"""An answer that draws itself, in a notebook or as a figure."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import TYPE_CHECKING, Any, ClassVar

from mammoview.imaging.lesion_pictures import LesionPicture
from mammoview.library.snapshot import LibraryChangedError
from mammoview.retrieval.answer import Answer
from mammoview.retrieval.measured import Measured
from mammoview.review.matches import Matches, QueryView, query_view
from mammoview.store.library import Library

if TYPE_CHECKING:
    from mammoview.exchange.answer_figure import NotebookFigure

_TILE_PIXELS = 320


@dataclass(frozen=True, repr=False)
class DrawnAnswer(Answer):
    # Not fields, so that it compares, and turns into a dictionary, as a plain answer does.
    _views: ClassVar[list[QueryView]]
    _library: ClassVar[Library]

    @classmethod
    def of(cls, answer: Answer, views: Sequence[Measured], library: Library) -> "DrawnAnswer":
        drawn = cls(*_values(answer))
        # Only the crops are kept, so that a list of answers does not hold every image in memory.
        vars(drawn).update(_views=[query_view(view, cropped=True) for view in views], _library=library)
        return drawn

    def __repr__(self) -> str:
        """An undecided answer shows no score."""
        return f"<{self.headline}. {self.sentence}>"

    def __reduce__(self) -> tuple[Any, ...]:
        return Answer, _values(self)

    def figure(self) -> "NotebookFigure":
        """The query and its references, toned alike and at one scale, with the verdict."""
        from mammoview.exchange.answer_figure import answer_figure

        keys = {key for neighbour in self.neighbours for key in (neighbour.id, *neighbour.views)}
        entries = self._library.entries(keys)
        if entries.keys() != keys:
            raise LibraryChangedError(self._library.path, "has changed since this answer; ask again")
        pictures = {key: LesionPicture.of(one.tissue(), one.contour, one.spacing) for key, one in entries.items()}
        matches = Matches(self, self._views, _TILE_PIXELS, None, entries, pictures)
        return answer_figure(self, matches.query_tiles, matches.tiles)

    def _repr_png_(self) -> bytes:
        return self.figure()._repr_png_()


def _values(answer: Answer) -> tuple[Any, ...]:
    return tuple(getattr(answer, one.name) for one in fields(answer))
