"""Compare: a list of pairs, the open pair, and the study of them all."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QListWidget, QStackedWidget

from mammoview.batch.progress import Progress
from mammoview.batch.running import Batch
from mammoview.exchange.lesion_table import Skipped
from mammoview.exchange.pair_table import Pair, pairs_of, read_pairs
from mammoview.exchange.report import Report
from mammoview.gui.compare.pair_panel import PairPanel
from mammoview.gui.compare.pair_view import TOOLS, PairView
from mammoview.gui.session import Session
from mammoview.gui.widgets import dialogs
from mammoview.gui.widgets.basic import button, column, empty_state, having, label, panel, row, splitter
from mammoview.gui.widgets.report_view import ReportView
from mammoview.gui.workspace import Workspace
from mammoview.model.arrays import Array
from mammoview.model.contour import Box
from mammoview.studies.film.pair import Registered
from mammoview.studies.film.simulation import demo_pairs
from mammoview.studies.film.study import compare_pairs

_EMPTY, _PAIR, _STUDY = range(3)
Opened = tuple[Registered, Box | None]


class Compare(Workspace):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.pairs: list[Pair] = []
        self._lane, self._ready = session.lane(owner=self), dict[Pair, Opened]()
        self._studied: object = None
        self.view, self.study = PairView(session), ReportView(session)
        self.panel, self.list = (
            PairPanel(self.view.regions),
            having(QListWidget(), focusPolicy=Qt.FocusPolicy.NoFocus, spacing=2),
        )
        self.list.setProperty("role", "flat")
        self.list.currentRowChanged.connect(self._show_pair)
        ways: dict[str, Callable[[], object]] = {
            "Two files…": partial(self._ask_two, partial(dialogs.choose_file, kinds=dialogs.IMAGES)),
            "Two folders…": partial(self._ask_two, dialogs.choose_folder),
            "A table of pairs…": partial(
                dialogs.choose_file,
                self,
                "A table with film and ffdm columns",
                dialogs.TABLES,
                lambda path: self.open([path]),
            ),
            "Simulated pairs": self.open_demo,
        }
        text = (
            "Open a film and a digital image of the same breast, or drop them here. They are brought to one scale "
            "and tone, and registered."
        )
        tools = session.commands.toolbar(
            *(f"tool.{name}" for name in TOOLS),
            "",
            "fit",
            "true_size",
            "one_to_one",
            "linked",
            "",
            "invert",
            "enhance",
            "hide_identity",
        )
        self.run = button("Study all pairs", self.run_study, "The paper's tables and figures over every pair", "main")
        side = panel(
            column(
                label("Pairs", "heading"),
                self.list,
                self.run,
                *(button(name, act) for name, act in ways.items()),
                margin=6,
                spacing=4,
            )
        )
        parts = splitter("compare.across", {side: 165, self.view: 0, self.panel: 320})
        self._pages = QStackedWidget()
        self._pages.addWidget(
            empty_state("Film against FFDM", text, *(button(name, act) for name, act in ways.items()))
        )
        self._pages.addWidget(
            panel(column(row((tools, 1), label("Show", "dim"), self.view.mode, label(" ")), (parts, 1), spacing=0))
        )
        back = button("Back to the pairs", partial(self._pages.setCurrentIndex, _PAIR))
        self._pages.addWidget(panel(column(row(back, None, margin=6), (self.study, 1), spacing=0)))
        self.setLayout(column(self._pages))
        self.view.refitted.connect(self._refit)
        self.study.picked.connect(self.reveal)
        session.commands.switched.connect(self._name_pairs)

    @property
    def handlers(self) -> dict[str, Callable[[], object]]:
        return {**self.view.handlers, "next": partial(self._step, 1), "previous": partial(self._step, -1)}

    def dropped(self, paths: Sequence[Path]) -> bool:
        if len(paths) in (1, 2):
            self.open(sorted(paths, key=lambda path: "film" not in path.name.lower()))
        else:
            self.session.tell("Drop a table of pairs, or two files or two folders with the film first.")
        return True

    def open(self, paths: Sequence[Path]) -> None:
        """A table, or the film's and the FFDM's file or folder."""
        self.session.jobs.start(
            "Listing pairs", lambda _: read_pairs(paths[0]) if len(paths) == 1 else pairs_of(*paths), self._listed
        )

    def open_demo(self) -> None:
        self.session.jobs.start(
            "Simulating pairs", lambda progress: read_pairs(demo_pairs(Batch(progress=progress))), self._listed
        )

    def reveal(self, key: str) -> None:
        self._pages.setCurrentIndex(_PAIR)
        self.list.setCurrentRow([pair.where for pair in self.pairs].index(key))

    def run_study(self) -> None:
        pairs, setting = list(self.pairs), self.panel.setting

        def work(progress: Progress) -> tuple[Report, list[Skipped]]:
            return compare_pairs(pairs, setting, Batch(progress=progress))

        def show(outcome: tuple[Report, list[Skipped]]) -> None:
            if pairs == self.pairs:
                self._studied = setting
                self.study.show_report(outcome[0])
                self._pages.setCurrentIndex(_STUDY)
                self._warn_of(outcome[1])

        if self._studied == setting:
            self._pages.setCurrentIndex(_STUDY)
        else:
            self.run.setEnabled(False)
            self.session.jobs.start("Comparing", work, show, partial(self.run.setEnabled, True))

    def _ask_two(self, choose: Callable[..., None]) -> None:
        choose(self, "The film", then=lambda film: choose(self, "The FFDM", then=lambda ffdm: self.open([film, ffdm])))

    def _warn_of(self, skipped: Sequence[Skipped]) -> None:
        if skipped:
            self.session.warn(f"{len(skipped)} left out. The first: {skipped[0].cause}", skipped)

    def _listed(self, rows: list[Pair | Skipped]) -> None:
        self._warn_of([row for row in rows if isinstance(row, Skipped)])
        if pairs := [self._with_landmarks(row) for row in rows if isinstance(row, Pair)]:
            self.list.clear()
            self.pairs, self._ready, self._studied = pairs, {}, None
            self.list.addItems([""] * len(pairs))
            self._name_pairs()
            self._pages.setCurrentIndex(_PAIR)
            self.list.setCurrentRow(0)
            self.view.viewer.setFocus()

    def _name_pairs(self) -> None:
        for index, pair in enumerate(self.pairs):
            self.list.item(index).setText(
                f"Pair {index + 1}" if self.session.commands.on("hide_identity") else pair.name
            )

    def _step(self, step: int) -> None:
        self.list.setCurrentRow(min(max(self.list.currentRow() + step, 0), len(self.pairs) - 1))

    def _show_pair(self, index: int) -> None:
        if index < 0:
            return
        pair, wanted = self.pairs[index], self.pairs[index : index + 2]
        self._lane.drop()
        self._ready = {one: opened for one, opened in self._ready.items() if one in wanted}

        def arrived(one: Pair, opened: Opened) -> None:
            self._ready[one] = opened
            if one is pair:
                self.view.show_pair(*opened)

        def failed(one: Pair, error: BaseException) -> None:
            if one is pair:
                self.view.wait(self.session.describe(error, named=False))

        self.view.show_pair(*self._ready[pair]) if pair in self._ready else self.view.wait("Registering…")
        for one in (one for one in wanted if one not in self._ready):
            self._lane.add(partial(_opened, one), partial(arrived, one), partial(failed, one))

    def _with_landmarks(self, pair: Pair) -> Pair:
        stored = self.session.desk.fact("landmarks", f"{pair.film}\n{pair.ffdm}")
        return replace(pair, landmarks=(np.array(stored[0]), np.array(stored[1]))) if stored else pair

    def _refit(self, landmarks: tuple[Array, Array] | None) -> None:
        """They are kept only if they give a fit, and are then used by the study and in later sessions."""
        index = self.list.currentRow()
        pair = replace(self.pairs[index], landmarks=landmarks)

        def arrived(opened: Opened) -> None:
            self.session.desk.set_fact(
                "landmarks", f"{pair.film}\n{pair.ffdm}", [points.tolist() for points in landmarks or ()]
            )
            self.session.edited()
            self.pairs[index], self._ready[pair], self._studied = pair, opened, None
            self.view.show_pair(*opened)

        self._lane.only(partial(_opened, pair), arrived)


def _opened(pair: Pair) -> Opened:
    registered = Registered.open(pair)
    _ = registered.ffdm.identity, registered.overlaid.identity
    return registered, (pair.box or registered.usual_region(pair.true_marks())) if registered.fit.matched else None
