"""Working the real window step by step. Each probe runs in a process of its own, and prints its steps as JSON."""

import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import numpy as np
from PySide6.QtWidgets import QDialog, QGraphicsView

from benchmarks.probes import LEFT, Session, finish
from mammoview.library.background_fetch import FetchRequest, default_path
from mammoview.studies.agreement.settling import Choice, Rule

REPEATS = 4
SECONDS_BETWEEN_CLICKS = 1
QUIET_SECONDS = 0.15
"""Watched after each step, for what the window still does of itself. It is no part of the step's time."""


class Steps(Session):
    """Times each step, and notes the longest that the window's thread went without answering during it."""

    def __init__(self, paths: list[str], library: str = "") -> None:
        super().__init__(paths, library)
        self.commands = self.window.session.commands
        self.taken: dict[str, list[dict[str, float]]] = {}

    def take(self, name: str, act: Callable[[], object], shown: Callable[[], object] | None = None) -> None:
        """Its time runs until `shown`, or else until all workers have answered. Its hold covers all that follows."""
        self.wait(0.005)
        self.stall = 0.0
        started = time.perf_counter()
        act()
        seconds = self.until(shown or (lambda: not self.window.session.background.busy), started)
        self.settle()
        self.wait(QUIET_SECONDS)
        self.taken.setdefault(name, []).append({"seconds": seconds, "hold": self.stall})

    def change(self, name: str, act: Callable[[], object], on_show: Callable[[], object]) -> None:
        """A step that ends when something else is on show."""
        before = on_show()
        self.take(name, act, lambda: on_show() != before)

    def press(self, name: str, action: str) -> None:
        self.take(name, self.commands[action].trigger)

    def visit(self, workspace: str) -> None:
        """Library is ready with its map, and Evaluate with its report's first chart."""
        go = self.commands[f"go.{workspace}"].trigger
        if workspace == "Compare":
            self.take("first visit", go, lambda: self.commands["compare_mode"].isEnabled())
        else:
            self.take("first visit, to the first plot", go, lambda: self.window.findChild(QGraphicsView))

    def turn_pages(self, report_view: Any) -> None:
        for page in range(1, report_view.contents.count()):
            turn = partial(report_view.contents.setCurrentRow, page)
            self.take("a page of the report", turn, lambda: not report_view.is_drawing)

    def finish(self, **more: object) -> None:
        finish({"steps": self.taken, **more})


def scanning(folder: str) -> None:
    """The program warms up meanwhile, as it does after any first picture."""
    steps = Steps([folder])
    while steps.state.scanner.is_scanning:
        steps.wait(0.3)
        steps.review.cases.step(1)
    steps.settle()
    steps.finish(first=steps.first_usable, seconds=time.perf_counter() - steps.started, hold=steps.stall)


def at_once(image: str, library: str, workspace: str) -> None:
    """The workspace is asked for with the first picture, before the program has warmed up."""
    steps = Steps([image], library)
    steps.visit(workspace)
    steps.finish()


def library(image: str, path: str) -> None:
    steps = _settled(image, path)
    steps.visit("Library")
    workspace = steps.window.go("Library")
    steps.take("selecting a lesion", partial(workspace.gallery.select, workspace.gallery.listed[0]))
    for _ in range(REPEATS):
        steps.change(
            "Save and next, in the gallery", steps.commands["library.save_next"].trigger, lambda: workspace.entry.id
        )
    steps.press("opening a lesion large", "library.recontour")
    dialog = workspace.findChild(QDialog)
    save_and_next = next(one for one in dialog.actions() if one.text() == "Save and next")
    for _ in range(REPEATS):
        steps.change("Save and next, large", save_and_next.trigger, lambda: dialog.lesion.entry.id)
    steps.finish()


def evaluate(image: str, path: str) -> None:
    steps = _settled(image, path)
    steps.visit("Evaluate")
    steps.turn_pages(steps.window.go("Evaluate").view)
    steps.finish()


def compare(image: str, pairs: str) -> None:
    steps = _settled(image)
    steps.visit("Compare")
    workspace = steps.window.go("Compare")
    steps.take("opening and registering", partial(workspace.open, [Path(pairs)]), lambda: workspace.view.editor.pair)
    steps.press("the next pair", "next")
    steps.press("the trust map", "trust_map")
    for _ in range(workspace.view.mode.count()):
        steps.press("the next comparison", "compare_mode")
    for tab in range(1, workspace.panel.count()):
        steps.take("a tab of measures", partial(workspace.panel.setCurrentIndex, tab))
    steps.take("studying all pairs", workspace.run_study)
    steps.turn_pages(workspace.study)
    steps.finish()


def readers(image: str, session_file: str, ratings: str) -> None:
    steps = _settled(image)
    steps.press("opening the window", "reader_studies")
    window = steps.window.reader_studies
    steps.change("opening a session", partial(window.open_session, Path(session_file)), lambda: window.reading.page)
    for _ in range(REPEATS):
        steps.change("to the references", partial(window.reading.rate, 40), lambda: window.reading.page)
        steps.change("to the next case", partial(window.reading.rate, 60), lambda: window.reading.page)
    steps.take("analysing", partial(window.analyse, Path(ratings)))
    steps.turn_pages(window.report_view)
    steps.finish()


def agreement(table: str) -> None:
    steps = _settled(table)
    steps.press("opening, to the queue", "agreement")
    window = steps.window.agreement
    for _ in range(REPEATS):
        steps.take("the next finding", window.commands["next"].trigger)
        steps.take("proposing STAPLE", window.commands["staple"].trigger)
        steps.take("settling", window.commands["settle"].trigger)
    steps.take("settling all", partial(window.queue.settle_all, Choice(Rule.MAJORITY)))
    steps.take("the report", window.commands["report"].trigger)
    steps.turn_pages(window.report)
    steps.finish()


def slides(image: str, path: str, query: str) -> None:
    steps = _settled(image)
    steps.press("opening the window", "slides")
    window = steps.window.slides
    steps.take("opening the library", partial(window.open_library, Path(path)))
    steps.take("answering a slide's fields", partial(window.add_to_query, [Path(query)]))
    steps.finish()


def fetching(mirror: str, masses: str, image: str, x: str, y: str) -> None:
    """A mass is clicked meanwhile."""
    if urlsplit(mirror).hostname not in ("127.0.0.1", "localhost"):
        sys.exit("the mirror must be on loopback")
    steps = _settled(image)
    session = steps.window.session
    steps.stall = 0.0
    started = time.perf_counter()
    session.fetch.start(FetchRequest(default_path(), int(masses), mirror=mirror))

    clicks = []
    holds = []
    while session.fetch.job:
        steps.wait(SECONDS_BETWEEN_CLICKS)
        at = steps.review.viewer.panes[0].point(np.array([float(x), float(y)]))
        clicked = time.perf_counter()
        steps.mouse("MouseButtonPress", at, LEFT, LEFT)
        steps.mouse("MouseButtonRelease", at, LEFT)
        clicks.append(steps.until(lambda: session.answers.matches or steps.state.no_mass, clicked))
        steps.state.delete()
        holds.append(steps.stall)
        steps.stall = 0.0
    steps.settle()
    snapshot = session.library.snapshot
    steps.finish(
        masses=len(snapshot.references) if snapshot else 0,
        seconds=time.perf_counter() - started,
        holds=[*holds, steps.stall],
        clicks=clicks,
    )


def _settled(path: str, library: str = "") -> Steps:
    steps = Steps([path], library)
    steps.settle()
    return steps


if __name__ == "__main__":
    globals()[sys.argv[1]](*sys.argv[2:])
