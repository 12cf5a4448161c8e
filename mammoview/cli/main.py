"""The `mammoview` command."""

import io
import multiprocessing
import os
import sys
from pathlib import Path
from typing import Annotated

import typer

from mammoview.cli import images, lesions, libraries, studies
from mammoview.cli.support import say
from mammoview.model.errors import MammoviewError

app = typer.Typer(
    help="Outline, measure and look up masses on mammograms. For research and teaching; not a medical device.\n\n"
    "With no command, or with paths, the window opens: mammoview [PATH...] [--library FILE]",
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for module in (images, lesions, libraries, studies):
    app.add_typer(module.commands)


@app.command()
def view(
    paths: Annotated[list[Path] | None, typer.Argument(help="Images, folders or lesion tables.")] = None,
    library: Annotated[Path | None, typer.Option(help="The reference library; by default the last one used.")] = None,
) -> None:
    """Open the window. This is what runs when no command is named."""
    from mammoview.model.errors import FileError

    for path in (*(paths or ()), *filter(None, [library])):
        if not path.exists():
            raise FileError(path, "there is no such file, folder or command")
    from mammoview.gui.app import run

    sys.exit(run(paths or [], library))


@app.command()
def demo() -> None:
    """Open the window on generated cases and a generated library."""
    from mammoview.gui.app import run

    sys.exit(run([], None, demo=True))


def main(arguments: list[str] | None = None) -> None:
    # The matrices here are small. Threads that wait for each other over them cost far more than they save.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    multiprocessing.freeze_support()
    if isinstance(sys.stdout, io.TextIOWrapper):  # An id that the terminal cannot spell must not end a batch.
        sys.stdout.reconfigure(errors="backslashreplace")
    arguments = sys.argv[1:] if arguments is None else arguments
    if arguments == ["--version"]:
        from importlib.metadata import version

        print(f"mammoview {version('mammoview')}")
        return
    command = typer.main.get_command(app)
    if not arguments or arguments[0] not in (*getattr(command, "commands", ()), "-h", "--help"):
        arguments = ["view", *arguments]
    try:
        if arguments[0] == "view" and not any(word.startswith("-") for word in arguments):
            view([Path(word) for word in arguments[1:]])  # Parsing would add a fifth of a second to the launch.
        else:
            command(arguments, prog_name="mammoview")
    except (MammoviewError, OSError) as error:
        say(f"mammoview: {error}")
        sys.exit(1)
