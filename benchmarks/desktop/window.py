"""The build's windows, worked from outside by xdotool. A picture of each step is left in build/screens."""

import subprocess
import time
from collections.abc import Iterator
from pathlib import Path

import psutil
from PIL import ImageGrab

from benchmarks.desktop import commands
from benchmarks.desktop.examples import examples
from benchmarks.desktop.program import BUILT, failure_of, faults
from benchmarks.scoring import Figure
from mammoview.gui.actions import ACTIONS
from mammoview.gui.log import log_path

_SCREENS = Path("build/screens")
_IDLE_CPU_SECONDS = 0.03
_LOOK_SECONDS = 1
_LONGEST_WAIT_SECONDS = 180
_MAIN = "^mammoview$"
_X_NAMES = {",": "comma", ".": "period"}
_OTHER_WINDOWS = (
    *("slides", "reader_studies", "agreement", "gallery_window", "archive", "send", "export"),
    *("arrange.images", "library.get", "samples", "preferences", "monitors", "shortcuts", "about"),
)


class _Program:
    """With no window manager, the keys go to the window that is given the focus."""

    def __init__(self, folder: Path, line: str, title: str = _MAIN) -> None:
        self._errors = folder / "window-errors.txt"
        with self._errors.open("w") as errors:
            self._process = psutil.Popen([*BUILT, *line.split()], cwd=folder, stderr=errors)
        self._screen = b""
        self.main = _xdotool("search", "--sync", "--onlyvisible", "--name", title).split()[0]
        self.settle()

    def __enter__(self) -> "_Program":
        return self

    def __exit__(self, *_: object) -> None:
        self._process.kill()
        self._process.wait()

    def settle(self) -> None:
        """Until the program and its workers have come to rest."""
        for _ in range(_LONGEST_WAIT_SECONDS // _LOOK_SECONDS):
            before = sum(self._process.cpu_times()[:2])
            time.sleep(_LOOK_SECONDS)
            is_working = sum(self._process.cpu_times()[:2]) - before > _IDLE_CPU_SECONDS
            has_workers = any(child.status() == psutil.STATUS_RUNNING for child in self._process.children())
            if not is_working and not has_workers:
                return

    def press(self, action: str) -> None:
        keys = [_X_NAMES.get(key, key.lower() if len(key) == 1 else key) for key in ACTIONS[action].shortcut.split("+")]
        self.send("windowfocus", "--sync", self.main, "key", "+".join(keys))

    def send(self, *words: str) -> None:
        _xdotool(*words)
        self.settle()

    def windows_opened_by(self, action: str) -> set[str]:
        before = _visible_windows()
        self.press(action)
        return _visible_windows() - before

    def choose_file(self, action: str, path: Path) -> None:
        for dialog in self.windows_opened_by(action):
            self.send("windowfocus", "--sync", dialog, "key", "ctrl+a", "type", str(path))
            self.send("key", "Return")
            if dialog in _visible_windows():  # The first Return only closed the list of completions.
                self.send("key", "Return")

    def step(self, name: str, *found: str) -> Figure:
        """A step must change the screen, and leave nothing in the log and no traceback."""
        problems = list(found)
        picture = ImageGrab.grab()
        picture.save(_SCREENS / f"{name}.png", compress_level=1)
        if picture.tobytes() == self._screen:
            problems.append("nothing happened")
        self._screen = picture.tobytes()
        if log_path().exists():
            problems.append(log_path().read_text("utf-8"))
            log_path().unlink()
        if "Traceback" in (errors := self._errors.read_text()):
            problems.append(errors[-400:])
        return faults(name, problems)


def _xdotool(*words: str) -> str:
    return subprocess.check_output(["xdotool", *words], text=True, timeout=_LONGEST_WAIT_SECONDS)


def _visible_windows() -> set[str]:
    return set(_xdotool("search", "--onlyvisible", "--name", ".").split())


def windows(scratch: Path) -> Iterator[Figure]:
    folder = examples(scratch)
    _SCREENS.mkdir(parents=True, exist_ok=True)
    yield commands.library(scratch)
    yield from _demo(folder)
    yield from _table(folder)
    found = failure_of(folder, "reader-study plan ann.csv masses.mvlib --readers Cy,Di -k 5 -o to-read")
    with _Program(folder, "reader-study read to-read/handout/Cy.mvread", ".") as program:
        yield program.step("A reader's session", *found)


def _demo(folder: Path) -> Iterator[Figure]:
    found = failure_of(folder, "simulate -o to-open --pairs 1")
    with _Program(folder, "demo") as program:
        yield program.step("The demo")
        program.send("mousemove", "--window", program.main, "560", "280", "click", "1")
        program.press("keep")
        yield program.step("A click")
        for action in ("pdf", "report.pdf"):
            saved = folder / f"{action}-saved.pdf"
            program.choose_file(action, saved)
            has_pictures = saved.exists() and b"/Image" in saved.read_bytes()
            yield program.step(_title(action), *([] if has_pictures else ["no PDF with pictures"]))
        for action in ("report.show", "suggest", "calcifications", "go.Library", "go.Evaluate", "go.Compare"):
            program.press(action)
            yield program.step(_title(action))
        program.choose_file("open", folder / "to-open" / "pairs.csv")
        yield program.step("A pair", *found)


def _table(folder: Path) -> Iterator[Figure]:
    with _Program(folder, "ann.csv bob.csv --library masses.mvlib") as program:
        program.press("next_lesion")
        yield program.step("Two readers' tables")
        for action in _OTHER_WINDOWS:
            opened = program.windows_opened_by(action)
            yield program.step(_title(action), *([] if opened else ["no window"]))
            for window in opened:
                program.send("windowfocus", "--sync", window, "key", "Escape")


def _title(action: str) -> str:
    return ACTIONS[action].text.removesuffix("…")
