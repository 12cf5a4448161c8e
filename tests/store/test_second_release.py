"""Files as 0.2.0 wrote them open whole. They are never made again.

On the tiny images of patient A, two readers outlined a mass and settled it. B has a final report.
"""

import shutil
from pathlib import Path

import pytest

from mammoview.library.importing import add_source
from mammoview.library.searching import open_search
from mammoview.review.location import Landmark
from mammoview.review.reporting.reporter import Reporter
from mammoview.store.library import Library
from tests.making import circle


@pytest.fixture
def release(tmp_path):
    return shutil.copytree(Path(__file__).parents[1] / "released" / "0.2.0", tmp_path / "release")


@pytest.fixture(params=["store", "file"])
def program(request, release, start, tmp_path):
    store = release / "annotations.sqlite" if request.param == "store" else tmp_path / "new.sqlite"
    program = start("first reader", store)
    program.reporter = Reporter(program.review)
    program.open(release / "images")
    merged = program.merge(release / "all.mvann")
    assert bool(merged.added) == (request.param == "file")
    assert program.conflicts == []
    return program


def test_readings_and_their_consensus_open_and_a_deleted_outline_stays_away(program):
    outlines = program.go("A").outlines
    (consensus,) = [one for one in outlines if one.is_consensus]
    first, second = sorted((one for one in outlines if not one.is_consensus), key=lambda one: one.author)
    assert (first.author, second.author) == ("first reader", "second reader")
    assert first.contour == circle(8, (20, 20), 12)
    assert second.contour == consensus.contour == circle(10, (20, 20), 12)
    assert first.labels.notes == "é, on the CC"
    assert (consensus.labels.diagnosis, consensus.labels.shape) == ("benign", "oval")


def test_a_report_is_still_final_and_a_landmark_is_where_it_was_put(program):
    assessment = program.go("B").reporter.assessment
    assert (assessment.status, assessment.composition, assessment.comment) == ("final", "c", "Nothing new.")
    assert program.review.locations.moved_on(program.image()) == {Landmark.NIPPLE: ((60, 30.5),)}


@pytest.mark.parametrize("is_imported_again", [False, True])
def test_a_library_opens_with_what_its_curator_did(release, is_imported_again):
    if is_imported_again:
        add_source(release / "library.mvlib", release / "table.csv")
    library = Library(release / "library.mvlib")
    entries = {entry.id: entry for entry in library}
    assert set(entries) == {"checked", "excluded", "relabelled"}
    assert library.checked_ids() == {"checked"}
    assert entries["checked"].contour == circle(11, (20, 20), 12)
    assert (entries["checked"].labels.proof, entries["checked"].labels.margin) == ("biopsy", "obscured")
    assert entries["excluded"].excluded
    assert entries["relabelled"].labels.diagnosis == "malignant"
    assert all(entry.tissue() for entry in entries.values())
    assert open_search(library).library.feature("diameter_mm") == pytest.approx([11, 8, 8], rel=0.1)
