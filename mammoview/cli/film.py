"""Commands on film against FFDM."""

from pathlib import Path
from typing import Annotated

import typer

from mammoview.cli.support import AsWritten, Jobs, OutFolder, Scheduler, finish, running

commands = typer.Typer()
Distance = Annotated[int, typer.Option(help="Between co-occurring pixels, at 0.1 mm.")]
Angle = Annotated[int, typer.Option(help="0, 45, 90 or 135 degrees.")]
Levels = Annotated[int, typer.Option(help="Grey levels, up to 256.")]


@commands.command()
def compare(
    pairs: Annotated[Path, typer.Argument(help="A table with film and ffdm columns.")],
    out: OutFolder,
    distance: Distance = 16,
    angle: Angle = 0,
    levels: Levels = 256,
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
def cohorts(
    source: Annotated[
        Path, typer.Argument(help="A lesion table with a modality column; or the films' folder or table.")
    ],
    out: OutFolder,
    ffdm: Annotated[Path | None, typer.Argument(help="The digital images' folder or table.")] = None,
    film_mm: Annotated[float | None, typer.Option(metavar="MM", help="The films' pixel size.")] = None,
    ffdm_mm: Annotated[float | None, typer.Option(metavar="MM", help="The digital images' pixel size.")] = None,
    distance: Distance = 16,
    angle: Angle = 0,
    levels: Levels = 256,
    as_written: AsWritten = False,
    jobs: Jobs = 0,
    scheduler: Scheduler = "",
) -> None:
    """Compare films of some women with FFDM of others: summary.json, tables, figures and a report."""
    from mammoview.exchange.outputs import make_folder
    from mammoview.features.texture import Cooccurrence
    from mammoview.studies.film.cohorts import compare_cohorts

    make_folder(out)
    setting = Cooccurrence(distance, angle, levels)
    with running("Comparing", jobs, scheduler) as batch:
        report, skipped = compare_cohorts(
            source, ffdm, setting, batch, film_mm=film_mm, ffdm_mm=ffdm_mm, as_written=as_written
        )
        report.write(out)
    lines = [*report.notes, report.sections[0].text, f"The report is {out / 'report.html'}"]
    finish("\n".join(lines), skipped, corrected=report.summary["corrected_rows"])


@commands.command()
def simulate(
    out: OutFolder,
    images: Annotated[list[Path] | None, typer.Argument(help="Digital mammograms; by default phantoms.")] = None,
    pairs: Annotated[int, typer.Option(min=1, max=1000, help="How many to make.")] = 6,
    spacing: Annotated[float | None, typer.Option(metavar="MM", help="The images' pixel size.")] = None,
    warp: Annotated[float, typer.Option(metavar="MM", help="Warp each film smoothly by up to this much.")] = 0,
    jobs: Jobs = 0,
) -> None:
    """Make simulated film and FFDM pairs with known calcifications, and their pairs.csv."""
    from mammoview.studies.film.simulation import simulate_pairs

    with running("Simulating", jobs) as batch:
        outcome = simulate_pairs(out, pairs, images or (), spacing, batch, warp_mm=warp)
    finish(f"Simulated {outcome.done} of {pairs} in {out}", outcome.skipped)
