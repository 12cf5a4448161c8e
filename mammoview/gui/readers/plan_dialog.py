"""Asking what a new study is made from."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QCheckBox, QLineEdit, QSpinBox, QWidget

from mammoview.batch.progress import Progress
from mammoview.batch.running import Batch
from mammoview.gui.session import Session
from mammoview.gui.widgets import dialogs
from mammoview.gui.widgets.basic import button, column, having, label, row
from mammoview.retrieval.answer import MOST_NEIGHBOURS
from mammoview.retrieval.votes import K
from mammoview.studies.readers.planning import Planned, plan_reader_study

_ABOUT = (
    "The table's proven masses become the cases. Their references are fixed now, and never come from a patient of the "
    "study. The folder gets the plan, which you keep, and a handout for the readers."
)


class PlanDialog(dialogs.Dialog):
    """It stays open until the study is made, so that a refusal loses nothing that was typed."""

    def __init__(self, parent: QWidget, session: Session, made: Callable[[Path, Planned], object]) -> None:
        super().__init__(parent, "New reader study")
        self._session = session
        self._made = made
        snapshot = session.library.snapshot
        self.table = QLineEdit(placeholderText="A lesion table with diagnoses")
        self.library = QLineEdit(str(snapshot.library.path.absolute()) if snapshot else "")
        self.readers = QLineEdit(placeholderText="Names, with commas between them")
        self.folder = QLineEdit(placeholderText="A new or empty folder")
        self.cases = having(QSpinBox(), maximum=100_000, specialValueText="All")
        self.cases.setToolTip("Draw this many masses at random")
        self.seed = having(QSpinBox(), maximum=2**31 - 1, toolTip="For the draw, and for each reader's order")
        self.k = having(QSpinBox(), minimum=1, maximum=MOST_NEIGHBOURS, value=K)
        self.teaching = QCheckBox("For teaching: reveal each truth, and keep the score")
        self.problem = label(role="warning", wrap=True)

        choose_table = partial(dialogs.choose_file, self, "The cases", dialogs.TABLES, _into(self.table))
        choose_library = partial(dialogs.choose_file, self, "The library", dialogs.LIBRARIES, _into(self.library))
        choose_folder = partial(dialogs.choose_folder, self, "The study's folder", _into(self.folder))
        fields: dialogs.Fields = {
            "Cases": row(self.table, button("Choose…", choose_table)),
            "Library": row(self.library, button("Choose…", choose_library)),
            "Folder": row(self.folder, button("Choose…", choose_folder)),
            "Readers": self.readers,
            "How many": row(self.cases, label("Seed", "dim"), self.seed, label("References", "dim"), self.k, None),
            " ": self.teaching,
        }
        parts = (label(_ABOUT, wrap=True), dialogs.form(fields), self.problem, self.buttons("Make the study"))
        self.setLayout(column(*parts, margin=16, spacing=12))
        self.setMinimumWidth(600)

    def accept(self) -> None:
        texts = [field.text().strip() for field in (self.table, self.library, self.folder, self.readers)]
        if not all(texts):
            self.problem.setText("Give the cases, the library, a folder and the readers.")
            return
        table, library, folder = (Path(text).expanduser().absolute() for text in texts[:3])
        plan = partial(plan_reader_study, table, library, [self.readers.text()], folder, seed=self.seed.value())
        plan = partial(plan, cases=self.cases.value() or None, k=self.k.value(), teaching=self.teaching.isChecked())

        def work(progress: Progress) -> Planned:
            return plan(batch=Batch(progress=progress))

        def done(planned: Planned) -> None:
            self.done(self.DialogCode.Accepted)
            self._made(folder, planned)

        self.problem.clear()
        self.hide()  # So that the job's bar can be seen, and stopped.
        self._session.jobs.start("Making the study", work, done, ended=self.open)


def _into(field: QLineEdit) -> Callable[[Path], None]:
    return lambda path: field.setText(str(path))
