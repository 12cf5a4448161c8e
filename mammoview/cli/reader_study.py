"""Commands for reader studies: plan, read, collect and analyse."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from mammoview.cli.support import AsWritten, Jobs, LibraryFile, Neighbours, OutFolder, Table, finish, running

commands = typer.Typer()
study_commands = typer.Typer(help="Test whether the references help readers.", no_args_is_help=True)
commands.add_typer(study_commands, name="reader-study")


@study_commands.command()
def plan(
    table: Table,
    library: LibraryFile,
    out: OutFolder,
    readers: Annotated[list[str], typer.Option(metavar="NAMES", help="The readers, with commas between them.")],
    cases: Annotated[int | None, typer.Option(min=1, help="Draw this many masses at random; by default all.")] = None,
    seed: Annotated[int, typer.Option(help="For the draw, and for each reader's order.")] = 0,
    k: Neighbours = 15,
    teaching: Annotated[bool, typer.Option("--teaching", help="Reveal each truth, and keep the score.")] = False,
    jobs: Jobs = 0,
    as_written: AsWritten = False,
) -> None:
    """Make a study: plan.json with the truth, and a handout for the readers without it."""
    from mammoview.studies.readers.plan import HANDOUT_FOLDER, PLAN_FILE
    from mammoview.studies.readers.planning import plan_reader_study

    with running("Planning", jobs) as batch:
        planned = plan_reader_study(
            table,
            library,
            readers,
            out,
            seed=seed,
            cases=cases,
            k=k,
            teaching=teaching,
            as_written=as_written,
            batch=batch,
        )
    outcome = planned.outcome
    advice = f"Give the readers {out / HANDOUT_FOLDER}, and keep {out / PLAN_FILE} to yourself"
    finish(f"{planned.summary}\n{advice}", outcome.skipped, outcome.flagged, outcome.corrected)


@study_commands.command()
def read(session: Annotated[Path, typer.Argument(help="A reader's .mvread file, in the handout.")]) -> None:
    """Open a reader's session in a window of its own, where it was left."""
    from mammoview.studies.readers.session import open_reader_session

    open_reader_session(session)  # What is wrong with it is said here, before any window opens.
    from mammoview.gui.readers.app import run_session

    sys.exit(run_session(session))


@study_commands.command()
def collect(
    study: Annotated[Path, typer.Argument(help="The study's folder, with plan.json.")],
    sessions: Annotated[list[Path] | None, typer.Argument(help="Returned .mvread files, or folders of them.")] = None,
    out: Annotated[Path | None, typer.Option("-o", "--out", help="By default ratings.csv in the study.")] = None,
    keep_first: Annotated[
        bool, typer.Option("--keep-first", help="Of two ratings of one step, take the earlier.")
    ] = False,
) -> None:
    """Merge returned sessions into the study, and write the table of ratings."""
    from mammoview.studies.readers.collecting import collect_ratings

    collected = collect_ratings(study, sessions or (), out, keep_first=keep_first)
    lines = [f"{reader}: {count} of {collected.cases} cases" for reader, count in collected.finished.items()]
    finish("\n".join([*lines, f"The ratings are in {collected.table}"]), [*collected.skipped, *collected.conflicts])


@study_commands.command()
def analyse(
    ratings: Annotated[Path, typer.Argument(help="A table of reader, case, condition, truth and rating.")],
    out: OutFolder,
) -> None:
    """Compare aided with unaided reading: summary.json, tables, figures and a report."""
    from mammoview.studies.readers.analysis import analyse_ratings

    report, skipped = analyse_ratings(ratings)
    report.write(out)
    finish("\n".join([*report.notes, report.sections[0].text, f"The report is {out / 'report.html'}"]), skipped)
