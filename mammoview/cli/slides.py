"""Commands on microscopy slides."""

import json
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from mammoview.cli.support import Jobs, LibraryFile, Mirror, OutFile, OutFolder, finish, running

commands = typer.Typer()
slide_commands = typer.Typer(help="Search and evaluate libraries of microscopy fields.", no_args_is_help=True)
commands.add_typer(slide_commands, name="slides")
Encoder = Annotated[
    str,
    typer.Option(
        metavar="NAME",
        help="built-in or dinov2-small; by default dinov2-small once get-encoder has fetched it.",
        show_default=False,
    ),
]


class Index(StrEnum):
    brute_force = "brute-force"
    ss_tree = "ss-tree"


@slide_commands.command()
def add(
    library: LibraryFile,
    source: Annotated[Path, typer.Argument(help="A table of fields, or folders named disease/subtype/slide.")],
    encoder: Encoder = "",
    jobs: Jobs = 0,
    take_incoming: Annotated[bool, typer.Option("--take-incoming", help="Relabel fields that are there.")] = False,
) -> None:
    """Add fields, creating the library if it is absent."""
    from mammoview.studies.slides.library import add_slides

    with running("Adding", jobs) as batch:
        additions = add_slides(library, source, batch, encoder, take_incoming=take_incoming)
    finish(additions, additions.skipped, additions.flagged)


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
    encoder: Encoder = "",
) -> None:
    """Write JSON: the disease with its confidence or why it is undecided, and ranked slides."""
    from dataclasses import asdict

    from mammoview.exchange.outputs import refuse_to_overwrite, replacing
    from mammoview.studies.slides.library import open_slides
    from mammoview.studies.slides.reading import read_fields

    refuse_to_overwrite(out, library, *fields)
    found = read_fields(fields)
    with running("Encoding the library") as batch:
        slides = open_slides(library, encoder, batch)
    answer = slides.answer(found, patient, disease, index.value)
    with replacing(out) as draft:
        draft.write_text(json.dumps(asdict(answer), indent=1), "utf-8")
    print(answer.headline)
    if answer.subtype_line:
        print(answer.subtype_line)


@slide_commands.command()
def evaluate(
    source: Annotated[
        Path, typer.Argument(help="A library, a table of fields, or folders named disease/subtype/slide.")
    ],
    out: OutFolder,
    encoder: Encoder = "",
    jobs: Jobs = 0,
) -> None:
    """Measure both tiers with whole patients left out: summary.json, tables, figures and a report."""
    from mammoview.studies.slides.evaluation import evaluate_slides

    with running("Evaluating", jobs) as batch:
        report, skipped = evaluate_slides(source, batch, encoder)
        report.write(out)
    finish("\n".join([*report.notes, f"The report is {out / 'report.html'}"]), skipped)


@slide_commands.command()
def get_encoder(
    source: Annotated[
        Path | None,
        typer.Option("--from", metavar="FOLDER", help="Copy model.safetensors from here, and contact nobody."),
    ] = None,
    mirror: Mirror = "",
) -> None:
    """Download the pretrained encoder, DINOv2-small (88 MB, Apache 2.0), from huggingface.co."""
    from mammoview.studies.slides.encoders import get_slide_encoder, offer_in_brief

    if not source:
        print(offer_in_brief(mirror), flush=True)
    with running("Downloading") as batch:
        weights = get_slide_encoder(source, mirror, batch.progress)
    print(f"The encoder is in {weights.parent}. Slides uses it from now on, unless you choose the built-in one.")
