"""`make app` runs this under Xvfb. The build is dist/mammoview, or the folder that MAMMOVIEW_BUILD names."""

import subprocess
from collections.abc import Iterator
from pathlib import Path

from benchmarks.desktop import commands, images, window
from benchmarks.desktop.program import BUILD
from benchmarks.scoring import Figure, run


def size(scratch: Path) -> Iterator[Figure]:
    megabytes = subprocess.check_output(["du", "-sm", BUILD], text=True).split()[0]
    yield Figure("The desktop build", int(megabytes), "MB", at_most=449, note="by du -sm")


if __name__ == "__main__":
    run({group.__name__: group for group in (size, images.codecs, *commands.GROUPS, window.windows)})
