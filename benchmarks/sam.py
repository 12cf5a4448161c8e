"""The peer for a click: SAM 2.1 tiny, with the weights from its hub."""

import json
import subprocess
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import median

from mammoview.exchange.outputs import write_png
from mammoview.imaging.files import read_image

_PROGRAM = [".venv-sam/bin/python", "benchmarks/peers.py", "sam"]


@dataclass(frozen=True)
class SamTimes:
    """Medians, in seconds."""

    first: float
    """From an image in memory and a click to the mask."""
    further: float
    """From a click to the mask, once the image is encoded."""
    threads: int


def sam_times(scratch: Path, clicks: Sequence[tuple[str, float, float]]) -> SamTimes:
    """SAM is given each image as the reader sees it: 8-bit grey, at its stored size."""
    pictures: dict[str, Path] = {}
    for path, _, _ in clicks:
        if path not in pictures:
            pictures[path] = scratch / f"sam-{len(pictures)}.png"
            write_png(pictures[path], read_image(path).render())
    listing = json.dumps([(str(pictures[path]), x, y) for path, x, y in clicks])
    done = subprocess.run([*_PROGRAM, listing], capture_output=True, text=True)
    if done.returncode:
        sys.exit(done.stderr)
    result = json.loads(done.stdout.splitlines()[-1])
    return SamTimes(median(result["first"]), median(result["further"]), result["threads"])
