"""Times mammoview beside its peers, and exits non-zero if a target is missed. Run it on idle cores."""

import os

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

from benchmarks import batches, clicks, commands, holds, images, measures, throughput
from benchmarks.scoring import run

if __name__ == "__main__":
    modules = (clicks, images, holds, measures, throughput, batches, commands)
    run({group.__name__: group for module in modules for group in module.GROUPS})
