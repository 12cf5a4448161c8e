"""What the panel leads with: the selected finding's name, size, place and words, and for a mass its verdict."""

from dataclasses import replace
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QMenu, QSizePolicy, QWidget

from mammoview.features.of_kind import has_a_size
from mammoview.gui.review.measures import LeadingDimension
from mammoview.gui.review.naming import finding_name, outline_name
from mammoview.gui.review.verdict import Verdict
from mammoview.gui.session import Session
from mammoview.gui.widgets.basic import button, column, having, label, panel, row, tooltip
from mammoview.model.findings import Outline
from mammoview.model.lexicon import finding_words, is_described
from mammoview.retrieval.answer import as_sentence_start
from mammoview.retrieval.measured import Measured
from mammoview.review.comparing import change_since_prior
from mammoview.review.describing import shown_labels
from mammoview.review.location import location_of


class FindingSummary(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        commands = session.commands
        self._review = session.review
        self._answers = session.answers
        self._visibility = session.visibility

        self.name = label(role="title", wrap=True)
        self.picker = button("", self._list_outlines, f"The findings of this case ({commands.key_of('next_lesion')})")
        self.size_text = label(role="heading", wrap=True)
        self._unknown_size = commands.button("spacing", "Pixel size unknown: set it…")
        self._unknown_view = commands.button("finding_view", "Side or view unknown: set it…")
        self.change = label(role="warning", wrap=True)
        self.place = label(wrap=True)
        self.words = label(wrap=True)
        self.category = label(role="heading")
        describe = commands.button("describe", f"Describe ( {commands.key_of('describe')} )", "main")

        self.suggestion = label(role="dim", wrap=True)
        self._accept = commands.button("label.suggested", "Accept")
        self._suggested = panel(row((self.suggestion, 1), self._accept))
        self.dimension = LeadingDimension()
        self._verdict = Verdict(session, " ")
        self.headline = having(self._verdict.headline, wordWrap=True)
        parts = (self.headline, self._verdict.explanation, self._verdict.notes, *self._verdict.calls)
        self._verdict_panel = panel(column(*parts, spacing=2))
        self.picker.setSizePolicy(QSizePolicy.Policy.Fixed, QSizePolicy.Policy.Fixed)

        self.setLayout(
            column(
                row((self.name, 1), self.picker),
                column(self.size_text, self.change, self.place, self.words, spacing=1),
                self._unknown_size,
                self._unknown_view,
                row(self.category, None, describe),
                self._suggested,
                self.dimension,
                self._verdict_panel,
                spacing=4,
            )
        )
        self._review.locations.changed.connect(self._show_place)
        self._answers.matched.connect(self._show_answer)

    def show_outline(self, outline: Outline) -> None:
        findings = self._review.findings
        self.name.setText(finding_name(self._review, outline))
        self.picker.setText(f"{findings.outlines.index(outline) + 1} of {len(findings.outlines)} ▾")
        self.picker.setVisible(len(findings.outlines) > 1)
        image = findings.image_of(outline)
        self._unknown_size.setVisible(not image.spacing.known)
        self._unknown_view.setVisible(not (image.header.side and image.header.view))
        self.change.setText(change_since_prior(findings, outline))
        self.change.setVisible(bool(self.change.text()))

        labels = shown_labels(self._review, outline)
        self.words.setText(as_sentence_start(finding_words(outline.kind, labels)))
        self.words.setVisible(is_described(outline.kind, labels))
        if self._visibility.shows_diagnoses(outline):
            self.category.setText(f"BI-RADS {labels.birads}" if labels.birads else "No category yet")
        else:
            self.category.clear()
        self._show_place()
        self._show_answer()

    def show_measures(self, outline: Outline, own: Measured | None) -> None:
        snapshot = self._answers.snapshot if self._visibility.shows_aid(outline) else None
        self.dimension.setVisible(outline.is_mass)
        self.dimension.show_measures(own.measures if own else None, snapshot.ranges if snapshot else {})
        if not has_a_size(outline.kind, outline.contour):
            self.size_text.setText("Not measured: for a size, drag round it")
        elif not own:
            self.size_text.setText("Measuring…")
        else:
            findings = self._review.findings
            # Linked views differ in size, and the report gives the largest.
            view = findings.image_of(outline).header.view if findings.other_views(outline) else ""
            self.size_text.setText(f"{_size(own)} on {view}" if view else _size(own))

    def _show_place(self) -> None:
        if outline := self._review.selected:
            location = location_of(self._review, outline)
            self.place.setText(as_sentence_start(replace(location, side="").brief))  # The name has the side.
            self.place.setToolTip(tooltip(as_sentence_start(location.words)))
            self.place.setVisible(bool(self.place.text()))

    def _show_answer(self) -> None:
        outline = self._review.selected
        if not outline:
            return
        words = self._answers.suggested_words if outline.is_mass else {}
        self.suggestion.setText(f"Suggested: {', '.join(words.values())}" if words else "")
        self._suggested.setVisible(bool(words))

        matches = self._answers.matches
        has_answer = outline.is_mass and matches and matches.snapshot and self._visibility.shows_library
        self._verdict.show_answer(matches.answer if matches and has_answer else None)
        self._verdict_panel.setVisible(bool(self.headline.text()))

    def _list_outlines(self) -> None:
        menu = QMenu(self)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        for outline in self._review.findings.outlines:
            action = menu.addAction(outline_name(self._review, outline).replace("&", "&&"))
            action.setCheckable(True)
            action.setChecked(outline == self._review.selected)
            action.triggered.connect(partial(self._reveal, outline.id))
        menu.popup(self.picker.mapToGlobal(self.picker.rect().bottomLeft()))

    def _reveal(self, key: str, _checked: bool = False) -> None:
        if outline := self._review.findings.outline(key):
            self._review.reveal(outline)


def _size(lesion: Measured) -> str:
    unit = lesion.spacing.unit
    longest = lesion.measures[f"diameter_{unit}"]
    across = lesion.measures[f"perpendicular_{unit}"]
    decimals = 1 if lesion.spacing.known else 0
    return f"{longest:.{decimals}f} × {across:.{decimals}f} {unit}"
