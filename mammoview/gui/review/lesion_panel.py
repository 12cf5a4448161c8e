"""The panel beside the images: the selected finding in brief, its diagnosis and links, and the folded measures."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QLineEdit, QPushButton, QScrollArea, QStackedWidget

from mammoview.gui.commands import Handlers
from mammoview.gui.review.conflicts import field_title
from mammoview.gui.review.finding_summary import FindingSummary
from mammoview.gui.review.measures import MeasureFolds
from mammoview.gui.review.readers_tab import ReadersTab
from mammoview.gui.session import Session
from mammoview.gui.widgets import dialogs
from mammoview.gui.widgets.basic import column, empty_state, label, panel, row, scrolling
from mammoview.gui.widgets.fold import Fold
from mammoview.gui.widgets.labels_form import LabelsForm
from mammoview.model.findings import Outline
from mammoview.model.labels import WORDS, Labels
from mammoview.model.lexicon import LABEL_TITLES
from mammoview.retrieval.answer import NO_MASS_CAUTION, NO_MASS_HEADLINE
from mammoview.review.merging import conflicts_of
from mammoview.review.result_words import case_results, selected_result


class LesionPanel(QStackedWidget):
    typed = Signal()
    """The notes are finished, so the keys belong to the images again."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._commands = session.commands
        self._review = session.review
        self._answers = session.answers
        self._visibility = session.visibility
        self._notes_of: str | None = None
        self._measured_kind = ""

        key_of = self._commands.key_of
        hint = empty_state(
            "Click a mass",
            "Its contour, measures and similar cases appear at once. Or drag a box round it.\n\n"
            f"For calcifications, an asymmetry, a distortion or a node, press {key_of('tool.finding')} "
            "and drag round it.",
        )
        self.case_results = label(wrap=True)
        self.case_results.setContentsMargins(10, 10, 10, 10)
        self._hint = panel(column(self.case_results, (hint, 1), spacing=0))
        self._details = self._make_details()
        keep = self._commands.button("keep", f"Keep it as a mass ({key_of('keep')})")
        keep_as = self._commands.button("describe", f"Keep it as another finding ( {key_of('describe')} )")
        self._no_mass = empty_state(NO_MASS_HEADLINE, NO_MASS_CAUTION, panel(column(keep, keep_as)))
        for page in (self._hint, self._details, self._no_mass):
            self.addWidget(page)
        self.setMinimumWidth(270)
        self._show_results()

        self._review.selection_changed.connect(self._show_outline)
        self._review.findings_changed.connect(self._show_outline)
        self._review.case_opened.connect(self._show_outline)
        self._answers.measured.connect(self._show_measures)
        self._visibility.changed.connect(self._show_measures)
        session.library.changed.connect(self._show_measures)

    @property
    def handlers(self) -> Handlers:
        steps = {
            f"label.{name}": partial(self._review.labelling.step_label, name) for name in ("shape", "margin", "birads")
        }
        own = {"label.notes": self._type_notes, "label.suggested": self._accept_suggestion}
        return {**self.labels.handlers, **steps, **own}

    def _make_details(self) -> QScrollArea:
        commands = self._commands
        settings = self._session.settings
        self.summary = FindingSummary(self._session)
        self.result = label(wrap=True)
        self.conflict = commands.button("conflicts")
        self.view_link = commands.button("link_views")
        self.prior_link = commands.button("link_prior")

        self.labels = LabelsForm(commands, ("diagnosis", "proof"))
        self.labels.rows.setVerticalSpacing(3)
        self.labels.chosen.connect(self._set_label)
        self.labels.stepped.connect(self._step_label)
        self.notes = QLineEdit(placeholderText="Kept out of libraries")
        self.notes.setToolTip("Kept out of libraries and de-identified exports")
        self.notes.textEdited.connect(self._review.labelling.type_notes)
        self.notes.returnPressed.connect(self.typed)
        self.labels.rows.addRow(label("Notes", "dim"), self.notes)
        self.origin = label(role="small", wrap=True)
        self._add = commands.button("library.add")
        diagnosis = panel(column(self.labels, row((self.origin, 1), self._add), margin=4, spacing=4))
        self.diagnosis_fold = Fold("Diagnosis and notes", diagnosis, settings, "diagnosis", is_open=True)

        self.readers = ReadersTab(commands)
        self.readers_fold = Fold("Against another reader", self.readers, settings, "readers", is_open=True)
        self.measures = MeasureFolds(settings)
        folds = column(self.diagnosis_fold, self.measures, self.readers_fold, spacing=0)
        parts = (self.conflict, self.summary, self.result, self.view_link, self.prior_link, folds, None)
        return scrolling(panel(column(*parts, margin=7, spacing=4)))

    def _set_label(self, name: str, word: str) -> None:
        self.diagnosis_fold.show_for_now()
        self._saying_what_changes(partial(self._review.labelling.relabel, **{name: word}))

    def _step_label(self, name: str) -> None:
        self._saying_what_changes(partial(self._review.labelling.step_label, name))

    def _saying_what_changes(self, relabel: Callable[[], object]) -> None:
        """A digit that was meant for the palette must not change a label unnoticed."""
        before = self._review.selected
        relabel()
        after = self._review.selected
        if not (before and after and before.id == after.id):
            return  # The reader is being told that they now have a copy.
        for name in WORDS:
            if getattr(before.labels, name) != getattr(after.labels, name):
                self._session.tell(f"{LABEL_TITLES[name]}: {after.labels.in_lexicon(name) or 'none'}.")

    def _type_notes(self) -> None:
        """What is typed next must reach a text field or a dialog. Anywhere else, its letters would be commands."""
        self._review.finish_clicks()
        if not self._review.selected:
            dialogs.interrupt(self, "A note belongs to a finding. Select one first.")
            return
        self.diagnosis_fold.show_for_now()
        if not self.isVisible():
            self._session.commands["report.show"].setChecked(False)
            self._session.commands["panels"].setChecked(True)
        self.notes.setFocus()
        self._details.ensureWidgetVisible(self.notes)

    def _accept_suggestion(self) -> None:
        selected = self._review.outline_to_change()
        if not selected:
            return
        if not selected.is_mass:
            self._session.tell("Only a mass gets a suggested shape and margin.")
        elif words := self._answers.suggested_words:
            self._review.labelling.relabel(**words)
        elif not self._visibility.shows_suggestions(selected):
            self._session.tell("Suggestions are hidden while you read blind, and in teaching mode until you answer.")
        else:
            self._session.tell("There is no suggested shape or margin to accept.")

    def _show_outline(self) -> None:
        outline = self._review.selected
        self._show_results()
        if not outline:
            if self.notes.hasFocus():  # Or it would get the focus back with the next finding, and take its keys.
                self.typed.emit()
            self.setCurrentWidget(self._no_mass if self._review.no_mass else self._hint)
            return
        self.setCurrentWidget(self._details)
        self.summary.show_outline(outline)
        self._add.setVisible(outline.is_mass)
        self._show_labels(outline)
        self._show_links(outline)
        if outline.kind != self._measured_kind:
            self._show_measures()

    def _show_results(self) -> None:
        key = self._commands.key_of("library.add")
        for shown, text in ((self.case_results, case_results), (self.result, selected_result)):
            shown.setText(text(self._review, key))
            shown.setVisible(bool(shown.text()))

    def _show_labels(self, outline: Outline) -> None:
        may_show = self._visibility.shows_diagnoses(outline)
        self.labels.show_labels(outline.labels if may_show else Labels())
        for box in self.labels.boxes.values():
            box.setEnabled(may_show)
        self._show_notes(outline, is_readable=may_show and self._visibility.shows_identity)

        lines = [f"Contour: {outline.origin}, by {outline.author or 'nobody named'}"]
        if outline.approved:
            lines.append("Approved for the library")
        if outline.rejected:
            lines.append("No finding, by consensus")
        if outline.corrects_its_row:
            lines.append("Differs from its row in the table")
        if outline.reader != self._review.reader and not outline.is_consensus:
            lines.append("A change makes a copy of your own")
        self.readers.approve.setText("This contour is approved" if outline.approved else "Approve this contour")
        self.readers.approve.setEnabled(not outline.approved)
        self.origin.setText("\n".join(lines))

        disputed = dict.fromkeys(field_title(conflict).lower() for conflict in conflicts_of(self._review, outline))
        what = f"the conflict: {''.join(disputed)}" if len(disputed) == 1 else f"{len(disputed)} conflicts"
        self.conflict.setText(f"Settle {what}…")
        self.conflict.setVisible(bool(disputed))

    def _show_notes(self, outline: Outline, *, is_readable: bool) -> None:
        self.notes.setEchoMode(QLineEdit.EchoMode.Normal if is_readable else QLineEdit.EchoMode.Password)
        # Setting the text clears the field's own undo, which must never bring back another finding's note.
        if outline.id != self._notes_of or outline.labels.notes != self.notes.text():
            cursor = self.notes.cursorPosition()
            self.notes.setText(outline.labels.notes)
            if outline.copy_of == self._notes_of:  # Typing has just made this copy, and goes on.
                self.notes.setCursorPosition(cursor)
        self._notes_of = outline.id

    def _show_links(self, outline: Outline) -> None:
        findings = self._review.findings
        noun = "mass" if outline.is_mass else "finding"
        is_linked = bool(findings.other_views(outline))
        self._name_link(self.view_link, "link_views", noun, "other view", is_linked=is_linked)
        self.view_link.setVisible(is_linked or bool(findings.other_view_candidates(outline)))
        is_linked = bool(findings.with_prior(outline))
        self._name_link(self.prior_link, "link_prior", noun, "prior", is_linked=is_linked)
        self.prior_link.setVisible(is_linked or bool(findings.prior_candidates(outline)))

    def _name_link(self, link: QPushButton, action: str, noun: str, what: str, *, is_linked: bool) -> None:
        key = self._commands.key_of(action)
        link.setText(f"Unlink the {what} ({key})" if is_linked else f"Same {noun} as in the {what} ({key})")

    def _show_measures(self) -> None:
        outline = self._review.selected
        if not outline:
            return
        found = self._answers.measurements
        snapshot = self._answers.snapshot if self._visibility.shows_aid(outline) else None
        own = found.views[0] if found else None
        self._measured_kind = outline.kind
        self.summary.show_measures(outline, own)
        self.measures.setVisible(outline.is_mass)
        self.measures.show_measures(own.measures if own else None, snapshot.ranges if snapshot else {})
        if found and own and found.rival and found.rival_measured:
            self.readers.compare(outline.kind, own, found.rival_measured, found.rival.author)
        # Only now, since Qt lays out a visible widget again for each label that is shown in it.
        self.readers_fold.setVisible(bool(found and found.rival))
