"""What the film studies say of their inputs, and which measures of a mass they compare."""

import hashlib
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

import numpy as np

from mammoview.exchange.report import Input
from mammoview.features.catalogue import keys_of

SIMULATED = "SIMULATED: these {} were made by a simulator, and say nothing about real film."


def checksum(path: Path) -> str:
    return Input.of_file(path, "").sha256


def many_files(checksums: Iterable[str], holds: str) -> Input:
    """As one input. Its checksum is that of theirs, sorted, one a line."""
    distinct = sorted(set(checksums))
    together = hashlib.sha256("".join(f"{one}\n" for one in distinct).encode()).hexdigest()
    return Input(counted(len(distinct), "file"), holds, together)


def counted(count: int, noun: str) -> str:
    return f"1 {noun}" if count == 1 else f"{count} {noun}s"


def mass_keys(masses: Sequence[Mapping[str, float]]) -> list[str]:
    """The measures that all of these have."""
    keys = keys_of("size", "shape", "fractal", "paper")
    return [key for key in keys if all(np.isfinite(mass.get(key, np.nan)) for mass in masses)]
