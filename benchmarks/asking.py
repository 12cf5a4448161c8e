"""Running a probe or a peer in a process of its own, and reading its answer."""

import json
import os
import subprocess
import sys
import tempfile
import time
from typing import Any

from benchmarks.scoring import Figure

PEERS = [".venv-peers/bin/python", "benchmarks/peers.py"]
PROBES = [sys.executable, "-m", "benchmarks.probes"]


def ask(program: list[str], *arguments: object) -> dict[str, Any]:
    """Each gets a fresh data folder. `shown` becomes seconds since the process was started."""
    with tempfile.TemporaryDirectory() as home:
        started = time.time()
        done = subprocess.run(
            [*program, *map(str, arguments)],
            env=os.environ | {"MAMMOVIEW_HOME": home, "PYTHONFAULTHANDLER": "1"},
            capture_output=True,
            text=True,
            timeout=900,
        )
    if done.returncode:
        sys.exit(f"{done.args} ended with status {done.returncode}\n{done.stderr}")
    result = json.loads(done.stdout.splitlines()[-1])
    return result | ({"shown": result["shown"] - started} if "shown" in result else {})


def stall(name: str, result: dict[str, Any]) -> Figure:
    return Figure(f"Longest hold of the GUI thread, {name}", 1000 * result["stall"], "ms", at_most=50)
