"""Running the built program as a user would: away from this checkout and its Python."""

import os
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

from benchmarks.scoring import Figure

BUILD = Path(os.environ.get("MAMMOVIEW_BUILD", "dist/mammoview")).absolute()
BUILT = [str(BUILD / "mammoview")]
FROM_SOURCE = [sys.executable, "-m", "mammoview"]


def faults(name: str, found: Sequence[str]) -> Figure:
    return Figure(f"{name}: faults", len(found), at_most=0, note="; ".join(found))


def failure_of(folder: Path, line: str, program: Sequence[str] = BUILT) -> list[str]:
    """Runs one command in `folder`. The list is empty if it succeeded and had nothing to complain of."""
    done = subprocess.run([*program, *line.split()], cwd=folder, capture_output=True, text=True, timeout=900)
    if done.returncode or done.stderr:
        return [f"{line}: exit {done.returncode}, {done.stderr.strip()[-400:]}"]
    return []


def check(name: str, folder: Path, *lines: str, makes: Sequence[str] = ()) -> Figure:
    """`makes` has patterns of the files that the commands must leave."""
    found = [failure for line in lines for failure in failure_of(folder, line)]
    found += [f"no {pattern}" for pattern in makes if not any(folder.glob(pattern))]
    return faults(name, found)


def check_same(name: str, folder: Path, line: str, output: str) -> Figure:
    """The build must write, byte for byte, what the source does."""
    found = failure_of(folder, f"{line} -o built-{output}")
    found += failure_of(folder, f"{line} -o source-{output}", FROM_SOURCE)
    if not found and (folder / f"built-{output}").read_bytes() != (folder / f"source-{output}").read_bytes():
        found.append(f"{output} differs")
    return faults(f"{name}, as from the source", found)
