"""Slides on real fields, with the built-in encoder and, if the user has got it, the pretrained one."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
from skimage import data as photographs

from benchmarks.public import DATA, estimate
from benchmarks.scoring import Figure
from mammoview.exchange.field_table import read_colour
from mammoview.exchange.tables import write_table
from mammoview.features.field_encoders import BUILT_IN, FieldEncoder
from mammoview.model.arrays import Array
from mammoview.retrieval.fields import Fields
from mammoview.retrieval.slide_doubts import FAR
from mammoview.retrieval.two_tier import SlideSearch
from mammoview.stats.intervals import Estimate
from mammoview.store.library import Library
from mammoview.studies.slides.encoders import pretrained_encoder
from mammoview.studies.slides.evaluation import evaluate_fields
from mammoview.studies.slides.library import add_slides, encoded_fields
from mammoview.studies.slides.reading import field_of

USERS_OWN = pretrained_encoder()
"""Looked up before the benchmarks are given a data folder of their own."""
_PHOTOGRAPHS = ("astronaut", "chelsea", "coffee", "hubble_deep_field", "retina", "rocket")
_DECIDED = ("slides_decided", "slides_right_when_decided", "fields_decided", "fields_right_when_decided")


def slides(scratch: Path) -> Iterator[Figure]:
    lymphomas = sorted((DATA / "histology" / "lymphoma").rglob("*.jpeg"))
    write_table(scratch / "lymphoma.csv", ("image", "disease"), [(path, "lymphoma") for path in lymphomas])
    for table in (DATA / "histology" / "breast.csv", scratch / "lymphoma.csv"):
        add_slides(scratch / "slides.mvlib", table, encoder=BUILT_IN.name)

    for encoder in [BUILT_IN, USERS_OWN] if USERS_OWN.weights.exists() else [BUILT_IN]:
        fields = encoded_fields(Library(scratch / "slides.mvlib"), encoder)
        for figure in _figures(fields, encoder):
            yield replace(figure, name=f"{encoder.name}: {figure.name}")


def _figures(fields: Fields, encoder: FieldEncoder) -> Iterator[Figure]:
    is_lymphoma = fields.disease == "lymphoma"
    breast = fields.take(~is_lymphoma)
    summary = evaluate_fields(breast).summary
    accuracies = ("disease_accuracy", "disease_accuracy_image", "subtype_rank1_slide", "subtype_rank1_image")
    yield from _of_summary("benign or malignant", summary, (*accuracies, *_DECIDED))
    is_met = summary["disease_accuracy"] >= 0.75 or summary["slides_decided"] == 0
    yield Figure("reaches 0.75 by slide, or decides nothing", float(is_met), at_least=1)

    by_organ = replace(fields, disease=np.where(is_lymphoma, "lymphoma", "breast").astype(object))
    summary = evaluate_fields(by_organ).summary
    yield from _of_summary("breast or lymphoma", summary, ["disease_accuracy_image"], target=0.93)
    yield from _of_summary("breast or lymphoma", summary, (*_DECIDED, "subtypes_decided"))

    search = SlideSearch(by_organ)
    for kind, pictures in _no_slides().items():
        yield _share_far(kind, search, [field_of(picture, encoder).features for picture in pictures])
    yield _share_far("lymphoma, in a library of breast", SlideSearch(breast), list(fields.features[is_lymphoma]))
    is_benign = fields.disease == "breast benign"
    without_benign = SlideSearch(fields.take(~is_benign))
    yield _share_far("benign, in a library without it", without_benign, list(fields.features[is_benign]))


def _of_summary(title: str, summary: dict, keys: tuple | list, target: float | None = None) -> Iterator[Figure]:
    for key in keys:
        if summary[key] is not None:
            yield estimate(f"{title}: {key}", Estimate(summary[key], *summary["intervals"][key]), target)


def _no_slides() -> dict[str, list[Array]]:
    rng = np.random.default_rng(0)
    shape = (230, 350, 3)
    return {
        "mammograms": [read_colour(path) for path in sorted((DATA / "mias" / "images").glob("*.png"))[:30]],
        "photographs": [getattr(photographs, name)() for name in _PHOTOGRAPHS],
        "noise": [rng.integers(low, 256, shape, np.uint8) for low in (0, 64, 128, 192, 224)],
        "blank fields": [np.full(shape, colour, np.uint8) for colour in (0, 128, 255, (235, 200, 220))],
    }


def _share_far(kind: str, search: SlideSearch, vectors: list[Array]) -> Figure:
    is_far = [search.answer([vector]).undecided_because == FAR for vector in vectors]
    return Figure(f"called unlike the library: {kind}", float(np.mean(is_far)), note=f"{sum(is_far)} of {len(is_far)}")
