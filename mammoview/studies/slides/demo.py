"""A generated library of slides, and a slide to ask it about."""

import itertools
from dataclasses import replace
from pathlib import Path

import numpy as np

from mammoview.batch.progress import Progress, silent
from mammoview.exchange.outputs import write_png
from mammoview.phantoms.slides import PATTERNS, make_slide
from mammoview.review.demo import demo_folder, made_whole
from mammoview.store.fields import write_fields
from mammoview.store.library import Library
from mammoview.studies.slides.reading import field_of

_DEMO_SLIDES_A_SUBTYPE = 4
_DEMO_FIELDS_A_SLIDE = 5
_DEMO_LIBRARY = "synthetic-slides.mvlib"


def demo_slides(progress: Progress = silent) -> tuple[Path, Path]:
    """A generated library, and the folder of a slide that is not in it."""
    folder = demo_folder() / "slides"
    if not folder.exists():
        with made_whole(folder) as draft:
            _make_demo(draft, progress)
    return folder / _DEMO_LIBRARY, folder / "query"


def _make_demo(folder: Path, progress: Progress) -> None:
    rng = np.random.default_rng(3)
    store = Library(folder / _DEMO_LIBRARY, create=True)
    subtypes = [(disease, subtype) for disease in PATTERNS for subtype in PATTERNS[disease]]
    slides = list(itertools.product(subtypes, range(1, _DEMO_SLIDES_A_SUBTYPE + 1)))
    for done, ((disease, subtype), number) in enumerate(slides):
        progress(done, len(slides))
        fields = [
            replace(field_of(picture), disease=disease, subtype=subtype, slide=f"{subtype} {number}", synthetic=True)
            for picture in make_slide(rng, PATTERNS[disease][subtype], _DEMO_FIELDS_A_SLIDE)
        ]
        write_fields(store, fields)

    query = make_slide(rng, PATTERNS["synthetic glandular"]["tubular"], 4)
    for number, picture in enumerate(query, 1):
        write_png(folder / "query" / f"field-{number}.png", picture)
