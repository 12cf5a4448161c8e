"""Commands on film and FFDM pairs, and on microscopy slides."""

import json
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from mammoview.cli.support import Jobs, LibraryFile, OutFile, OutFolder, Scheduler, finish, running

commands = typer.Typer()
slide_commands = typer.Typer(help="Search and evaluate libraries of microscopy fields.", no_args_is_help=True)
commands.add_typer(slide_commands, name="slides")
Fields = Annotated[Path, typer.Argument(help="A table of fields, or folders named disease/subtype/slide.")]


class Index(StrEnum):
    brute_force = "brute-force"
    ss_tree = "ss-tree"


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


@slide_commands.command()
def add(library: LibraryFile, source: Fields, jobs: Jobs = 0) -> None:
    """Add fields, creating the library if it is absent."""
    from mammoview.studies.slides.library import add_fields

    with running("Adding", jobs) as batch:
        outcome = add_fields(library, source, batch)
    finish(f"{outcome.done} fields are in the library", outcome.skipped)


@slide_commands.command()
def query(
    library: LibraryFile,
    fields: Annotated[list[Path], typer.Argument(help="Fields of one slide, or a folder of them.")],
    out: OutFile,
    disease: Annotated[str, typer.Option(help="Search this disease, whatever tier 1 says.")] = "",
    patient: Annotated[str, typer.Option(help="Leave this patient's slides out.")] = "",
    index: Annotated[
        Index, typer.Option(help="How similar fields are found; the answer is the same.")
    ] = Index.brute_force,
) -> None:
    """Write JSON: the disease with its confidence, and ranked slides."""
    from dataclasses import asdict

    from mammoview.exchange.outputs import refuse_to_overwrite, replacing
    from mammoview.studies.slides.library import open_slides, read_fields

    refuse_to_overwrite(out, library, *fields)
    found = read_fields(fields)
    answer = open_slides(library).answer(
        features=[field.features for field in found],
        images=[field.image for field in found],
        patient=patient,
        disease=disease,
        index=index.value,
    )
    with replacing(out) as draft:
        draft.write_text(json.dumps(asdict(answer), indent=1), "utf-8")
    print(answer.headline)


@slide_commands.command()
def evaluate(table: Fields, out: OutFolder, jobs: Jobs = 0) -> None:
    """Measure both tiers with whole patients left out: summary.json, tables, figures and a report."""
    from mammoview.studies.slides.evaluation import evaluate_source

    with running("Evaluating", jobs) as batch:
        report, skipped = evaluate_source(table, batch)
        report.write(out)
    finish(f"The report is {out / 'report.html'}", skipped)
