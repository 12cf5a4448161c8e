"""Add to library: the questions that come before a finding becomes a reference."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from mammoview.gui.session import Session
from mammoview.gui.widgets import dialogs
from mammoview.gui.widgets.basic import choice
from mammoview.model.findings import Outline
from mammoview.retrieval.measured import Measured
from mammoview.review.labelling import COMMIT_FIRST
from mammoview.review.proven import ProvenMasses, Question
from mammoview.review.retracting import Retractions
from mammoview.review.to_library import Addition, lacks_proof, propose, views_to_add

_PROOFS = {"opinion": "An opinion: it will not vote", "biopsy": "Biopsy", "follow-up": "Follow-up"}


class Adding:
    """The key's handler. A mass in a breast with a proven result takes that result along."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self._proven = ProvenMasses(
            session.review, session.library, session.answers, self._ask, session.commands.key_of
        )
        self._retractions = Retractions(session.review, session.library, self._ask, session.commands.key_of)

    def before_leaving(self, leave: Callable[[], object]) -> None:
        """A patient's other breast may still have a proven mass to add."""
        if not self._proven.go_to_other_breast():
            leave()

    def add_selected(self) -> None:
        as_labelled = partial(AddToLibrary.start, self._session)
        if proven := self._proven.for_selection():
            _with_library(self._session, partial(proven.start, as_labelled))
        else:
            as_labelled()

    def _ask(self, question: Question) -> None:
        window = self._session.window
        if len(question.answers) == 1:
            ((answer, then),) = question.answers.items()
            dialogs.ask(window, "The library", question.text, answer, then)
            return
        chosen = choice(list(question.answers), lambda: None)

        def answered() -> None:
            question.answers[chosen.currentData()]()

        dialogs.ask(window, "Add to library", question.text, "Go on", answered, {"Answer": chosen})


def _with_library(session: Session, then: Callable[[], object]) -> None:
    """With none open, ask where to keep one."""
    library = session.library
    if library.writer or library.is_loading:
        library.when_loaded(then)
    else:
        start = partial(library.choose, create=True, then=then)
        dialogs.choose_new_file(session.window, "Start a library", "library.mvlib", start, replaces=False)


class AddToLibrary:
    """One press of the key. It holds the outlines as they were then, whatever is selected by the time it ends."""

    def __init__(self, session: Session, selected: Outline) -> None:
        self._session = session
        self._library = session.library
        self._editor = session.review.case_editor
        self._may_show_labels = session.visibility.shows_suggestions(selected)
        self._views = views_to_add(session.review.findings, selected)
        self._measurers: list[Callable[[], Measured]] = [session.answers.measurer(view) for view in self._views]

    @classmethod
    def start(cls, session: Session) -> None:
        selected = session.review.outline_to_change()
        if not selected:
            return
        if not session.visibility.shows_diagnoses(selected):
            session.tell(COMMIT_FIRST)
            return
        with session.messages.reporting():
            adding = cls(session, selected)
            if unproven := [view for view in adding._views if lacks_proof(view)]:
                adding._ask_for_proof(unproven[0].labels.diagnosis)
            else:
                adding._find_library()

    def _ask_for_proof(self, diagnosis: str) -> None:
        proof = choice(_PROOFS, lambda: None)
        text = f"In the library this mass would vote as {diagnosis} on other patients' masses. How is that known?"
        window = self._session.window
        dialogs.ask(
            window, "Add to library", text, "Add", lambda: self._take_proof(proof.currentData()), {"Proven by": proof}
        )

    def _take_proof(self, proof: str) -> None:
        findings = self._editor.findings
        for index, view in enumerate(self._views):
            if lacks_proof(view):
                self._views[index] = replace(view, labels=replace(view.labels, proof=proof))
                stored = findings.outline(view.id)
                if stored and stored.reader == findings.reader:  # A colleague's finding stays as they left it.
                    self._editor.relabel(stored, {"proof": proof})
        self._find_library()

    def _find_library(self) -> None:
        _with_library(self._session, self._propose)

    def _propose(self) -> None:
        views = list(zip(self._views, self._measurers))
        self._library.read(partial(propose, views=views), self._confirm)

    def _confirm(self, addition: Addition) -> None:
        if not self._may_show_labels and not all(proposal.is_new for proposal in addition.proposals):
            self._session.tell("The library has this mass already. Switch blind reading off to see how it differs.")
        elif addition.changes_nothing:
            self._session.tell("The library has this mass already, just as it is.")
        elif addition.differences:
            listed = "\n".join(f"• {line}" for line in addition.differences)
            text = f"The library has this mass already. This would change its\n{listed}"
            dialogs.ask(self._session.window, "Update the library?", text, "Update", partial(self._store, addition))
        else:
            self._store(addition)

    def _store(self, addition: Addition) -> None:
        self._library.edit(lambda _: addition.writer.accept(addition.proposals), lambda _: self._report(addition))

    def _report(self, addition: Addition) -> None:
        verb = "Updated in" if addition.differences else "Added to"
        text = f"{verb} {addition.writer.library.path.name}."
        if not all(proposal.entry.labels.voting_diagnosis for proposal in addition.proposals):
            text += " Without a proven diagnosis it will not vote."
        if addition.lacks_a_mass:
            text += " Check it: no mass was found in its outline."
        self._session.tell(text)
