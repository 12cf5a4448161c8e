"""Each job at a usual size and at ten times that: by command, and from Python, where a module is loaded only once.

Every job is run once each way, on all cores, with its default options.
"""

import shutil
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

import mammoview
from benchmarks import inputs, own_metric
from benchmarks.scoring import Figure, seconds
from benchmarks.throughput import command, fields, pairs
from mammoview.exchange.outputs import write_png
from mammoview.studies.agreement.study import study_agreement


@dataclass(frozen=True)
class Job:
    name: str
    arguments: tuple[object, ...]
    """Of the command, without its output."""
    call: Callable[[Path], object]
    """The same from Python, given the output."""
    suffix: str = ""
    """Of the output. A library comes first among the arguments, and anything else follows `-o`."""


def _lesion_jobs(scratch: Path, times: int) -> Iterator[Job]:
    """Rows are boxes on two 7 MP images, in runs of six."""
    library = inputs.library(scratch)
    image = inputs.image_file(scratch, f"jpeg-{7 * times}", real=False)
    size = f"{7 * times} MP"
    yield Job(
        f"render, {size}", ("render", image), lambda out: write_png(out, mammoview.open_image(image).render()), ".png"
    )
    yield Job(
        f"calcifications, {size}",
        ("calcifications", image),
        lambda out: mammoview.calcifications(mammoview.open_image(image)),
        ".csv",
    )
    table = inputs.lesion_table(scratch, 12 * times)
    size = f"{12 * times} rows"
    yield Job(f"segment, {size}", ("segment", table), lambda out: mammoview.segment_table(table, out))
    yield Job(f"features, {size}", ("features", table), lambda out: mammoview.measure_table(table, out), ".csv")
    yield Job(f"library add, {size}", ("library", "add", table), lambda out: mammoview.add_source(out, table), ".mvlib")
    yield Job(f"query, {size}", ("query", library, table), lambda out: mammoview.query_table(library, table, out))
    yield Job(f"export, {size}", ("export", table), lambda out: mammoview.export_paths(table, "table", out))


def _library_jobs(scratch: Path, times: int) -> Iterator[Job]:
    library = inputs.large_library(scratch, 300 * times)
    size = f"{300 * times:,} lesions"
    yield Job(f"evaluate, {size}", ("evaluate", library), lambda out: mammoview.evaluate_library(library).write(out))
    small = inputs.large_library(scratch, 100 * times)
    size = f"{100 * times:,} lesions"
    metric = f"{own_metric.__file__}:density_and_shape"
    yield Job(
        f"evaluate with an own metric, {size}",
        ("evaluate", small, "--metric", metric),
        lambda out: mammoview.evaluate_library(small, metrics=[metric]).write(out),
    )
    yield Job(
        f"library export, {size}",
        ("library", "export", small),
        lambda out: mammoview.export_library(small, "table", out),
    )


def _reader_jobs(scratch: Path, times: int) -> Iterator[Job]:
    """Each row is on a 7 MP lossless JPEG of its own."""
    library = inputs.library(scratch)
    table = inputs.own_images(scratch, 12 * times)
    yield Job(
        f"evaluate --table, {12 * times} rows",
        ("evaluate", library, "--table", table),
        lambda out: mammoview.evaluate_on_table(library, table)[0].write(out),
    )
    yield Job(
        f"reader-study plan, {12 * times} cases",
        ("reader-study", "plan", table, library, "--readers", "A,B,C"),
        lambda out: mammoview.plan_reader_study(table, library, ["A", "B", "C"], out),
    )
    ratings = inputs.ratings_table(scratch, 100 * times)
    yield Job(
        f"reader-study analyse, 8 readers of {100 * times:,} cases",
        ("reader-study", "analyse", ratings),
        lambda out: mammoview.analyse_ratings(ratings)[0].write(out),
    )
    readers = inputs.readers_table(scratch, 12 * times)
    yield Job(
        f"agreement, 3 readers of {12 * times} images",
        ("agreement", readers),
        lambda out: study_agreement([readers], out),
    )


def _film_jobs(scratch: Path, times: int) -> Iterator[Job]:
    paired = pairs(scratch, 2 * times)
    yield Job(
        f"compare, {2 * times} pairs", ("compare", paired), lambda out: mammoview.compare_pairs(paired)[0].write(out)
    )
    table = inputs.cohort_table(scratch, 12 * times)
    yield Job(
        f"cohorts, {12 * times} images", ("cohorts", table), lambda out: mammoview.compare_cohorts(table)[0].write(out)
    )


def _slide_jobs(scratch: Path, times: int) -> Iterator[Job]:
    """With the built-in encoder."""
    folder = fields(scratch, 4 * times)
    size = f"{48 * times} fields"
    yield Job(f"slides add, {size}", ("slides", "add", folder), lambda out: mammoview.add_slides(out, folder), ".mvlib")
    library = folder.with_suffix(".mvlib")
    mammoview.add_slides(library, folder)
    slide = sorted(folder.rglob("*.png"))[:4]
    yield Job(
        f"slides query, 4 fields against {size}",
        ("slides", "query", library, *slide),
        lambda out: mammoview.open_slides(library).query(*slide),
        ".json",
    )
    yield Job(
        f"slides evaluate, {size}",
        ("slides", "evaluate", folder),
        lambda out: mammoview.evaluate_slides(folder)[0].write(out),
    )


def _timed(scratch: Path, jobs_of: Callable[[Path, int], Iterable[Job]]) -> Iterator[Figure]:
    for times in (1, 10):
        for job in jobs_of(scratch, times):
            yield _figure(job, scratch / "outputs")


def _figure(job: Job, folder: Path) -> Figure:
    folder.mkdir()
    out = folder / f"command{job.suffix}"
    if job.suffix == ".mvlib":
        by_command, _ = command(*job.arguments[:2], out, *job.arguments[2:])
    else:
        by_command, _ = command(*job.arguments, "-o", out)
    from_python = seconds(lambda: job.call(folder / f"python{job.suffix}"), 1)
    shutil.rmtree(folder)
    return Figure(job.name, by_command, "s", note=f"from Python {from_python:.2f} s")


def lesion_commands(scratch: Path) -> Iterator[Figure]:
    return _timed(scratch, _lesion_jobs)


def library_commands(scratch: Path) -> Iterator[Figure]:
    return _timed(scratch, _library_jobs)


def reader_commands(scratch: Path) -> Iterator[Figure]:
    return _timed(scratch, _reader_jobs)


def film_commands(scratch: Path) -> Iterator[Figure]:
    return _timed(scratch, _film_jobs)


def slide_commands(scratch: Path) -> Iterator[Figure]:
    return _timed(scratch, _slide_jobs)


GROUPS = (lesion_commands, library_commands, reader_commands, film_commands, slide_commands)
