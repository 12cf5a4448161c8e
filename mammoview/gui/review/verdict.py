"""The verdict on the selected mass and, in teaching mode, the ratings that come before and after it."""

from PySide6.QtWidgets import QApplication, QLineEdit, QSizePolicy

from mammoview.gui.review.palette import DescribePalette
from mammoview.gui.session import Session
from mammoview.gui.widgets import dialogs
from mammoview.gui.widgets.basic import button, label
from mammoview.gui.widgets.rating_input import RatingInput
from mammoview.retrieval.answer import Answer
from mammoview.review.rating_steps import RatingStep, Wording, wording_at
from mammoview.review.visibility import Mode


class VerdictParts:
    """Its owner lays them out."""

    def __init__(self, separator: str) -> None:
        self._separator = separator
        self.headline = label(role="title")
        self.explanation = label(wrap=True)
        self.notes = label(role="small", wrap=True)
        self.rating = RatingInput()

    def say(self, wording: Wording) -> None:
        self.headline.setText(wording.headline)
        self.explanation.setText(self._separator.join(wording.lines))
        self.notes.setText(self._separator.join(wording.notes))


class Verdict(VerdictParts):
    """Of Review's selection."""

    def __init__(self, session: Session, separator: str) -> None:
        super().__init__(separator)
        self._session = session
        self._review = session.review
        self._question: tuple[str, RatingStep] | None = None
        """The finding and the step that are being asked about."""
        self._again = button("Start again…", self._ask_to_start_again, "Forget your ratings and your score")
        self.calls = [self.rating, self._again]
        self._again.setSizePolicy(QSizePolicy.Policy.Fixed, QSizePolicy.Policy.Fixed)
        self.rating.takes_letters = True
        self.rating.locked.connect(self._rate)

    def show_answer(self, answer: Answer | None) -> None:
        selected = self._review.selected
        verdict = Wording.of(answer if selected else None)
        if not (selected and self._review.visibility.is_on(Mode.TEACHING)):
            self._ask(None)
            self._again.hide()
            self.say(verdict)
            return

        teaching = self._review.teaching
        ratings = teaching.ratings_of(selected)
        is_done = ratings.step is RatingStep.DONE
        self._ask(None if is_done else (selected.finding, ratings.step))
        self._again.setVisible(is_done)
        self.say(wording_at(ratings, verdict, teaching.truth_of(selected), teaching.score.sentence))

    def _ask(self, question: tuple[str, RatingStep] | None) -> None:
        if not question:
            self.rating.clearFocus()  # Hiding would pass the keys on to some text field.
        self.rating.setVisible(question is not None)
        if question == self._question:
            return
        self._question = question
        self.rating.clear()  # It was meant for another question.
        if question:
            self._session.background.post(self._take_keys)  # Once its owner has shown it.
            self._session.window.installEventFilter(self.rating)
        else:
            self._session.window.removeEventFilter(self.rating)

    def _take_keys(self) -> None:
        if self.rating.isVisible() and not isinstance(QApplication.focusWidget(), QLineEdit | DescribePalette):
            self.rating.setFocus()

    def _rate(self, rating: int) -> None:
        session = self._session
        is_coming = session.visibility.shows_library and session.library.is_loading
        snapshot = session.answers.snapshot
        has_library = is_coming or bool(snapshot and len(snapshot.references))
        if selected := self._review.selected:
            with session.messages.reporting():
                self._review.teaching.rate(selected, rating, has_library=has_library)

    def _ask_to_start_again(self) -> None:
        text = "Forget your ratings and your score? Every finding will be asked about again."
        start_again = self._review.teaching.start_again
        dialogs.ask(self._again.window(), "Start again", text, "Forget them", start_again, safe_answer="Keep them")
