"""The panel beside the images: the selected lesion's size, measures, labels, links and readers."""

from collections.abc import Callable

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QComboBox, QLineEdit, QSizePolicy, QStackedWidget, QTabWidget

from mammoview.features.catalogue import BY_KEY, keys_of
from mammoview.gui.review.findings import Findings
from mammoview.gui.review.links import Links
from mammoview.gui.review.marking import Marking
from mammoview.gui.review.measures import MeasurePanel, figure
from mammoview.gui.widgets.basic import button, choice, column, empty_state, having, label, panel, row, scrolling
from mammoview.gui.widgets.labels_form import LabelsForm
from mammoview.gui.widgets.table import Table
from mammoview.model.labels import Labels
from mammoview.model.lesion import Lesion
from mammoview.retrieval.answer import NO_MASS_CAUTION, NO_MASS_HEADLINE
from mammoview.retrieval.measured import Measured
from mammoview.review.matches import agreement


class LesionPanel(QStackedWidget):
    chosen = Signal(object)
    typed = Signal()

    def __init__(self, marking: Marking, links: Links, findings: Findings) -> None:
        super().__init__()
        self._marking, self._links, self._findings, self._session = marking, links, findings, marking.session
        commands = self._session.commands
        self._noted: Lesion | None = None
        self._shown: object = None

        self.picker = choice((), self._picked, "The lesions of this case")
        self.picker.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.size_text, self.dimension, self.change = (
            label(role="title"),
            label(role="title"),
            label(role="warning", wrap=True),
        )
        self.dimension.setToolTip("Fractal dimension by the ruler method on the signature")
        self.origin = label(role="small", wrap=True)
        self._unknown = button("Pixel size unknown: set it…", commands["spacing"].trigger)
        self.view_link, self.prior_link = button("", links.toggle_views), button("", links.toggle_prior)
        self.suggestion = label(role="dim")
        self.suggestion.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self._accept = button("Accept", self._accept_suggestion, commands["label.suggested"].toolTip())
        self._suggested = panel(row((self.suggestion, 1), self._accept))
        self._suggested.setFixedHeight(self._accept.sizeHint().height())  # So that the panel does not jump.
        self.measures = MeasurePanel()

        self.labels = LabelsForm(commands)
        self.labels.changed.connect(self._relabel)
        self.notes = QLineEdit(placeholderText="Kept out of libraries and exports")
        self.notes.editingFinished.connect(self.save_notes)
        self.notes.returnPressed.connect(self.typed)
        self.labels.rows.addRow(label("Notes", "dim"), self.notes)
        self.add = button("Add to library", commands["library.add"].trigger, commands["library.add"].toolTip(), "main")

        self.agreement, self.differences = label(wrap=True), Table()
        self._approve = button("Approve this contour", links.approve, commands["approve"].toolTip())
        self.tabs = having(QTabWidget(), focusPolicy=Qt.FocusPolicy.NoFocus)
        self.tabs.tabBar().setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.tabs.addTab(scrolling(self.measures), "Measures")
        self.tabs.addTab(scrolling(panel(column(self.labels, self.origin, None, margin=7))), "Labels")
        self.tabs.addTab(panel(column(self.agreement, self.differences, self._approve, margin=7)), "Readers")

        head = column(
            row((self.picker, 1), self.add),
            row(self.size_text, None, self.dimension),
            self._suggested,
            self.change,
            self._unknown,
            self.view_link,
            self.prior_link,
            margin=7,
            spacing=4,
        )
        self._hint = empty_state(
            "Click a mass", "Its contour, measures and similar cases appear at once. Or drag a box round it."
        )
        self.addWidget(self._hint)
        self.addWidget(panel(column(head, self.tabs, spacing=0)))
        keep = button(f"Keep the outline ({commands.key_of('keep')})", marking.keep_no_mass, commands["keep"].toolTip())
        self._no_mass = empty_state(NO_MASS_HEADLINE, NO_MASS_CAUTION, keep)
        self.addWidget(self._no_mass)
        self.setMinimumWidth(270)
        marking.changed.connect(self._show_lesion)
        findings.measured.connect(self._show_measures)
        findings.matched.connect(self._show_suggestion)
        self._session.library_changed.connect(self._show_measures)
        commands.switched.connect(self._show_measures)

    @property
    def handlers(self) -> dict[str, Callable[[], object]]:
        return {**self.labels.handlers, "label.notes": self._type_notes, "label.suggested": self._accept_suggestion}

    def save_notes(self) -> None:
        """To the lesion they were typed for, which may no longer be the selected one."""
        lesion = self._noted and self._session.desk.lesion(self._noted.id)
        if lesion and self.notes.isModified():
            self.notes.setModified(False)
            labels = Labels(**vars(lesion.labels) | {"notes": self.notes.text()})
            self._session.desk.put("Notes", lesion.changed(labels=labels))
            self._session.edited()

    def _type_notes(self) -> None:
        self.tabs.setCurrentIndex(1)
        self.notes.setFocus()

    def _relabel(self, labels: dict[str, str]) -> None:
        lesion = self._marking.lesion
        if lesion and self._marking.concealed(lesion):
            self._session.tell("Commit to an answer first, under the images.")
            return
        self.tabs.setCurrentIndex(1)
        self._marking.relabel(**labels)

    def _suggestions_hidden(self) -> bool:
        lesion = self._marking.lesion
        return self._session.commands.on("blind") or bool(lesion and self._marking.concealed(lesion))

    def _open_suggestions(self) -> dict[str, str]:
        """The suggested words that the lesion has no label for. A reader's own word is never replaced."""
        lesion, matches = self._marking.lesion, self._findings.matches
        if not (lesion and matches) or self._suggestions_hidden():
            return {}
        words = {name: getattr(matches.answer.suggested, name) for name in ("shape", "margin")}
        return {name: word for name, word in words.items() if word and not getattr(lesion.labels, name)}

    def _accept_suggestion(self) -> None:
        if words := self._open_suggestions():
            self._relabel(words)
        elif self._suggestions_hidden():
            self._session.tell("Suggestions are hidden while you read blind, and in teaching mode until you answer.")
        else:
            self._session.tell("There is no suggested shape or margin to accept.")

    def _show_suggestion(self) -> None:
        words = self._open_suggestions()
        self.suggestion.setText(f"Suggested: {', '.join(words.values())}" if words else "")
        self._accept.setVisible(bool(words))

    def _picked(self) -> None:
        self.chosen.emit(self._marking.lesions()[self.picker.currentIndex()])

    def _show_lesion(self) -> None:
        marking, lesion = self._marking, self._marking.lesion
        if (lesion and lesion.id) != (self._noted and self._noted.id):
            self.save_notes()
        self._noted = lesion
        if marking.no_mass:
            self.setCurrentWidget(self._no_mass)
        else:
            self.setCurrentIndex(int(bool(lesion)))
        self._show_suggestion()
        if not lesion or marking.draft:
            return
        lesions, concealed = marking.lesions(), marking.concealed(lesion)
        self.picker.clear()
        self.picker.addItems([marking.name_of(one) for one in lesions])
        self.picker.setCurrentIndex(lesions.index(lesion))
        self.picker.view().setMinimumWidth(self.picker.view().sizeHintForColumn(0) + 24)
        self.labels.show_labels(Labels() if concealed else lesion.labels)
        self.labels.setEnabled(not concealed)
        if not self.notes.isModified():
            self.notes.setText("" if concealed or self._session.commands.on("hide_identity") else lesion.labels.notes)
        self.notes.setEnabled(not self._session.commands.on("hide_identity"))
        self.origin.setText(
            f"Contour: {lesion.origin}, by {lesion.author or 'nobody named'}" + ", approved" * lesion.approved
        )
        self.change.setText(self._links.change(lesion))
        self.change.setVisible(bool(self.change.text()))
        self._unknown.setVisible(not marking.image_of(lesion).spacing.known)
        for link, across, linked, what in (
            (self.view_link, False, marking.other_views(lesion), "other view"),
            (self.prior_link, True, self._links.with_prior(lesion), "prior"),
        ):
            key = self._session.commands.key_of("link_prior" if across else "link_views")
            link.setText(f"Unlink the {what} ({key})" if linked else f"Same mass as in the {what} ({key})")
            link.setVisible(bool(linked or self._links.candidates(lesion, across_studies=across)))

    def _show_measures(self) -> None:
        found, shelf = self._findings.measurements, None if self._session.commands.on("blind") else self._session.shelf
        if (found, shelf) == self._shown:
            return
        self._shown = found, shelf
        own = found.views[0] if found else None
        self.measures.show_measures(own.measures if own else None, shelf.ranges if shelf else {})
        self.size_text.setText(_size(own) if own else "Measuring…")
        self.dimension.setText(f"FD {own.measures['fd_ruler_1d']:.2f}" if own else "")
        self.tabs.setTabVisible(2, bool(found and found.rival))
        if found and own and found.rival and (lesion := self._marking.lesion):
            rival, other = found.rival
            dice, distance = agreement(lesion, rival, own.spacing)
            self.agreement.setText(
                f"Against {rival.author}: Dice {dice:.2f}, Hausdorff distance {distance:.1f} {own.spacing.unit}"
            )
            keys = keys_of("size" if own.spacing.known else "pixels", "shape", "fractal", "paper")
            pairs = [
                (key, own.measures[key], other.measures[key])
                for key in keys
                if key in own.measures.values.keys() & other.measures.values.keys()
            ]
            rows = [(BY_KEY[key].label, figure(one), figure(two), figure(one - two)) for key, one, two in pairs]
            self.differences.fill(("Measure", "This", "Other", "Diff."), rows)


def _size(lesion: Measured) -> str:
    unit = lesion.spacing.unit
    longest, across = (lesion.measures[f"{name}_{unit}"] for name in ("diameter", "perpendicular"))
    return f"{longest:.1f} × {across:.1f} mm" if unit == "mm" else f"{longest:.0f} × {across:.0f} px"
