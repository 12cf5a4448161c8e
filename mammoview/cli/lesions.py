"""Commands on a lesion table."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from mammoview.cli import support
from mammoview.cli.support import (
    Jobs,
    Method,
    MethodOption,
    OutFile,
    OutFolder,
    Prompt,
    Scheduler,
    Table,
    finish,
    running,
)

commands = typer.Typer()


class By(StrEnum):
    row = "row"
    lesion = "lesion"


@commands.command()
def segment(
    table: Table,
    out: OutFolder,
    prompt: Prompt = None,
    method: MethodOption = Method.network,
    jobs: Jobs = 0,
    scheduler: Scheduler = "",
    as_written: support.AsWritten = False,
) -> None:
    """Write an image-sized mask, <id>.png, for each row."""
    from mammoview.batch.tables import segment_table

    with running("Outlining", jobs, scheduler) as batch:
        outcome = segment_table(table, out, str(prompt or ""), str(method), batch, as_written=as_written)
    finish(f"{outcome.done} masks in {out}", outcome.skipped, outcome.flagged, outcome.corrected)


@commands.command()
def features(
    table: Table,
    out: OutFile,
    prompt: Prompt = None,
    method: MethodOption = Method.network,
    jobs: Jobs = 0,
    scheduler: Scheduler = "",
    as_written: support.AsWritten = False,
) -> None:
    """Write a CSV of every feature of each row."""
    from mammoview.batch.tables import measure_table

    with running("Measuring", jobs, scheduler) as batch:
        outcome = measure_table(table, out, str(prompt or ""), str(method), batch, as_written=as_written)
    finish(f"{outcome.done} rows in {out}", outcome.skipped, outcome.flagged, outcome.corrected)


@commands.command()
def query(
    library: support.LibraryFile,
    table: Table,
    out: OutFile,
    by: Annotated[By, typer.Option(help="With 'lesion', the views of a mass are one query.")] = By.row,
    prompt: Prompt = None,
    method: MethodOption = Method.network,
    metric: Annotated[
        str, typer.Option(help="learned, paper, shape, or your own: model.onnx or file.py:function.")
    ] = "learned",
    k: support.Neighbours = 15,
    jobs: Jobs = 0,
    scheduler: Scheduler = "",
    as_written: support.AsWritten = False,
) -> None:
    """Write a line of JSON for each row: its most similar references and their vote."""
    from mammoview.library.querying import query_table
    from mammoview.retrieval.answer import Options

    options = Options(metric, k)
    with running("Searching", jobs, scheduler) as batch:
        outcome = query_table(
            library,
            table,
            out,
            str(prompt or ""),
            str(method),
            batch,
            options=options,
            by_lesion=by == By.lesion,
            as_written=as_written,
        )
    finish(f"{outcome.done} rows answered in {out}", outcome.skipped, corrected=outcome.corrected)


@commands.command()
def export(
    paths: Annotated[list[Path], typer.Argument(help="Lesion tables, or images and folders that you have marked.")],
    out: OutFolder,
    kind: support.FormatOption = support.Format.table,
    library: Annotated[Path | None, typer.Option(help="Where a PDF's references come from.")] = None,
    keep_identity: Annotated[bool, typer.Option("--keep-identity", help="Keep names, ids, notes and labels.")] = False,
    every_reader: Annotated[
        bool, typer.Option("--every-reader", help="Also export the contours that an approved one was preferred to.")
    ] = False,
    as_written: support.AsWritten = False,
) -> None:
    """Export lesions, de-identified, into a new folder."""
    from mammoview.model.wording import counted
    from mammoview.review.exports import export_paths

    with support.tidy_if_terminated(), running("Exporting") as batch:
        outcome = export_paths(
            paths,
            str(kind),
            out,
            library,
            anonymous=not keep_identity,
            progress=batch.progress,
            as_written=as_written,
            every_reader=every_reader,
        )
    summary = f"{counted(outcome.done, 'image')} exported to {out}"
    if outcome.key:
        summary += f"; the key to their real names stays here, in {outcome.key}"
    finish(summary, outcome.skipped, outcome.flagged, corrected=outcome.corrected)
