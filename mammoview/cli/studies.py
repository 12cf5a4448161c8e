"""Commands on microscopy slides."""

import json
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from mammoview.cli.support import Jobs, LibraryFile, OutFile, OutFolder, finish, running

commands = typer.Typer()
slide_commands = typer.Typer(help="Search and evaluate libraries of microscopy fields.", no_args_is_help=True)
commands.add_typer(slide_commands, name="slides")
Fields = Annotated[Path, typer.Argument(help="A table of fields, or folders named disease/subtype/slide.")]


class Index(StrEnum):
    brute_force = "brute-force"
    ss_tree = "ss-tree"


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
