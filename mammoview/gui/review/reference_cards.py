"""The cards of an answer, as far as they may be shown, and what a reader can do to one."""

from dataclasses import replace
from functools import partial

from PySide6.QtCore import QPoint, Qt
from PySide6.QtWidgets import QMenu, QWidget

from mammoview.gui.session import Session
from mammoview.gui.widgets.answer_cards import AnswerCards
from mammoview.gui.widgets.cards import Card
from mammoview.imaging.lesion_pictures import LesionPicture
from mammoview.model.labels import descriptor_words
from mammoview.retrieval.answer import NO_MASS_HEADLINE, Neighbour
from mammoview.review.matches import Matches


class ReferenceCards(AnswerCards):
    """For Review's selection."""

    def __init__(self, session: Session, click_tip: str) -> None:
        super().__init__(session.commands)
        self._session = session
        self._answers = session.answers
        self._visibility = session.visibility
        self._click_tip = click_tip

    @property
    def matches(self) -> Matches | None:
        return self._answers.matches if self._session.review.selected else None

    @property
    def neighbours(self) -> tuple[Neighbour, ...]:
        return super().neighbours if self._answers.snapshot and self.is_revealed else ()

    @property
    def is_revealed(self) -> bool:
        """Whether the references may be shown, with their diagnoses."""
        selected = self._session.review.selected
        return selected is None or self._visibility.shows_aid(selected)

    @property
    def notice(self) -> str:
        """What stands in the place of the references when there are none."""
        session = self._session
        snapshot = self._answers.snapshot
        if not self._visibility.shows_library:
            return "Blind reading: the references are hidden."
        if self._answers.is_other_kind:
            return "Only masses get references and a verdict, and this finding is not a mass."
        if not snapshot and session.library.is_loading:
            return "Opening the library…"
        if not snapshot:
            return "Similar cases come from a reference library, and none is open."
        if not len(snapshot.references) and session.library.is_growing:
            return "The first references are on their way."
        if not len(snapshot.references):
            return "The library is empty. Get or import cases, or outline a mass and choose Add to library."
        if session.review.no_mass:
            key = session.commands.key_of("keep")
            return f"{NO_MASS_HEADLINE}. Press {key} to keep the outline and see its references anyway."
        if not self.is_revealed:
            return "Teaching mode: the references come after your first rating."
        if self.matches:
            return self.matches.answer.sentence
        if session.review.selected:
            return "Searching…"
        return f"Click a mass to search {snapshot.references.summary}."

    def query_card(self) -> Card:
        card = super().query_card()
        selected = self._session.review.selected
        if not (self.matches and selected and self._visibility.shows_diagnoses(selected)):
            return card
        labels = selected.labels
        words = [labels.diagnosis, labels.proof, *descriptor_words(labels.shape), *descriptor_words(labels.margin)]
        words.append(labels.birads and f"BI-RADS {labels.birads}")
        return replace(card, caption=", ".join(filter(None, words)))

    def card_at(self, place: int) -> Card:
        card = super().card_at(place)
        if not card.key:
            return card
        return replace(
            card,
            badge="similar" if self._answers.options.feedback.get(card.key) else card.badge,
            tip=f"{card.tip}\n{self._click_tip}; tick it for the report; right-click to refine",
            ticked=self.is_chosen(card.key),
        )

    def is_chosen(self, key: str) -> bool:
        return bool(self._chosen_views(key))

    def toggle_choice(self, key: str) -> None:
        chosen_views = self._chosen_views(key)
        for view in chosen_views:
            self._answers.choose_reference(view, False)
        if not chosen_views:
            self._answers.choose_reference(key, True)

    def show_menu(self, owner: QWidget, key: str, at: QPoint) -> None:
        """`key` is empty beside the cards. `at` is on the screen."""
        answers = self._answers
        menu = QMenu(owner)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        if key:
            choice = "Leave out of the report" if self.is_chosen(key) else "Choose for the report"
            menu.addAction(choice, partial(self.toggle_choice, key))
            menu.addSeparator()
            menu.addAction("Similar: find more like this", partial(answers.judge, key, True))
            menu.addAction("Not similar: leave it out", partial(answers.judge, key, False))
        menu.addAction("Forget my marks", answers.forget_feedback).setEnabled(bool(answers.options.feedback))
        menu.popup(at)

    def _chosen_views(self, key: str) -> list[str]:
        """A mass may have been chosen by its other view, in a search with one view."""
        selected = self._session.review.selected
        views = next((one.views for one in self.neighbours if one.id == key), ())
        chosen = self._answers.chosen_references(selected) if selected else []
        return [one for one in chosen if one in (key, *views)]

    @property
    def _shows_identity(self) -> bool:
        return self._visibility.shows_identity

    def _picture_of(self, matches: Matches, key: str) -> LesionPicture:
        return self._answers.picture_of(key)
