"""Compare: a list of pairs, the open pair, and the study of them all."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np
from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QListWidget, QPushButton, QStackedWidget, QWidget

from mammoview.batch.background import ignore
from mammoview.batch.progress import Progress
from mammoview.batch.running import Batch
from mammoview.exchange.lesion_table import Skipped
from mammoview.exchange.pair_table import Pair, pairs_of, read_pairs, write_pairs
from mammoview.exchange.report import Report
from mammoview.features.texture import Cooccurrence
from mammoview.gui.commands import Handlers
from mammoview.gui.compare.cohorts import CohortsDialog
from mammoview.gui.compare.pair_panel import PairPanel
from mammoview.gui.compare.pair_view import TOOLS, PairView
from mammoview.gui.session import Session
from mammoview.gui.widgets import dialogs
from mammoview.gui.widgets.basic import (
    button,
    column,
    empty_state,
    having,
    label,
    panel,
    restore_splitters,
    row,
    splitter,
)
from mammoview.gui.widgets.report_view import ReportView
from mammoview.gui.workspace import Workspace
from mammoview.model.arrays import Array
from mammoview.model.contour import Box
from mammoview.studies.film.pair import Registered
from mammoview.studies.film.regions import Drawings, PairRegions, identities_of
from mammoview.studies.film.simulation import demo_pairs
from mammoview.studies.film.study import compare_pairs

_ABOUT = (
    "Open a film and a digital image of the same breast, or drop them here. They are brought to one scale and tone, "
    "and registered, with a warp if they are of two compressions."
)


@dataclass(frozen=True, eq=False)
class _Opened:
    registered: Registered
    usual_box: Box | None
    images: list[str]
    """The identities that its drawings are stored under."""


class CompareWorkspace(Workspace):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._annotations = session.review.annotations
        self.pairs: list[Pair] = []
        self._registering = session.queue(self)
        self._refitting = session.queue(self)
        self._ready: dict[Pair, _Opened] = {}
        self._identities: dict[Path, str] = {}
        self._studied: tuple[list[Pair], Cooccurrence] | None = None
        """What the report on show was made from."""
        self.view = PairView(session)
        self.panel = PairPanel(self.view.editor)
        self.study = ReportView(session)
        self.list = having(QListWidget(), focusPolicy=Qt.FocusPolicy.NoFocus, spacing=2)
        self.list.setProperty("role", "flat")
        self.run = button("Study all pairs", self.run_study, "The paper's tables and figures over every pair", "main")

        self._pair_page = QWidget()
        QTimer.singleShot(0, self, self._lay_out_pair_page)  # The first page need not wait for it.
        back = button("Back to the pairs", lambda: self._pages.setCurrentIndex(1 if self.pairs else 0))
        self._study_page = panel(column(row(back, None, margin=6), (self.study, 1), spacing=0))
        self._pages = QStackedWidget()
        self._pages.addWidget(empty_state("Film against FFDM", _ABOUT, *self._make_ways_to_open()))
        self._pages.addWidget(self._pair_page)
        self._pages.addWidget(self._study_page)
        self.setLayout(column(self._pages))

        self.list.currentRowChanged.connect(self._open_current)
        self.view.refitted.connect(self._refit)
        self.study.picked.connect(self.reveal)
        session.visibility.changed.connect(self._name_pairs)

    @property
    def handlers(self) -> Handlers:
        return {**self.view.handlers, "next": partial(self._step, 1), "previous": partial(self._step, -1)}

    def dropped(self, paths: Sequence[Path]) -> bool:
        if len(paths) in (1, 2):
            self.open(sorted(paths, key=lambda path: "film" not in path.name.lower()))
        else:
            self.session.tell("Drop a table of pairs, or two files or two folders with the film first.")
        return True

    def open(self, paths: Sequence[Path]) -> None:
        """A table, or the film's and the FFDM's file or folder."""
        read = read_pairs if len(paths) == 1 else pairs_of
        self.session.jobs.start("Listing pairs", lambda _: read(*paths), self._listed)

    def open_demo(self) -> None:
        def simulate(progress: Progress) -> list[Pair | Skipped]:
            return read_pairs(demo_pairs(Batch(progress=progress)))

        self.session.jobs.start("Simulating pairs", simulate, self._listed)

    def reveal(self, key: str) -> None:
        self._pages.setCurrentWidget(self._pair_page)
        self.list.setCurrentRow([pair.where for pair in self.pairs].index(key))

    def finish(self) -> None:
        self.view.editor.queue.finish()

    def run_study(self) -> None:
        self._with_drawings(partial(self._study, list(self.pairs), self.panel.setting))

    def save_table(self, table: Path) -> None:
        def write(rows: list[Pair]) -> None:
            self.session.jobs.start(
                "Saving the table",
                lambda _: write_pairs(table, rows),
                lambda _: self.session.tell(f"Saved the pairs and your regions in {table.name}"),
            )

        self._with_drawings(write)

    def _study(self, listed: list[Pair], setting: Cooccurrence, rows: list[Pair]) -> None:
        """`rows` are the `listed` pairs with their drawings."""
        if (rows, setting) == self._studied:
            self._pages.setCurrentWidget(self._study_page)
            return
        if not self.run.isEnabled():
            return

        def work(progress: Progress) -> tuple[Report, list[Skipped]]:
            return compare_pairs(rows, setting, Batch(progress=progress))

        def show(outcome: tuple[Report, list[Skipped]]) -> None:
            # A pair that was fitted again meanwhile is another object.
            if len(listed) == len(self.pairs) and all(old is new for old, new in zip(listed, self.pairs)):
                self._studied = (rows, setting)
                self._show_study(*outcome)

        self.run.setEnabled(False)
        self.session.jobs.start("Comparing", work, show, partial(self.run.setEnabled, True))

    def _make_ways_to_open(self) -> list[QPushButton]:
        title = "A table with film and ffdm columns"
        return [
            button("Two files…", partial(self._ask_for_two, partial(dialogs.choose_file, kinds=dialogs.IMAGES))),
            button("Two folders…", partial(self._ask_for_two, dialogs.choose_folder)),
            button(
                "A table of pairs…",
                partial(dialogs.choose_file, self, title, dialogs.TABLES, lambda path: self.open([path])),
            ),
            button("Simulated pairs", self.open_demo),
            button("Two cohorts…", self._ask_for_cohorts, "Study films of some women against FFDM of others"),
        ]

    def _lay_out_pair_page(self) -> None:
        tools = self.session.commands.toolbar(
            [f"tool.{name}" for name in TOOLS],
            ("undo", "redo"),
            ("fit", "true_size", "one_to_one", "linked"),
            ("invert", "enhance", "hide_identity"),
        )
        save = button(
            "Save as a table…",
            partial(
                dialogs.choose_new_file, self, "Save the table of pairs", "pairs-with-regions.csv", self.save_table
            ),
            "The pairs with your boxes, outlines and landmarks, for the compare command",
        )
        side = panel(
            column(
                label("Pairs", "heading"), self.list, self.run, save, *self._make_ways_to_open(), margin=6, spacing=4
            )
        )
        parts = splitter("compare.across", {side: 165, self.view: 0, self.panel: 320})
        head = row((tools, 1), label("Show", "dim"), self.view.mode, label(" "))
        self._pair_page.setLayout(column(head, (parts, 1), spacing=0))
        restore_splitters(self._pair_page, self.session.settings)

    def _ask_for_two(self, choose: Callable[..., None]) -> None:
        def ask_for_ffdm(film: Path) -> None:
            choose(self, "The FFDM", then=lambda ffdm: self.open([film, ffdm]))

        choose(self, "The film", then=ask_for_ffdm)

    def _ask_for_cohorts(self) -> None:
        CohortsDialog(self, self.session, self.panel.setting, self._show_cohorts).open()

    def _show_cohorts(self, outcome: tuple[Report, list[Skipped]]) -> None:
        self._studied = None
        self._show_study(*outcome)

    def _show_study(self, report: Report, skipped: Sequence[Skipped]) -> None:
        self.study.show_report(report)
        self._pages.setCurrentWidget(self._study_page)
        self._warn_of(skipped)

    def _with_drawings(self, then: Callable[[list[Pair]], object]) -> None:
        """The pairs with what has been drawn on them, also on those that have not been opened this time."""
        pairs = list(self.pairs)
        unknown = {path for pair in pairs for path in (pair.film, pair.ffdm)} - self._identities.keys()

        def drawn_on(pair: Pair) -> Pair:
            if not {pair.film, pair.ffdm} <= self._identities.keys():
                return pair  # The study says why it cannot be read.
            return Drawings(
                self.session.review, pair, self._identities[pair.film], self._identities[pair.ffdm]
            ).as_row()

        def identified(identities: dict[Path, str]) -> None:
            self._identities |= identities
            self._annotations.load(set(self._identities.values()), lambda: then([drawn_on(pair) for pair in pairs]))

        self.finish()
        self.session.jobs.start("Finding your drawings", partial(identities_of, unknown), identified)

    def _warn_of(self, skipped: Sequence[Skipped]) -> None:
        if skipped:
            self.session.warn(f"{len(skipped)} left out. The first: {skipped[0].cause}", skipped)

    def _listed(self, rows: list[Pair | Skipped]) -> None:
        self._warn_of([one for one in rows if isinstance(one, Skipped)])
        if pairs := [one for one in rows if isinstance(one, Pair)]:
            self._annotations.load_facts(partial(self._list, pairs))

    def _list(self, pairs: list[Pair]) -> None:
        self.list.clear()
        self.pairs = [self._with_stored_landmarks(pair) for pair in pairs]
        self._ready = {}
        self._identities = {}
        self._studied = None
        self.list.addItems([""] * len(pairs))
        self._name_pairs()
        self._pages.setCurrentWidget(self._pair_page)
        self.list.setCurrentRow(0)
        self.view.viewer.setFocus()

    def _name_pairs(self) -> None:
        for index, pair in enumerate(self.pairs):
            self.list.item(index).setText(pair.name if self.session.visibility.shows_identity else f"Pair {index + 1}")

    def _step(self, step: int) -> None:
        self.list.setCurrentRow(min(max(self.list.currentRow() + step, 0), len(self.pairs) - 1))

    def _is_current(self, pair: Pair) -> bool:
        return self.list.currentRow() >= 0 and self.pairs[self.list.currentRow()] is pair

    def _open_current(self) -> None:
        """The pair after it is registered ahead."""
        index = self.list.currentRow()
        if index < 0:
            return
        wanted = self.pairs[index : index + 2]
        self._registering.drop()
        self._ready = {pair: opened for pair, opened in self._ready.items() if pair in wanted}
        self.view.wait("Registering…")
        for pair in wanted:
            if pair in self._ready:
                self._arrived(pair, self._ready[pair])
            else:
                failed = partial(self._failed, pair) if self._is_current(pair) else ignore
                self._registering.submit(partial(_open, pair), partial(self._arrived, pair), failed)

    def _arrived(self, pair: Pair, opened: _Opened) -> None:
        def show() -> None:
            if self._is_current(pair):
                self.view.show_pair(pair, opened.registered, opened.usual_box)

        self._ready[pair] = opened
        if self._is_current(pair):
            self._annotations.load(opened.images, show)

    def _failed(self, pair: Pair, error: BaseException) -> None:
        self.view.wait(self.session.describe(error, named=False))

    def _with_stored_landmarks(self, pair: Pair) -> Pair:
        stored = self._annotations.fact(*_landmark_fact(pair))
        return replace(pair, landmarks=(np.array(stored[0]), np.array(stored[1]))) if stored else pair

    def _refit(self, landmarks: tuple[Array, Array] | None) -> None:
        """Only landmarks that give a fit are used, by the study too and in later sessions."""
        old = self.pairs[self.list.currentRow()]
        new = replace(old, landmarks=landmarks)

        def fitted(opened: _Opened) -> None:
            self._annotations.set_facts({_landmark_fact(new): [points.tolist() for points in landmarks or ()]})
            self.pairs = [new if pair == old else pair for pair in self.pairs]
            self._studied = None
            self._arrived(new, opened)

        self._refitting.submit(partial(_open, new), fitted)


def _landmark_fact(pair: Pair) -> tuple[str, str]:
    return "landmarks", f"{pair.film}\n{pair.ffdm}"


def _open(pair: Pair) -> _Opened:
    registered = Registered.open(pair)
    box = registered.usual_region(pair.true_marks())
    return _Opened(registered, box, PairRegions.images_of(registered))
