"""What the commands share: options, progress bars and the report of a batch."""

import signal
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from mammoview.batch.running import Batch
    from mammoview.exchange.lesion_table import Skipped

_MOST_REMARKS = 20


class Source(StrEnum):
    outline = "outline"
    mask = "mask"
    box = "box"
    click = "click"


class Method(StrEnum):
    network = "network"
    paper = "paper"


class Format(StrEnum):
    table = "table"
    features = "features"
    coco = "coco"
    seg = "seg"
    sr = "sr"
    nrrd = "nrrd"
    nifti = "nifti"
    pdf = "pdf"


Image = Annotated[Path, typer.Argument(help="A DICOM, TIFF, PNG, PGM or JPEG file.", metavar="IMAGE")]
Table = Annotated[Path, typer.Argument(help="A lesion table, CSV or xlsx.", metavar="TABLE")]
LibraryFile = Annotated[Path, typer.Argument(help="A reference library.", metavar="LIBRARY")]
OutFile = Annotated[Path, typer.Option("-o", "--out", help="The file to write.")]
OutFolder = Annotated[Path, typer.Option("-o", "--out", help="The folder to write into.")]
Prompt = Annotated[Source | None, typer.Option(help="Where contours come from; by default the first a row has.")]
MethodOption = Annotated[Method, typer.Option(help="How a click or a box becomes a contour.")]
FormatOption = Annotated[Format, typer.Option("--format", help="What to write.")]
Neighbours = Annotated[int, typer.Option("-k", min=1, max=100, help="How many references are found and vote.")]
Frame = Annotated[int, typer.Option(help="The slice, from 0.")]
Jobs = Annotated[int, typer.Option(min=0, help="Processes to use; by default one a core.", show_default=False)]
Scheduler = Annotated[str, typer.Option(metavar="ADDRESS", help="Run on this Dask scheduler.", show_default=False)]
Mirror = Annotated[
    str, typer.Option(metavar="URL", help="Fetch from here, not from the publisher.", show_default=False)
]
AsWritten = Annotated[bool, typer.Option("--as-written", help="Ignore what you have corrected in the window.")]


def say(line: object) -> None:
    """One line to standard error, whatever the user's text holds."""
    print("".join(letter if letter.isprintable() else " " for letter in str(line)), file=sys.stderr)


@contextmanager
def tidy_if_terminated() -> Iterator[None]:
    """A cluster's scheduler stops a job by SIGTERM. That is taken as Ctrl+C, so that no part of an export stays."""
    before = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, before)


@contextmanager
def running(title: str, jobs: int = 0, scheduler: str = "") -> Iterator["Batch"]:
    """A batch whose progress is drawn if there is a terminal to draw it on."""
    from rich import progress
    from rich.console import Console

    from mammoview.batch.running import Batch

    columns = title, progress.BarColumn(), progress.MofNCompleteColumn(), progress.TimeRemainingColumn()
    with progress.Progress(
        *columns, console=Console(stderr=True), transient=True, disable=not sys.stderr.isatty()
    ) as bar:
        task = bar.add_task(title, total=None)
        yield Batch(jobs, scheduler, lambda done, total: bar.update(task, completed=done, total=total))


def finish(
    summary: object, skipped: Sequence["Skipped"] = (), flagged: Iterable["Skipped"] = (), corrected: int = 0
) -> None:
    """Print what was done and list the bad rows. Any bad row makes the exit status 1; a flagged one does not."""
    for row in flagged:
        print(f"check {row}")
    faults = [row for row in skipped if row.fault]
    remarks = [row for row in skipped if not row.fault]
    for row in remarks[:_MOST_REMARKS]:
        print(f"left out {row}")
    if len(remarks) > _MOST_REMARKS:
        print(f"left out {len(remarks) - _MOST_REMARKS} more")
    if corrected:
        rows = "1 row was" if corrected == 1 else f"{corrected} rows were"
        print(f"{rows} corrected as you did in the window, or by a consensus; --as-written leaves that out")
    print(summary)
    for row in faults:
        say(row)
    if faults:
        raise typer.Exit(1)
