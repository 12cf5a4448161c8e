"""Outline, measure and look up masses on mammograms. For research and teaching; not a medical device.

The names here are the Python API. See docs/python.md.
"""

import importlib
from typing import Any

_HOMES = {
    "Box": "model.contour",
    "Contour": "model.contour",
    "Spacing": "model.spacing",
    "MammoviewError": "model.errors",
    "Options": "retrieval.answer",
    "Batch": "batch.running",
    **dict.fromkeys(("open_image", "outline", "measure", "mask_of", "crop_of", "calcifications"), "scripting.lesions"),
    "open_library": "scripting.libraries",
    **dict.fromkeys(("OwnMetric", "OnnxModel"), "retrieval.own_metric"),
    **dict.fromkeys(("segment_table", "measure_table"), "batch.tables"),
    "query_table": "library.querying",
    "add_source": "library.importing",
    "get_library": "library.fetching",
    "export_paths": "review.exports",
    "export_library": "review.library_export",
    "evaluate_library": "studies.evaluation.library",
    "evaluate_on_table": "studies.evaluation.external",
    "measure_agreement": "studies.agreement.study",
    "compare_pairs": "studies.film.study",
    "compare_cohorts": "studies.film.cohorts",
    "simulate_pairs": "studies.film.simulation",
    "plan_reader_study": "studies.readers.planning",
    "open_reader_session": "studies.readers.session",
    "collect_ratings": "studies.readers.collecting",
    "analyse_ratings": "studies.readers.analysis",
    **dict.fromkeys(("add_slides", "open_slides"), "studies.slides.library"),
    "evaluate_slides": "studies.slides.evaluation",
    "get_slide_encoder": "studies.slides.encoders",
    "get_samples": "review.samples",
    "make_demo": "review.demo",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    """Imported on first use, so that a command only loads what it needs."""
    if name not in _HOMES:
        raise AttributeError(f"module 'mammoview' has no attribute {name!r}")
    return getattr(importlib.import_module(f"mammoview.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
