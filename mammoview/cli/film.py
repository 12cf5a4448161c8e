"""Commands on film against FFDM."""

from pathlib import Path
from typing import Annotated

import typer

from mammoview.cli.support import Jobs, OutFolder, Scheduler, finish, running

commands = typer.Typer()


@commands.command()
def compare(
    pairs: Annotated[Path, typer.Argument(help="A table with film and ffdm columns.")],
    out: OutFolder,
    distance: Annotated[int, typer.Option(help="Between co-occurring pixels, at 0.1 mm.")] = 16,
    angle: Annotated[int, typer.Option(help="0, 45, 90 or 135 degrees.")] = 0,
    levels: Annotated[int, typer.Option(help="Grey levels, up to 256.")] = 256,
    jobs: Jobs = 0,
    scheduler: Scheduler = "",
) -> None:
    """Register and compare film and FFDM pairs: summary.json, tables, figures and a report."""
    from mammoview.exchange.outputs import make_folder
    from mammoview.features.texture import Cooccurrence
    from mammoview.studies.film.study import compare_pairs

    make_folder(out)
    with running("Comparing", jobs, scheduler) as batch:
        report, skipped = compare_pairs(pairs, Cooccurrence(distance, angle, levels), batch)
        report.write(out)
    registration = report.sections[0]
    lines = [*report.notes, registration.text, f"The report is {out / 'report.html'}"]
    finish("\n".join(lines), skipped)


@commands.command()
def simulate(
    out: OutFolder,
    images: Annotated[list[Path] | None, typer.Argument(help="Digital mammograms; by default phantoms.")] = None,
    pairs: Annotated[int, typer.Option(min=1, max=1000, help="How many to make.")] = 6,
    spacing: Annotated[float | None, typer.Option(metavar="MM", help="The images' pixel size.")] = None,
    jobs: Jobs = 0,
) -> None:
    """Make simulated film and FFDM pairs with known calcifications, and their pairs.csv."""
    from mammoview.studies.film.simulation import simulate_pairs

    with running("Simulating", jobs) as batch:
        outcome = simulate_pairs(out, pairs, images or (), spacing, batch)
    finish(f"Simulated {outcome.done} of {pairs} in {out}", outcome.skipped)
