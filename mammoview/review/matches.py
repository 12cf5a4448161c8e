"""An answer with its pictures."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from mammoview.imaging.lesion_pictures import LesionPicture
from mammoview.imaging.tiles import Tile
from mammoview.imaging.tone import Tone
from mammoview.library.grouped_patients import GroupedPatients
from mammoview.library.searching import answer_for
from mammoview.library.snapshot import LibrarySnapshot
from mammoview.model.cached import cached_property
from mammoview.retrieval.answer import Answer, Neighbour, Options
from mammoview.retrieval.measured import Measured
from mammoview.retrieval.search import without_library
from mammoview.store.entry import Entry

MOST_VIEWS = 2
"""Of one mass, side by side."""
_TIGHTEST_FIELD = 1.08
"""As a multiple of a lesion's length. In less its margin would touch the frame."""
_MOST_WIDENING = 1.3


@dataclass(frozen=True)
class Scale:
    """How much tissue the tiles show."""

    field_mm: float = 0
    """The side of every tile that can share it. With 0, each lesion fills its own."""

    @classmethod
    def shared_by(cls, query: Sequence[LesionPicture], references: Sequence[LesionPicture]) -> "Scale":
        """The query fills its tile, but gives way a little if most references then fit too."""
        if not all(view.sized for view in query):
            return cls()
        own = max(view.field_mm for view in query)
        needed = [_TIGHTEST_FIELD * one.length_mm for one in references if one.sized]
        return cls(max([own, *(field_mm for field_mm in needed if field_mm <= _MOST_WIDENING * own)]))

    def field_of(self, picture: LesionPicture) -> float:
        return picture.field_mm if not self.field_mm or self.differs_for(picture) else self.field_mm

    def differs_for(self, picture: LesionPicture) -> bool:
        """It is too large for the shared field, or its size is not known."""
        if not self.field_mm:
            return False
        return not picture.sized or _TIGHTEST_FIELD * picture.length_mm > self.field_mm

    def remark_on(self, picture: LesionPicture) -> str:
        """What its tile must say. Empty if it is at the shared scale."""
        if not self.differs_for(picture):
            return ""
        if not picture.sized:
            return "Size unknown"
        return f"Larger: at {self.field_mm / picture.field_mm:.0%} scale"


@dataclass(frozen=True, eq=False)
class QueryView:
    picture: LesionPicture
    side: str
    view: str


@dataclass(frozen=True, eq=False)
class Matches:
    answer: Answer
    query: list[QueryView]
    """In the order of the views that were searched with: the selected one first."""
    tile_pixels: int
    snapshot: LibrarySnapshot | None = None
    entries: dict[str, Entry] = field(default_factory=dict)
    previews: dict[str, LesionPicture] = field(default_factory=dict)

    @property
    def query_in_order(self) -> list[QueryView]:
        """CC, then MLO, whichever is selected."""
        return sorted(self.query[:MOST_VIEWS], key=lambda one: _view_rank(one.view))

    @cached_property
    def tone(self) -> Tone:
        return self.query_in_order[0].picture.levels.tone

    @cached_property
    def scale(self) -> Scale:
        shown = [self.previews[key] for one in self.answer.neighbours for key in self.views_of(one)]
        return Scale.shared_by([view.picture for view in self.query], shown)

    @property
    def query_tiles(self) -> list[Tile]:
        return [self._tile(view.picture) for view in self.query]

    @property
    def tiles(self) -> dict[str, Tile]:
        """By id, from the previews."""
        return {key: self._tile(picture) for key, picture in self.previews.items()}

    def views_of(self, neighbour: Neighbour) -> list[str]:
        """The ids of its views to show, in the query's order. Another view goes before a second contour of one."""
        keys = list(dict.fromkeys((neighbour.id, *neighbour.views)))
        others = sorted(keys[1:], key=lambda key: self.entries[key].view == self.entries[neighbour.id].view)
        shown = [neighbour.id, *others][: len(self.query_in_order)]  # A card has room for as many as the query has.
        return sorted(shown, key=lambda key: _view_rank(self.entries[key].view))

    def _tile(self, picture: LesionPicture) -> Tile:
        return picture.tile(self.tile_pixels, self.tone, self.scale.field_of(picture))


def find_matches(
    snapshot: LibrarySnapshot | None,
    views: Sequence[Measured],
    options: Options,
    side: int = 160,
    *,
    check_file: bool = False,
    her_images: Sequence[str] = (),
    grouped: GroupedPatients | None = None,
) -> Matches:
    """For the views of one mass. Its `tiles` will be `side` pixels wide. `grouped` is by default as stored."""
    query = [query_view(view) for view in views]
    queries = [replace(view.query(), her_images=tuple(her_images)) for view in views]
    if not snapshot:
        return Matches(without_library(queries), query, side)

    if check_file:
        snapshot.check_file()
    grouped = grouped or GroupedPatients.stored()
    answer = answer_for(snapshot.search, [grouped.widened(one) for one in queries], options)
    shown = [one for one in (*answer.neighbours, answer.nearest_benign, answer.nearest_malignant) if one]
    entries = snapshot.entries({key for one in shown for key in (one.id, *one.views)}, crops=False)
    previews = {key: LesionPicture.of_preview(one.preview, one.contour, one.spacing) for key, one in entries.items()}
    return Matches(answer, query, side, snapshot, entries, previews)


def picture_of_query(view: Measured) -> LesionPicture:
    return LesionPicture.of(view.image.tissue if view.image else None, view.contour, view.spacing)


def query_view(view: Measured, *, cropped: bool = False) -> QueryView:
    """`cropped`, it does not keep the whole image alive."""
    picture = LesionPicture.of(view.crop, view.contour, view.spacing) if cropped else picture_of_query(view)
    if not view.image:
        return QueryView(picture, "", "")
    return QueryView(picture, view.image.header.side, view.image.header.view)


def _view_rank(view: str) -> tuple[int, str]:
    """Views from above, then those from the side, then those with no name."""
    if not view:
        return 2, view
    return (0 if "CC" in view else 1), view
