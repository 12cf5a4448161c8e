"""The commands that label the selected finding, or the click that is about to become it."""

from typing import TYPE_CHECKING

from psygnal import Signal

from mammoview.model.findings import Outline
from mammoview.model.labels import DESCRIPTORS_OF, PROOFS, Labels
from mammoview.model.lexicon import KIND_NAMES
from mammoview.review.visibility import Mode

if TYPE_CHECKING:
    from mammoview.review.state import Review

COMMIT_FIRST = "Commit to an answer first: rate it from 0 to 100."


class Labelling:
    rediagnosed = Signal(Outline)
    """It had another diagnosis before."""

    def __init__(self, review: "Review") -> None:
        self._review = review

    def relabel(self, **labels: str) -> None:
        review = self._review
        click = review.pending_click
        if click and not review.visibility.is_on(Mode.TEACHING):
            click.labels |= labels
            return
        if click or self._must_commit_first():
            review.messages.tell(COMMIT_FIRST)
            return

        before = review.selected
        review.change_selected(lambda outline: review.case_editor.relabel(outline, labels))
        after = review.selected
        if before and after and before.labels.diagnosis not in ("", after.labels.diagnosis):
            self.rediagnosed.emit(after)

    def describe(self, labels: dict[str, str]) -> None:
        """As `relabel`, but a shape or margin too goes to every view of the finding."""
        review = self._review
        if self._must_commit_first():
            review.messages.tell(COMMIT_FIRST)
        else:
            review.change_selected(lambda outline: review.case_editor.relabel(outline, labels, every_view=True))

    def step_label(self, name: str) -> None:
        """On a finding that is no mass, shape and margin stand for its own first and second descriptors."""
        review = self._review
        click = review.pending_click
        selected = review.selected
        if click or not selected:
            labels = Labels(**click.labels) if click else Labels()
            self.relabel(**{name: labels.word_after(name)})
            return

        if name in ("shape", "margin"):
            own = [one for one in DESCRIPTORS_OF[selected.kind] if one != "associated"]
            in_its_place = dict(zip(("shape", "margin"), own))
            if name not in in_its_place:
                review.messages.tell(f"{KIND_NAMES[selected.kind]} has no {name}.")
                return
            name = in_its_place[name]
        word = selected.labels.word_after(name)
        if name == "proof" and not word and selected.is_consensus:
            word = PROOFS[0]  # With no proof it would be an opinion again.
        self.relabel(**{name: word})

    def type_notes(self, text: str) -> None:
        review = self._review
        review.change_selected(lambda outline: review.case_editor.relabel(outline, {"notes": text}, typing=True))

    def _must_commit_first(self) -> bool:
        selected = self._review.selected
        return selected is not None and not self._review.visibility.shows_diagnoses(selected)
