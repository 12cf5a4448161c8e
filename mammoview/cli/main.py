"""The `mammoview` command."""

import gc
import io
import multiprocessing
import os
import sys
from pathlib import Path

from mammoview.cli.window import open_window
from mammoview.model.errors import MammoviewError


def main(arguments: list[str] | None = None) -> None:
    # The matrices here are small. Threads that wait for each other over them cost far more than they save.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    multiprocessing.freeze_support()
    if isinstance(sys.stdout, io.TextIOWrapper):  # An id that the terminal cannot spell must not end a batch.
        sys.stdout.reconfigure(errors="backslashreplace")
    arguments = sys.argv[1:] if arguments is None else arguments
    try:
        if arguments == ["--version"]:
            from importlib.metadata import version

            print(f"mammoview {version('mammoview')}")
        elif all(not word.isalpha() and not word.startswith("-") for word in arguments):
            # These can only be paths. The parser, and collecting while importing, would slow the launch.
            gc.disable()
            open_window([Path(word) for word in arguments], None)
        else:
            from mammoview.cli.commands import run

            run(arguments)
    except (MammoviewError, OSError) as error:
        from mammoview.cli.support import say

        say(f"mammoview: {error}")
        sys.exit(1)
