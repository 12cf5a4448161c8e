"""Review: the case list, the images, the lesion's panel and the strip, wired together."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QCheckBox, QDoubleSpinBox, QStackedWidget

from mammoview.gui.commands import switches
from mammoview.gui.review.aids import CalcificationMarks, Suggestions
from mammoview.gui.review.bars import SliceBar, ToolRow
from mammoview.gui.review.case_list import CaseList
from mammoview.gui.review.findings import Findings
from mammoview.gui.review.intake import Intake
from mammoview.gui.review.lesion_panel import LesionPanel
from mammoview.gui.review.links import Links
from mammoview.gui.review.marking import Marking
from mammoview.gui.review.reading import Reading
from mammoview.gui.review.side_by_side import SideBySide
from mammoview.gui.review.strip import Strip
from mammoview.gui.review.transfers import Transfers
from mammoview.gui.session import Session
from mammoview.gui.viewer.viewer import Viewer
from mammoview.gui.widgets import dialogs
from mammoview.gui.widgets.basic import button, column, empty_state, having, panel, row, splitter
from mammoview.gui.workspace import Workspace
from mammoview.model.lesion import Lesion
from mammoview.model.spacing import LARGEST_MM, SMALLEST_MM, Spacing
from mammoview.review.hanging import FAMILIES
from mammoview.review.worklist import Case


class Review(Workspace):
    left_case = Signal()
    """What was said of that case no longer holds."""

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        commands = session.commands
        self.intake, self.marking = Intake(self, session), Marking(self, session)
        self.viewer = Viewer(self.marking, commands)
        # Only over the images: anywhere else, Return belongs to the field that is being typed in.
        commands["keep"].setShortcutContext(Qt.ShortcutContext.WidgetShortcut)
        self.viewer.addAction(commands["keep"])
        self.reading = Reading(self, session, self.intake, self.viewer)
        self.marking.images = lambda: self.reading.known
        self.links = Links(self.marking)
        self.findings = Findings(self, self.marking, self.links)
        self.cases = CaseList(session, self.intake)
        self.panel, self.strip = (
            LesionPanel(self.marking, self.links, self.findings),
            Strip(self.marking, self.findings),
        )
        self.tools, self.slices = ToolRow(commands, self.reading, self.viewer), SliceBar(self.reading, self.viewer)
        self.suggestions, self.calcifications = (
            Suggestions(self.marking, self.viewer),
            CalcificationMarks(self.marking, self.viewer),
        )
        self.marking.painters += [self.suggestions.paint, self.calcifications.paint]
        self.transfers = Transfers(self, self.intake, self.reading, self.marking, self.links, self.findings)
        self.beside: SideBySide | None = None
        self._navigated = self._fresh = False

        ways = [button(commands[key].text(), commands[key].trigger) for key in ("open", "open_folder", "demo")]
        text = "Drop DICOM, TIFF, PNG, PGM or JPEG files, a folder or a lesion table on this window."
        middle = panel(column((self.viewer, 1), row(self.slices, self.calcifications, spacing=20), spacing=0))
        top = splitter("review.across", {self.cases: 185, middle: 0, self.panel: 300})
        self._pages = QStackedWidget()
        self._pages.addWidget(empty_state("Open a mammogram", text, *ways))
        self._pages.addWidget(
            panel(column(self.tools, (splitter("review.down", {top: 0, self.strip: 200}, vertical=True), 1), spacing=0))
        )
        self.setLayout(column(self._pages))

        self.intake.started.connect(self._restart)
        self.intake.grew.connect(self._grew)
        self.cases.chosen.connect(self.open_case)
        self.cases.filtered.connect(lambda: self.reading.refresh(self.cases.neighbour(1)))
        self.cases.filter.returnPressed.connect(lambda: self.open_case(next(iter(self.cases.listed), None)))
        self.reading.case_changed.connect(self._case_changed)
        self.reading.changed.connect(self._images_changed)
        self.findings.measured.connect(self.viewer.redraw)
        self.marking.mark_clicked.connect(self.calcifications.toggle)
        self.panel.chosen.connect(self._reveal)
        self.panel.typed.connect(self.viewer.setFocus)
        self.strip.opened.connect(self._open_beside)
        commands.switched.connect(self._show_panels)

    @property
    def handlers(self) -> dict[str, Callable[[], object]]:
        return {
            **self.viewer.handlers,
            **self.panel.handlers,
            **self.slices.handlers,
            **self.transfers.handlers,
            **switches("blind", "teach", "calcifications", "panels"),
            **{f"hang.{family}": partial(self.reading.hang_family, family) for family in FAMILIES},
            "undo": partial(self._step_history, undo=True),
            "redo": partial(self._step_history, undo=False),
            "delete": self.marking.delete,
            "keep": self.marking.keep_no_mass,
            "next_lesion": self._next_lesion,
            "spacing": self._ask_spacing,
            "suggest": self.suggestions.toggle,
            "link_views": self.links.toggle_views,
            "link_prior": self.links.toggle_prior,
            "approve": self.links.approve,
            "next": partial(self.step_case, 1),
            "previous": partial(self.step_case, -1),
            "done": self._flag_done,
            "filter": self.cases.filter.setFocus,
            "next_hanging": lambda: self.reading.hang(self.reading.step + 1),
            "previous_hanging": lambda: self.reading.hang(self.reading.step - 1),
        }

    def dropped(self, paths: Sequence[Path]) -> bool:
        if annotations := [path for path in paths if path.suffix.lower() == ".mvann"]:
            self.transfers.merge(annotations)
        return bool(annotations)

    def leave(self) -> None:
        self.panel.save_notes()

    def open_case(self, case: Case | None, *, by_reader: bool = True) -> None:
        if case:
            self._navigated |= by_reader
            self.cases.set_current(case)
            if case is not self.reading.case:
                if by_reader:
                    self.left_case.emit()
                self.reading.open(case, self.cases.neighbour(1))
            if by_reader:
                self.intake.remember(case)
            self.viewer.setFocus()

    def step_case(self, step: int) -> None:
        if case := self.cases.neighbour(step):
            self.open_case(case)
        elif self.reading.case:
            self.session.tell(
                f"This is the {'last' if step > 0 else 'first'} case" + (" so far." if self.intake.scanning else ".")
            )

    def _restart(self) -> None:
        self._navigated = False
        self.left_case.emit()
        self.session.images.clear()
        self._pages.setCurrentIndex(1)

    def _grew(self, cases: list[Case], _reordered: bool) -> None:
        wanted = self.intake.resume or self.cases.current or cases[0]
        if not self._navigated and wanted is not self.reading.case:
            self.open_case(wanted, by_reader=False)
        else:
            self.reading.refresh(self.cases.neighbour(1))

    def _case_changed(self) -> None:
        self._fresh = True
        self.marking.rulers.clear()
        self.marking.select(None)
        self.suggestions.clear()

    def _images_changed(self) -> None:
        """A case that comes with lesions opens on its first."""
        shown = {(pane.ready.identity, pane.ready.frame) for pane in self.viewer.panes if pane.ready}
        in_view = [one for one in self.marking.lesions() if (one.image, one.frame) in shown]
        if self._fresh and in_view and not self.marking.lesion:
            self.marking.select(in_view[0].id)
        self._fresh &= not in_view
        self.marking.changed.emit()
        self.calcifications.refresh()

    def _reveal(self, lesion: Lesion) -> None:
        self.reading.reveal(lesion)
        self.marking.select(lesion.id)

    def _next_lesion(self) -> None:
        if lesions := self.marking.lesions():
            current = self.marking.lesion
            self._reveal(lesions[(lesions.index(current) + 1) % len(lesions)] if current else lesions[0])

    def _step_history(self, *, undo: bool) -> None:
        """A change to another case cannot be seen, so it is announced."""
        tool, history = self.viewer.pointer.tool, self.session.desk.history
        if undo and tool and tool.back():
            self.viewer.redraw()
            return
        self.viewer.pointer.cancel()
        edit = history.undo() if undo else history.redo()
        if not edit:
            self.session.tell(f"There is nothing to {'undo' if undo else 'redo'}.")
            return
        restored = [one for one in edit.values.values() if isinstance(one, Lesion) and one.image in self.reading.known]
        inverse = history.next_redo if undo else history.next_undo
        images = {one.image for values in (edit, inverse) if values for one in values.values.values() if one}
        if restored:
            self._reveal(restored[0])
        if not images & self.reading.known.keys():
            self.session.tell(f"{'Undone' if undo else 'Redone'} in another case: {edit.name.lower()}.")
        self.session.edited()

    def _flag_done(self) -> None:
        if case := self.reading.case:
            done = not self.cases.is_done(case)
            self.cases.set_done(case, done)
            self.session.edited()
            if done:
                self.step_case(1)

    def _open_beside(self, keys: list[str]) -> None:
        if not self.beside:
            self.beside = SideBySide(self, self.marking, self.findings)
            self.beside.finished.connect(lambda: setattr(self, "beside", None))
        self.beside.show_references(keys)

    def _show_panels(self) -> None:
        for part in (self.cases, self.panel, self.strip):
            part.setVisible(self.session.commands.on("panels"))

    def _ask_spacing(self) -> None:
        lesion, pane = self.marking.lesion, self.viewer.active
        image = self.marking.image_of(lesion) if lesion else pane and pane.ready
        if not image:
            return
        rows, columns = (
            QDoubleSpinBox(decimals=4, minimum=SMALLEST_MM, maximum=LARGEST_MM, singleStep=0.01, suffix=" mm")
            for _ in "rc"
        )
        rows.setValue(image.spacing.row_mm)
        columns.setValue(image.spacing.column_mm)
        if rows.value() == columns.value():
            rows.valueChanged.connect(columns.setValue)
        folder = having(
            QCheckBox("Also for this folder's other images of unknown size"), checked=not image.spacing.known
        )

        def supply() -> None:
            self.session.desk.supply_spacing(image, Spacing(rows.value(), columns.value()), folder=folder.isChecked())
            self.session.edited()
            self.reading.reload()

        text = f"Now: {image.spacing.source}. For scale, MIAS is 0.2 mm, INbreast 0.07 mm and DDSM about 0.05 mm."
        dialogs.ask(
            self, "Pixel size", text, "Set", supply, {"Between rows": rows, "Between columns": columns, "": folder}
        )
        rows.selectAll()
        rows.setFocus()
