"""How long each step in the window takes, and the longest that the GUI thread is held meanwhile.

A hold is a gap in the beats of a 2 ms timer on that thread, in a window of 1920x1080. The workers are the program's
own, on all cores. Steps follow each other 0.15 s after the workers have answered, and a repeated one gives its median
time and its worst hold. Each window is worked at a usual size and at ten times that.
"""

import sys
from collections.abc import Iterator
from pathlib import Path
from statistics import median

from benchmarks import hold_inputs, inputs, stand_in
from benchmarks.asking import PROBES, ask
from benchmarks.fetching import DELAY_MS, MBIT, by_command, published
from benchmarks.scoring import Figure

_HOLD_PROBES = [sys.executable, "-m", "benchmarks.hold_probes"]
_LONGEST_HOLD_MS = 50
_SIZES = (1, 10)
_FETCHED_MASSES = 100


def _hold(name: str, seconds: float, note: str = "") -> Figure:
    return Figure(name, 1000 * seconds, "ms", at_most=_LONGEST_HOLD_MS, note=note)


def _steps(title: str, probe: str, *arguments: object) -> Iterator[Figure]:
    """The longest hold of all, and under it each step's time."""
    steps = ask(_HOLD_PROBES, probe, *arguments)["steps"]
    holds = {name: max(one["hold"] for one in repeats) for name, repeats in steps.items()}
    yield _hold(f"{title}: longest hold", max(holds.values()))
    for name, repeats in steps.items():
        seconds = median(one["seconds"] for one in repeats)
        yield Figure(f"  {name}", 1000 * seconds, "ms", note=f"longest hold {1000 * holds[name]:.0f} ms")


def _image(scratch: Path) -> Path:
    """What is open in Review meanwhile."""
    return inputs.image_file(scratch, "jpeg-7")


def scanning(scratch: Path) -> Iterator[Figure]:
    result = ask(_HOLD_PROBES, "scanning", inputs.many_files(scratch, 10_000))
    yield Figure("First case usable among 10,000 files", result["first"], "s", at_most=1)
    yield Figure("  all of them listed", result["seconds"], "s")
    yield _hold("  longest hold meanwhile", result["hold"], "with a step to the next case every 0.3 s")


def workspaces(scratch: Path) -> Iterator[Figure]:
    image = _image(scratch)
    for times in _SIZES:
        library = inputs.large_library(scratch, 1000 * times)
        yield from _steps(f"Library, {1000 * times:,} lesions", "library", image, library)
        yield from _steps(f"Evaluate, {1000 * times:,} lesions", "evaluate", image, library)
    for name in ("Library", "Compare", "Evaluate"):
        library = inputs.large_library(scratch, 1000)
        yield from _steps(f"{name}, asked for with the first picture", "at_once", image, library, name)
    for megapixels in (7, 70):
        shown = ask(PROBES, "command", inputs.image_file(scratch, f"jpeg-{megapixels}"))["shown"]
        yield Figure(f"Launch to first picture, {megapixels} MP lossless JPEG", shown, "s")


def warped_pairs(scratch: Path) -> Iterator[Figure]:
    for times in _SIZES:
        pairs = hold_inputs.warped_pairs(scratch, 2 * times)
        yield from _steps(f"Compare, {2 * times} simulated warped pairs", "compare", _image(scratch), pairs)


def reader_studies(scratch: Path) -> Iterator[Figure]:
    for times in _SIZES:
        session = hold_inputs.reader_session(scratch, 12 * times)
        ratings = hold_inputs.ratings(scratch, 120 * times)
        title = f"Reader studies, {12 * times} cases, {120 * times:,} analysed"
        yield from _steps(title, "readers", _image(scratch), session, ratings)


def agreement(scratch: Path) -> Iterator[Figure]:
    for times in _SIZES:
        table = hold_inputs.disagreements(scratch, 60 * times)
        yield from _steps(f"Agreement, {60 * times} findings of three readers", "agreement", table)


def slides(scratch: Path) -> Iterator[Figure]:
    for times in _SIZES:
        library, query = hold_inputs.slides(scratch, 4 * times)
        title = f"Slides, {4 * times} fields against {48 * times}"
        yield from _steps(title, "slides", _image(scratch), library, query)


def fetching(scratch: Path) -> Iterator[Figure]:
    yield from by_command(scratch)
    with stand_in.serving(published(scratch), MBIT, DELAY_MS) as address:
        result = ask(_HOLD_PROBES, "fetching", address, _FETCHED_MASSES, *inputs.clicks(scratch, digital=True)[0])
    yield Figure("Masses in five minutes, in the window", 300 * result["masses"] / result["seconds"], at_least=300)
    yield Figure("  a click meanwhile", 1000 * median(result["clicks"]), "ms", at_most=130, note="one a second")
    yield _hold("  longest hold meanwhile", max(result["holds"]))
    yield Figure("  in the median second", 1000 * median(result["holds"]), "ms")


GROUPS = (scanning, workspaces, warped_pairs, reader_studies, agreement, slides, fetching)
