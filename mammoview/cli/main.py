"""The `mammoview` command."""

import io
import multiprocessing
import os
import sys

from mammoview.cli.commands import run
from mammoview.cli.support import say
from mammoview.model.errors import MammoviewError


def main(arguments: list[str] | None = None) -> None:
    # The matrices here are small. Threads that wait for each other over them cost far more than they save.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    multiprocessing.freeze_support()
    if isinstance(sys.stdout, io.TextIOWrapper):  # An id that the terminal cannot spell must not end a batch.
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        run(sys.argv[1:] if arguments is None else arguments)
    except (MammoviewError, OSError) as error:
        say(f"mammoview: {error}")
        sys.exit(1)
