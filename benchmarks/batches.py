"""How fast long tables go through the commands, and in how much memory. Every time includes the command's start."""

import shutil
from collections.abc import Iterator
from pathlib import Path

from benchmarks import inputs
from benchmarks.scoring import Figure
from benchmarks.throughput import command
from mammoview.review.exports import FORMATS

_ROWS = 200
_FLAT = 1.15
"""The most that ten times the input may take, against the usual size."""


def batches(scratch: Path) -> Iterator[Figure]:
    table = inputs.own_images(scratch, _ROWS)
    note = f"{_ROWS} boxes, each on a 7 MP lossless JPEG phantom of its own; two cores"
    seconds, _ = command("library", "add", scratch / "added.mvlib", table, cores=2)
    yield Figure("library add, rows a second", _ROWS / seconds, at_least=20, note=note)
    seconds, _ = _exported(scratch, table, "table")
    yield Figure("export, de-identified, rows a second", _ROWS / seconds, at_least=20, note=note)

    seconds, _ = command("evaluate", inputs.large_library(scratch, 1700), "-o", scratch / "report", cores=2)
    yield Figure("Evaluating 1,700 lesions, with PNG and SVG figures", seconds, "s", at_most=4)

    table = inputs.lesion_table(scratch, 600)
    out = scratch / "features.csv"
    one, two = (command("features", table, "-o", out, "--jobs", jobs, cores=jobs)[0] for jobs in (1, 2))
    note = f"{600 / one:.0f} and {600 / two:.0f} lesions a second, six to an image"
    yield Figure("features, two cores against one, 600 lesions", one / two, "x", at_least=1.7, note=note)


def table_memory(scratch: Path) -> Iterator[Figure]:
    """Of the largest process. The longer table is 85 MB."""
    tables = [inputs.full_outlines(scratch, count) for count in (120, 1200)]
    size = "1,200 outlines of 2,000 points against 120"
    peaks = [command("features", table, "-o", scratch / "features.csv", "--jobs", 2)[1] for table in tables]
    yield _growth(f"features, {size}", *peaks)
    peaks = [command("library", "add", table.with_suffix(".mvlib"), table, "--jobs", 2)[1] for table in tables]
    yield _growth(f"library add, {size}", *peaks)
    for kind in ("table", "coco"):
        yield _growth(f"export {kind}, {size}", *(_exported(scratch, table, kind)[1] for table in tables))


def volume_memory(scratch: Path) -> Iterator[Figure]:
    """De-identified, so that every slice is decoded and blanked. Up to five slices are in hand at a time."""
    tables = [inputs.volume_table(scratch, slices) for slices in (20, 60)]
    for kind in FORMATS:
        peaks = [_exported(scratch, table, kind)[1] for table in tables]
        yield _growth(f"export {kind}, 60 slices of 5 MP against 20", *peaks)


def _exported(scratch: Path, table: Path, kind: str) -> tuple[float, float]:
    """Seconds and MB. The export is removed, since it may take gigabytes."""
    result = command("export", table, "--format", kind, "-o", scratch / "export", cores=2)
    shutil.rmtree(scratch / "export")
    return result


def _growth(name: str, usual_mb: float, large_mb: float) -> Figure:
    return Figure(name, large_mb / usual_mb, "x", at_most=_FLAT, note=f"{usual_mb:.0f} and {large_mb:.0f} MB")


GROUPS = (batches, table_memory, volume_memory)
