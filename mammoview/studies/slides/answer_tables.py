"""Every slide's and every field's held-out answer, as tables."""

from collections import Counter
from collections.abc import Mapping

import numpy as np

from mammoview.exchange.report import Section, Sheet
from mammoview.studies.slides.held_out import HeldOutSlides

_ABOUT = "The first choice is what the accuracies count. The answer is what a query would have said."
_TRUTH = ("Slide", "Patient", "Fold", "Disease", "Subtype")
_ANSWER = ("Answer", "Undecided because", "First choice", "First subtype")


def answers_section(held_out: HeldOutSlides, file_names: Mapping[str, str]) -> Section:
    """`file_names` are by id. A library keeps none."""
    return Section("Every answer", _ABOUT, [_slides(held_out), _fields(held_out, file_names)])


def _slides(held_out: HeldOutSlides) -> Sheet:
    library = held_out.library
    field_counts = Counter(library.slide_key)
    rows = []
    for row in held_out.slide_rows:
        answer = _answer(held_out.subtype.by_slide[row], held_out.doubt.by_slide[row])
        subtype_answer = "undecided" if held_out.slide_subtype_doubt[row] else answer[-1]
        rows.append([*_truth(held_out, row), field_counts[library.slide_key[row]], *answer, subtype_answer])
    return Sheet("slides", "Each slide", (*_TRUTH, "Fields", *_ANSWER, "Subtype answer"), rows)


def _fields(held_out: HeldOutSlides, file_names: Mapping[str, str]) -> Sheet:
    library = held_out.library
    rows = []
    for row in np.argsort(library.slide_key, kind="stable"):
        name = file_names.get(library.id[row], library.id[row])
        answer = _answer(held_out.subtype.by_image[row], held_out.doubt.by_image[row])
        rows.append([name, *_truth(held_out, row), *answer])
    return Sheet("fields", "Each field, asked alone", ("Field", *_TRUTH, *_ANSWER), rows)


def _truth(held_out: HeldOutSlides, row: int) -> list[object]:
    library = held_out.library
    fold = int(held_out.fold[row]) + 1
    return [library.slide[row], library.patient[row], fold, library.disease[row], library.subtype[row]]


def _answer(said: str, doubt: str) -> list[str]:
    """`said` is a `subtype_key`."""
    disease, subtype = said.split("\t", 1)
    return ["undecided" if doubt else disease, doubt, disease, subtype]
