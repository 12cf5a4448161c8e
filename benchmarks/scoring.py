"""Printing each figure beside its target, and running the chosen groups of them."""

import os
import statistics
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Figure:
    name: str
    value: float
    unit: str = ""
    at_least: float | None = None
    at_most: float | None = None
    note: str = ""

    @property
    def missed(self) -> bool:
        low, high = self.at_least, self.at_most
        return (low is not None and not self.value >= low) or (high is not None and not self.value <= high)

    def __str__(self) -> str:
        target = (
            f">= {self.at_least:g}"
            if self.at_least is not None
            else f"<= {self.at_most:g}"
            if self.at_most is not None
            else ""
        )
        verdict = "MISSED" if self.missed else "ok" * bool(target)
        return (
            f"{self.name:58}{self.value:9.{3 if abs(self.value) < 10 else 0}f} {self.unit:3}{target:>9} "
            f"{verdict:7}{self.note}"
        )


def against(name: str, ours: float, theirs: float, peer: str, at_least: float | None) -> Figure:
    """From two times in seconds."""
    return Figure(name, theirs / ours, "x", at_least, note=f"{1000 * ours:.1f} ms, {peer} {1000 * theirs:.1f} ms")


def seconds(work: Callable[[], object], repeats: int = 5) -> float:
    """The median."""
    times = []
    for _ in range(repeats):
        started = time.perf_counter()
        work()
        times.append(time.perf_counter() - started)
    return statistics.median(times)


def data_folder() -> Path | None:
    return Path(folder).absolute() if (folder := os.environ.get("MAMMOVIEW_DATA")) else None


def run(groups: Mapping[str, Callable[[Path], Iterator[Figure]]]) -> None:
    """Those named on the command line, or all. Each is given one shared scratch folder."""
    missed = 0
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["MAMMOVIEW_HOME"] = str(Path(scratch, "home"))
        for name in sys.argv[1:] or groups:
            print(f"\n{name}", flush=True)
            for figure in groups[name](Path(scratch)):
                print(f"  {figure}", flush=True)
                missed += figure.missed
    print(f"\n{missed} targets missed")
    sys.exit(bool(missed))
