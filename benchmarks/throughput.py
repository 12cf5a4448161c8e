"""Large libraries, indexes and studies, and how a command is timed."""

import itertools
import os
import subprocess
import sys
import time
from collections.abc import Iterator
from dataclasses import replace
from functools import cache, partial
from pathlib import Path

import numpy as np
from scipy.spatial import KDTree

import mammoview
from benchmarks import inputs
from benchmarks.scoring import Figure, seconds
from mammoview.exchange.outputs import write_png
from mammoview.exchange.pair_table import read_pairs
from mammoview.library.searching import open_search
from mammoview.phantoms.slides import PATTERNS, make_slide
from mammoview.retrieval.indexes import BruteForce, SSTree
from mammoview.retrieval.two_tier import SlideSearch
from mammoview.store.fields import as_columns
from mammoview.studies.film.pair import Registered
from mammoview.studies.slides.reading import read_fields


def command(*arguments: object, cores: int | None = None) -> tuple[float, float]:
    """Seconds, and the peak memory in MB of its largest process."""
    started = time.perf_counter()
    process = subprocess.Popen([sys.executable, "-m", "mammoview", *map(str, arguments)], stdout=subprocess.DEVNULL)
    os.sched_setaffinity(process.pid, sorted(os.sched_getaffinity(0))[:cores])
    peak = 0
    while process.poll() is None:
        # The kernel's own figure for children would count this process, from which they were forked.
        peak = max(peak, _peak_kb(process.pid))
        time.sleep(0.02)
    if process.returncode:
        sys.exit(f"mammoview {arguments[0]} failed")
    return time.perf_counter() - started, peak / 1024


def _peak_kb(pid: int) -> int:
    try:
        own = int(Path(f"/proc/{pid}/status").read_text().split("VmHWM:")[1].split()[0])
        return max([own, *map(_peak_kb, map(int, Path(f"/proc/{pid}/task/{pid}/children").read_text().split()))])
    except (OSError, IndexError):
        return 0


@cache
def pairs(scratch: Path, count: int) -> Path:
    mammoview.simulate_pairs(scratch / f"pairs-{count}", count)
    return scratch / f"pairs-{count}" / "pairs.csv"


@cache
def fields(scratch: Path, each: int) -> Path:
    """Twelve slides."""
    rng, root = np.random.default_rng(0), scratch / f"fields-{each}"
    for disease, subtypes in PATTERNS.items():
        for (subtype, pattern), slide in itertools.product(subtypes.items(), "AB"):
            for number, picture in enumerate(make_slide(rng, pattern, each)):
                write_png(root / disease / subtype / slide / f"{number}.png", picture)
    return root


def searching(scratch: Path) -> Iterator[Figure]:
    path = inputs.large_library(scratch, 100_000)
    yield Figure("Opening 100,000 lesions", seconds(partial(open_search, path), 3), "s", at_most=1)
    search = open_search(path)
    yield Figure("  fitting and calibrating, once", seconds(search.prepare, 1), "s")
    queries = (replace(search.library.query(row), patients=("new",), image="new") for row in itertools.count(0, 37))
    yield Figure("  answering", 1000 * seconds(lambda: search.answer([next(queries)]), 51), "ms", at_most=10)

    rng, files = np.random.default_rng(0), sorted(fields(scratch, 4).rglob("*.png"))
    vectors = np.array([one.features for one in read_fields(files)])
    source = np.arange(10_000) // 20 % len(files)
    rows = [(f"{n}", f"{n}", f"{n // 20}", f"{n // 40}", *files[source[n]].parts[-4:-2], False) for n in range(10_000)]
    slides = SlideSearch(
        as_columns(rows, vectors[source] + rng.normal(size=(10_000, vectors.shape[1])) * vectors.std(axis=0) / 2)
    )
    slides.prepare()
    yield Figure(
        "Ten fields, from files, against 10,000",
        seconds(lambda: slides.answer([one.features for one in read_fields(files[:10])])),
        "s",
        at_most=1,
    )


def indexes(scratch: Path) -> Iterator[Figure]:
    rng = np.random.default_rng(0)
    for count, dimension in itertools.product((1000, 10_000, 50_000), (4, 16, 80)):
        points = rng.normal(size=(30, dimension))[rng.integers(30, size=count + 31)] + 0.6 * rng.normal(
            size=(count + 31, dimension)
        )
        searches = {
            "brute force": BruteForce(points[31:]).nearest,
            "k-d tree": KDTree(points[31:]).query,
            "SS-tree": SSTree(points[31:]).nearest,
        }
        queries = itertools.cycle(points[:31])
        times = {
            name: 1000 * seconds(lambda find=find, queries=queries: find(next(queries), 15), 31)
            for name, find in searches.items()
        }
        yield Figure(
            f"15 nearest of {count:,} in {dimension} dimensions",
            min(times.values()),
            "ms",
            note=", ".join(f"{n} {t:.2f}" for n, t in times.items()),
        )


def comparing(scratch: Path) -> Iterator[Figure]:
    one = inputs.phantom(13.0)
    yield Figure("Calcifications in 13 MP", seconds(lambda: mammoview.calcifications(one.image()), 3), "s", at_most=1)
    pair = read_pairs(pairs(scratch, 2))[1]
    yield Figure("Reading and registering a pair", seconds(partial(Registered.open, pair), 3), "s", at_most=2)
    yield Figure(
        "The study on 20 simulated pairs, by command",
        command("compare", pairs(scratch, 20), "-o", scratch / "study")[0],
        "s",
        at_most=60,
    )


GROUPS = (searching, indexes, comparing)
