"""An answer's cards: the query's, and each reference's with its bar and diagnosis."""

from PySide6.QtCore import QPoint
from PySide6.QtWidgets import QWidget

from mammoview.gui import theme
from mammoview.gui.commands import Commands
from mammoview.gui.widgets.cards import Card, Picture
from mammoview.imaging.lesion_pictures import LesionPicture
from mammoview.imaging.tile_views import TileRenderer, TileView
from mammoview.retrieval.answer import Neighbour
from mammoview.review.matches import Matches, Scale
from mammoview.review.reference_context import descriptors_of, tip_lines


class AnswerCards:
    """Each strip or wall has its own. A picture is drawn when its card is first asked for."""

    def __init__(self, commands: Commands) -> None:
        self._commands = commands
        self._renderer = TileRenderer()
        self._drawn: dict[LesionPicture, Picture] = {}
        self._drawn_for: tuple[object, ...] = ()
        self.view = TileView()
        self.side = 160
        """In device pixels."""

    @property
    def matches(self) -> Matches | None:
        raise NotImplementedError

    @property
    def neighbours(self) -> tuple[Neighbour, ...]:
        return self.matches.answer.neighbours if self.matches else ()

    @property
    def across(self) -> int:
        """How many pictures a card has room for."""
        return len(self.matches.query_in_order) if self.matches else 1

    def query_card(self) -> Card:
        matches = self.matches
        if not matches:
            return Card("")
        pictures = [self._picture(matches, one.picture, f"{one.side} {one.view}") for one in matches.query_in_order]
        return Card("", pictures, word="This mass", colour=theme.SELECTED, framed=True)

    def card_at(self, place: int) -> Card:
        matches = self.matches
        if not matches or place >= len(self.neighbours):
            return Card("")
        neighbour = self.neighbours[place]
        entry = matches.entries[neighbour.id]
        word = neighbour.diagnosis or "unlabelled"
        descriptors = descriptors_of(entry)

        facts = [neighbour.id if self._shows_identity else ""]
        facts += [f"{word} {entry.labels.proof}".strip(), entry.labels.birads and f"BI-RADS {entry.labels.birads}"]
        facts += [descriptors, f"Similarity {neighbour.similarity:.2f}"]
        facts += tip_lines(entry, shows_identity=self._shows_identity)

        pictures = []
        for key in matches.views_of(neighbour):
            position = f"{matches.entries[key].side} {matches.entries[key].view}"
            pictures.append(self._picture(matches, self._picture_of(matches, key), position))
        return Card(
            neighbour.id,
            pictures,
            word=word,
            colour=theme.diagnosis_colour(word),
            caption=descriptors,
            similarity=neighbour.similarity,
            badge="" if neighbour.votes else "no vote",
            tip="\n".join(fact for fact in facts if fact),
        )

    def toggle_choice(self, key: str) -> None:
        """Only Review's cards have a box to tick."""

    def show_menu(self, owner: QWidget, key: str, at: QPoint) -> None:
        """Only Review's cards have one."""

    @property
    def _shows_identity(self) -> bool:
        return False

    def _picture_of(self, matches: Matches, key: str) -> LesionPicture:
        return matches.previews[key]

    def _picture(self, matches: Matches, lesion: LesionPicture, position: str) -> Picture:
        view = self.view.with_inversion(self._commands.on("invert"))
        scale = Scale() if self._commands.on("fill_tiles") else matches.scale
        wanted = (matches.tone, scale, view, self.side, id(matches))
        if wanted != self._drawn_for:
            self._drawn_for = wanted
            self._drawn = {}
        if lesion not in self._drawn:
            tile = self._renderer.tile(lesion, self.side, scale.field_of(lesion), matches.tone, view)
            self._drawn[lesion] = Picture.of(tile, position.strip(), note=scale.remark_on(lesion))
        return self._drawn[lesion]
