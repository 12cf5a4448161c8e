"""Every command of the build, on generated files."""

import ast
import re
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from benchmarks import stand_in
from benchmarks.desktop.examples import examples
from benchmarks.desktop.program import check, check_same
from benchmarks.scoring import Figure
from mammoview.review.exports import FORMATS
from mammoview.studies.slides.encoders import pretrained_encoder

_SOURCE = Path(__file__).parents[2] / "mammoview"
_CODEC = re.compile(r"imagecodecs\.\w+_(en|de)code")
_USERS_ENCODER = pretrained_encoder().weights
"""Looked up before the benchmarks are given a data folder of their own."""


@cache
def library(scratch: Path) -> Figure:
    """Makes masses.mvlib among the examples, once."""
    return check("Adding, in worker processes", examples(scratch), "library add masses.mvlib lesions.csv --jobs 2")


def lesions(scratch: Path) -> Iterator[Figure]:
    folder = examples(scratch)
    yield library(scratch)
    yield check("Describing", folder, "--version", "info images/0.dcm", "worklist images", "library info masses.mvlib")
    yield check_same("Measures", folder, "features ann.xlsx --prompt click", "features.csv")
    yield check_same("The paper's contours", folder, "features ann.csv --prompt click --method paper", "paper.csv")
    yield check_same("Answers", folder, "query masses.mvlib ann.csv --jobs 2", "answers.jsonl")
    yield check_same("Calcifications", folder, "calcifications images/0.dcm", "specks.csv")
    yield check(
        "Masks", folder, "segment masks.csv -o masks", "library add coco.mvlib coco.json", makes=["masks/*.png"]
    )
    yield check("Merging", folder, "library add more.mvlib bob.csv", "library merge more.mvlib masses.mvlib")


def exports(scratch: Path) -> Iterator[Figure]:
    folder = examples(scratch)
    yield library(scratch)
    for kind in FORMATS:
        line = f"export ann.csv --library masses.mvlib --format {kind} -o as-{kind}"
        yield check(f"Export as {kind}", folder, line, makes=[f"as-{kind}/*"])
    yield check("Reading a table back", folder, "features as-table/lesions.csv -o read-back.csv")
    yield check("Exporting a library", folder, "library export masses.mvlib -o crops", makes=["crops/*"])


def own_metrics(scratch: Path) -> Iterator[Figure]:
    folder = examples(scratch)
    yield library(scratch)
    statements = sorted({statement for path in _SOURCE.rglob("*.py") for statement in _imports(path)})
    (folder / "imports.txt").write_text("\n".join(statements), "utf-8")
    line = "query masses.mvlib ann.csv --metric own_metric.py:density --jobs 2"
    yield check_same(f"A function, {len(statements):,} imports", folder, line, "function.jsonl")
    yield check_same("An ONNX model", folder, "query masses.mvlib ann.csv --metric model.onnx", "model.jsonl")


def _imports(path: Path) -> Iterator[str]:
    """Also those inside functions, and the codecs, which imagecodecs loads only when they are named."""
    for node in ast.walk(ast.parse(path.read_text("utf-8"))):
        if isinstance(node, ast.Import | ast.ImportFrom) and "distributed" not in ast.unparse(node):
            yield ast.unparse(node)
        elif isinstance(node, ast.Attribute) and _CODEC.fullmatch(ast.unparse(node)):
            # In the place of a codec that is absent, it gives a stub that is written in Python.
            yield f"import imagecodecs, inspect; assert not inspect.isfunction({ast.unparse(node)}), {node.attr!r}"


def studies(scratch: Path) -> Iterator[Figure]:
    folder = examples(scratch)
    yield library(scratch)
    plan = "reader-study plan ann.csv masses.mvlib --readers Ann,Bo -k 5 -o study"
    for title, out, lines in (
        ("Evaluating", "evaluation", ["evaluate masses.mvlib"]),
        ("Agreement", "agreement", ["agreement ann.csv bob.csv"]),
        ("A reader study", "readers", [plan, "reader-study collect study", "reader-study analyse ratings.csv"]),
        ("Film against FFDM", "compared", ["simulate -o pairs --pairs 2", "compare pairs/pairs.csv"]),
        ("Cohorts", "cohorts", ["cohorts films.csv digital.csv"]),
    ):
        report = [f"{out}/report.html", f"{out}/figures/*.svg"]
        yield check(title, folder, *lines[:-1], f"{lines[-1]} -o {out}", makes=report)


def slides(scratch: Path) -> Iterator[Figure]:
    folder = examples(scratch)
    lines = "slides add slides.mvlib fields", "slides evaluate slides.mvlib -o slides"
    yield check("Slides", folder, *lines, makes=["slides/report.html"])
    if not _USERS_ENCODER.exists():
        print("  The pretrained encoder is not tried; run `mammoview slides get-encoder` first.")
        return
    (folder / "encoder").symlink_to(_USERS_ENCODER.parent)
    yield check("Getting the encoder", folder, "slides get-encoder --from encoder")
    yield check_same("With the encoder", folder, "slides query slides.mvlib field.png", "slide.json")


def fetching(scratch: Path) -> Iterator[Figure]:
    with stand_in.serving(stand_in.download(scratch, 1, 3)) as address:
        line = f"library get cbis-ddsm fetched.mvlib --mirror {address}"
        yield check("Fetching from a stand-in", examples(scratch), line, makes=["fetched.mvlib"])


GROUPS = (lesions, exports, own_metrics, studies, slides, fetching)
