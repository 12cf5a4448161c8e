"""Commands on a reference library."""

from pathlib import Path
from typing import Annotated

import typer

from mammoview.cli import support
from mammoview.cli.support import Jobs, LibraryFile, Method, MethodOption, OutFolder, Prompt, Scheduler, finish, running

commands = typer.Typer()
library_commands = typer.Typer(help="Build and inspect a reference library.", no_args_is_help=True)
commands.add_typer(library_commands, name="library")
Source = Annotated[Path, typer.Argument(help="A lesion table, a DICOM SEG, or a public data set's folder.")]


@library_commands.command()
def add(
    library: LibraryFile,
    source: Source,
    prompt: Prompt = None,
    method: MethodOption = Method.network,
    normal: Annotated[
        int, typer.Option(min=0, max=20, metavar="N", help="Also add N false marks an image, as normal tissue.")
    ] = 0,
    report: Annotated[Path | None, typer.Option(help="Write every skipped, updated or flagged row here.")] = None,
    jobs: Jobs = 0,
    scheduler: Scheduler = "",
) -> None:
    """Add lesions, creating the library if it is absent. Run it again to resume."""
    from mammoview.exchange.outputs import refuse_to_overwrite
    from mammoview.library.importing import add_source

    if report:
        refuse_to_overwrite(report, library, source)
    with running("Adding", jobs, scheduler) as batch:
        additions = add_source(library, source, str(prompt or ""), str(method), batch, normal=normal)
    if report:
        additions.write(report)
    for line in additions.details():
        print(line)
    finish(additions, additions.skipped)


@library_commands.command()
def merge(library: LibraryFile, other: Annotated[Path, typer.Argument(help="The library to take in.")]) -> None:
    """Add another library's lesions."""
    from mammoview.library.curation import Curator
    from mammoview.store.library import Library

    source = Library(other)
    with running("Merging") as batch:
        additions = Curator(Library(library, create=True)).merge(source, batch.progress)
    for line in additions.details():
        print(line)
    finish(additions, additions.skipped)


@library_commands.command()
def info(library: LibraryFile) -> None:
    """Count a library's lesions and patients."""
    from mammoview.store.library import Library

    print(Library(library).references().summary)


@commands.command()
def evaluate(library: LibraryFile, out: OutFolder, k: support.Neighbours = 15) -> None:
    """Measure a library on its own held-out patients: summary.json, tables, figures and a report."""
    from mammoview.studies.evaluation.library import evaluate_library

    with running("Evaluating") as batch:
        evaluate_library(library, k, batch.progress).write(out)
    print(f"The report is {out / 'report.html'}")
