"""Large libraries, studies and batches, through Python and the command line."""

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
from mammoview.studies.slides.evaluation import evaluate_slides
from mammoview.studies.slides.reading import read_fields

_numbers = itertools.count()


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
    yield Figure(
        "Evaluating 3,000, by command",
        command("evaluate", inputs.large_library(scratch, 3000), "-o", scratch / "report")[0],
        "s",
        at_most=20,
    )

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


def batches(scratch: Path) -> Iterator[Figure]:
    table, out = inputs.lesion_table(scratch, 600), scratch / "features.csv"
    one, two = (command("features", table, "-o", out, "--jobs", jobs, cores=jobs)[0] for jobs in (1, 2))
    yield Figure(
        "Two cores against one, 600 lesions",
        one / two,
        "x",
        at_least=1.7,
        note=f"{600 / one:.0f} and {600 / two:.0f} lesions a second",
    )
    small, large = (
        command("features", inputs.lesion_table(scratch, count, outlines=True), "-o", out)[1]
        for count in (1000, 10_000)
    )
    yield Figure(
        "Peak memory, 10,000 lesions against 1,000",
        large / small,
        "x",
        at_most=1.15,
        note=f"{small:.0f} and {large:.0f} MB",
    )


def interfaces(scratch: Path) -> Iterator[Figure]:
    """Each job by command and from Python, at a usual size and at ten times that."""
    library = inputs.library(scratch)

    def out(suffix: str = "") -> Path:
        return scratch / f"out-{next(_numbers)}{suffix}"

    for times in (1, 10):
        image, table = (
            inputs.image_file(scratch, f"jpeg-{7 * times}", real=False),
            inputs.lesion_table(scratch, 12 * times),
        )
        large, paired, slides = (
            inputs.large_library(scratch, 300 * times),
            pairs(scratch, 2 * times),
            fields(scratch, 4 * times),
        )
        jobs = {
            f"render, {7 * times} MP": (
                ("render", image, "-o", out(".png")),
                lambda i=image: write_png(out(".png"), mammoview.open_image(i).render()),
            ),
            f"calcifications, {7 * times} MP": (
                ("calcifications", image, "-o", out(".csv")),
                lambda i=image: mammoview.calcifications(mammoview.open_image(i)),
            ),
            f"segment, {12 * times} rows": (
                ("segment", table, "-o", out()),
                partial(mammoview.segment_table, table, out()),
            ),
            f"features, {12 * times} rows": (
                ("features", table, "-o", out(".csv")),
                partial(mammoview.measure_table, table, out(".csv")),
            ),
            f"library add, {12 * times} rows": (
                ("library", "add", out(), table),
                partial(mammoview.add_source, out(), table),
            ),
            f"query, {12 * times} rows": (
                ("query", library, table, "-o", out()),
                partial(mammoview.query_table, library, table, out()),
            ),
            f"export, {12 * times} rows": (
                ("export", table, "-o", out()),
                partial(mammoview.export_paths, [table], "table", out()),
            ),
            f"evaluate, {300 * times} lesions": (
                ("evaluate", large, "-o", out()),
                lambda one=large: mammoview.evaluate_library(one).write(out()),
            ),
            f"compare, {2 * times} pairs": (
                ("compare", paired, "-o", out()),
                lambda one=paired: mammoview.compare_pairs(one)[0].write(out()),
            ),
            f"slides evaluate, {48 * times} fields": (
                ("slides", "evaluate", slides, "-o", out()),
                lambda one=slides: evaluate_slides(one)[0].write(out()),
            ),
        }
        for name, (arguments, call) in jobs.items():
            yield Figure(
                f"{name}, by command", command(*arguments)[0], "s", note=f"from Python {seconds(call, 1):.2f} s"
            )


GROUPS = (searching, indexes, comparing, batches, interfaces)
