"""A click in the window, until its contour and its whole answer have been painted, beside SAM's contour alone."""

import json
import sys
from collections.abc import Iterator
from pathlib import Path
from statistics import median

from benchmarks import inputs
from benchmarks.asking import ask, stall
from benchmarks.sam import sam_times
from benchmarks.scoring import Figure, against

_CLICK_PROBE = [sys.executable, "-m", "benchmarks.click_probe"]
_LONGEST_MS = {"contour": 45, "answer": 70}
_LAUNCHES = 3
_HELD_SECONDS = 0.08
"""As a finger holds the button. Work starts when it goes down, so the targets are for a click that takes no time."""
_CLICKS_FOR_SAM = 6


def clicking(scratch: Path) -> Iterator[Figure]:
    for title, references, digital in (("film", 1700, False), ("13 MP", 1700, True), ("film", 100_000, False)):
        library = inputs.large_library(scratch, references)
        clicks = inputs.clicks(scratch, digital=digital)
        title = f"{title}, {references:,} references"

        unfitted = ask(_CLICK_PROBE, library, json.dumps(clicks[:1]))
        # A launch has only one first click, so each begins with another mass.
        rotated = [clicks[start:] + clicks[:start] for start in range(_LAUNCHES)]
        launches = [ask(_CLICK_PROBE, library, json.dumps(order)) for order in rotated]
        later = [times for launch in launches for times in launch["later"]]
        first = [launch["first"] for launch in launches if launch["first"]]

        for part, longest in _LONGEST_MS.items():
            yield Figure(f"Click to {part}, {title}", _median_ms(later, part), "ms", at_most=longest)
            yield Figure("  the first after opening the library", _median_ms(first, part), "ms", at_most=longest)
        held = ask(_CLICK_PROBE, library, json.dumps(clicks), _HELD_SECONDS)["later"]
        for part in _LONGEST_MS:
            yield Figure(f"  to {part}, from the end of a click of {_HELD_SECONDS} s", _median_ms(held, part), "ms")
        yield Figure("  opening the library", median(launch["opening"] for launch in launches), "s")
        yield Figure("  opening it before its fits are kept", unfitted["opening"], "s")
        yield stall("clicking", max(launches, key=lambda launch: launch["stall"]))
        if references == 1700:
            yield from _beside_sam(scratch, clicks[:_CLICKS_FOR_SAM], later)


def _beside_sam(scratch: Path, clicks: list[tuple[str, float, float]], ours: list[dict]) -> Iterator[Figure]:
    sam = sam_times(scratch, clicks)
    peer = f"SAM 2.1 tiny on {sam.threads} threads"
    answer = _median_ms(ours, "answer") / 1000
    contour = _median_ms(ours, "contour") / 1000
    yield against("  whole answer, beside SAM's first contour of an image", answer, sam.first, peer, 2)
    yield against("  contour, beside SAM's once the image is encoded", contour, sam.further, peer, None)


def _median_ms(clicks: list[dict], part: str) -> float:
    return 1000 * median(times[part] for times in clicks)


GROUPS = (clicking,)
