"""Commands on a reference library."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from mammoview.cli import support
from mammoview.cli.support import Jobs, LibraryFile, Method, MethodOption, OutFolder, Prompt, Scheduler, finish, running

if TYPE_CHECKING:
    from mammoview.exchange.lesion_table import Skipped
    from mammoview.library.additions import Additions

commands = typer.Typer()
library_commands = typer.Typer(help="Build and inspect a reference library.", no_args_is_help=True)
commands.add_typer(library_commands, name="library")
Source = Annotated[Path, typer.Argument(help="A lesion table, a DICOM SEG, or a public data set's folder.")]
ReportFile = Annotated[Path | None, typer.Option(help="Write every skipped, updated or flagged row here.")]
TakeIncoming = Annotated[
    bool, typer.Option("--take-incoming", help="Settle every conflict for what comes in, instead of listing it.")
]


@library_commands.command()
def add(
    library: LibraryFile,
    source: Source,
    prompt: Prompt = None,
    method: MethodOption = Method.network,
    normal: Annotated[
        int, typer.Option(min=0, max=20, metavar="N", help="Also add N false marks an image, as normal tissue.")
    ] = 0,
    report: ReportFile = None,
    jobs: Jobs = 0,
    scheduler: Scheduler = "",
    as_written: support.AsWritten = False,
    take_incoming: TakeIncoming = False,
) -> None:
    """Add lesions, creating the library if it is absent. Run it again to resume."""
    from mammoview.exchange.outputs import refuse_to_overwrite
    from mammoview.library.importing import add_source

    if report:
        refuse_to_overwrite(report, library, source)
    with running("Adding", jobs, scheduler) as batch:
        additions = add_source(
            library,
            source,
            str(prompt or ""),
            str(method),
            batch,
            normal=normal,
            as_written=as_written,
            take_incoming=take_incoming,
        )
    if report:
        additions.write(report)
    _finish(additions, library)


@library_commands.command()
def get(
    dataset: Annotated[str, typer.Argument(help="cbis-ddsm", metavar="SET")],
    library: LibraryFile,
    limit: Annotated[int | None, typer.Option(min=1, metavar="N", help="Only the first N masses.")] = None,
    mirror: support.Mirror = "",
    report: ReportFile = None,
    jobs: Jobs = 0,
) -> None:
    """Build a library from a public set's publisher. Run it again to resume."""
    from mammoview.exchange.outputs import refuse_to_overwrite
    from mammoview.library.additions import Additions
    from mammoview.library.fetching import get_library
    from mammoview.model.datasets import CBIS_DDSM

    if report:
        refuse_to_overwrite(report, library)
    additions = Additions()
    try:
        with running("Fetching", jobs) as batch:
            get_library(dataset, library, batch, additions, limit=limit or 0, mirror=mirror)
    except KeyboardInterrupt:
        support.say(f"Stopped: {additions}. Run the same command again to go on.")
        raise
    finally:  # What was left out until a failure or Ctrl+C is worth knowing too.
        if report and (additions.added or additions.unchanged or additions.skipped):
            additions.write(report)
    print(CBIS_DDSM.credit)
    _finish(additions, library)


@library_commands.command()
def merge(
    library: LibraryFile,
    other: Annotated[Path, typer.Argument(help="The library to take in.")],
    take_incoming: TakeIncoming = False,
) -> None:
    """Add another library's lesions."""
    from mammoview.library.writer import LibraryWriter
    from mammoview.store.home import reader_name
    from mammoview.store.library import Library

    source = Library(other)
    writer = LibraryWriter(Library(library, create=True), reader_name())
    with running("Merging") as batch:
        additions = writer.merge(source, batch.progress, take_incoming=take_incoming)
    for credit in writer.library.references().credits:
        print(credit)
    _finish(additions, library)


@library_commands.command()
def info(library: LibraryFile) -> None:
    """Count a library's lesions and patients, and credit its data sets."""
    from mammoview.library.checking import progress_words
    from mammoview.store.library import Library

    store = Library(library)
    references = store.references()
    checked = progress_words(len(store.checked_ids()), len(references))
    print(f"{references.summary}; {checked}" if len(references) else references.summary)
    for credit in references.credits:
        print(credit)


@library_commands.command()
def export(library: LibraryFile, out: OutFolder, kind: support.FormatOption = support.Format.table) -> None:
    """Write a library's lesions, each on its own crop, into a new folder."""
    from mammoview.review.library_export import export_library

    with support.tidy_if_terminated(), running("Exporting") as batch:
        outcome = export_library(library, str(kind), out, batch.progress)
    finish(f"{outcome.done} lesions exported to {out}", outcome.skipped)


@commands.command()
def evaluate(
    library: LibraryFile,
    out: OutFolder,
    k: support.Neighbours = 15,
    table: Annotated[Path | None, typer.Option(help="Answer these proven masses, not the library's own.")] = None,
    metric: Annotated[
        list[str] | None, typer.Option(help="Add your own: model.onnx or file.py:function. May be repeated.")
    ] = None,
    prompt: Prompt = None,
    jobs: Jobs = 0,
    as_written: support.AsWritten = False,
) -> None:
    """Measure a library on its own held-out patients, or on a table: summary.json, tables, figures and a report."""
    if not table and (prompt or as_written):
        raise typer.BadParameter("--prompt and --as-written are for --table")
    skipped: list[Skipped] = []
    with running("Evaluating", jobs) as batch:
        if table:
            from mammoview.studies.evaluation.external import evaluate_on_table

            report, skipped = evaluate_on_table(
                library, table, k, batch, metrics=metric or [], prompt=str(prompt or ""), as_written=as_written
            )
        else:
            from mammoview.studies.evaluation.library import evaluate_library

            report = evaluate_library(library, k, batch.progress, metrics=metric or [])
        report.write(out)
    finish("\n".join([*report.warnings, f"The report is {out / 'report.html'}"]), skipped)


def _finish(additions: "Additions", library: Path) -> None:
    from mammoview.library.searching import fit_ahead

    fit_ahead(library)
    for line in additions.details():
        print(line)
    if additions.conflicts:
        print("the library's own values were kept; --take-incoming takes the others, and the window settles each")
    finish(additions, additions.skipped, corrected=additions.corrected)
