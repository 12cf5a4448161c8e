"""All the commands, as one program."""

from pathlib import Path
from typing import Annotated

import typer

from mammoview.cli import agreement, film, images, lesions, libraries, reader_study, samples, slides, worklist
from mammoview.cli.window import open_window

app = typer.Typer(
    help="Outline, measure and look up masses on mammograms. For research and teaching; not a medical device.\n\n"
    "With no command, or with paths, the window opens: mammoview [PATH...] [--library FILE]",
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for module in (images, worklist, lesions, libraries, samples, reader_study, agreement, film, slides):
    app.add_typer(module.commands)


@app.command()
def view(
    paths: Annotated[list[Path] | None, typer.Argument(help="Images, folders or lesion tables.")] = None,
    library: Annotated[Path | None, typer.Option(help="The reference library; by default the last one used.")] = None,
) -> None:
    """Open the window. This is what runs when no command is named."""
    open_window(paths or [], library)


@app.command()
def demo() -> None:
    """Open the window on generated cases and a generated library."""
    open_window([], None, demo=True)


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"mammoview {version('mammoview')}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", help="Print the version.", callback=_print_version, is_eager=True)
    ] = False,
) -> None:
    pass


def run(arguments: list[str]) -> None:
    """Arguments that name no command are those of `view`."""
    program = typer.main.get_command(app)
    own_words = (*getattr(program, "commands", ()), "-h", "--help", "--version")
    if not arguments or arguments[0] not in own_words:
        arguments = ["view", *arguments]
    program(arguments, prog_name="mammoview")
