"""Files as 0.1.0 wrote them open whole. They are never made again.

The release's own folder holds two masses of a phantom. Its `study` holds tiny images and a table, the work of two
readers on them, and what that release itself exported and listed of it.
"""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest

from mammoview.library.searching import open_search
from mammoview.library.writer import LibraryWriter
from mammoview.model.labels import Labels
from mammoview.model.marks import Marks
from mammoview.store.library import Library
from mammoview.studies.slides.library import open_slides
from tests.headless import stored_outlines
from tests.making import read_rows


@pytest.fixture
def release(tmp_path):
    return shutil.copytree(Path(__file__).parents[1] / "released" / "0.1.0", tmp_path / "release")


@pytest.fixture
def study(release, home):
    home.mkdir()
    (home / "settings.ini").write_text("[General]\nauthor=first reader\n")
    return release / "study"


def written(release):
    return json.loads((release / "lesions.mvann").read_text())["lesions"]


def test_two_masses_open_whole_from_the_store_and_from_the_file(release, start):
    start().merge(release / "lesions.mvann")
    for outlines in (stored_outlines(release / "annotations.sqlite"), stored_outlines()):
        by_id = {outline.id: outline for outline in outlines}
        assert len(by_id) == 2
        for document in written(release):
            outline = by_id[document["id"]]
            assert outline.contour.points.tolist() == document["contour"]
            assert outline.labels == Labels(**document["labels"])
            for name in ("image", "frame", "author", "origin", "mass", "prior", "approved"):
                assert getattr(outline, name) == document[name], name


def test_a_store_exports_what_its_release_exported(study, home, command, tmp_path):
    shutil.copy(study / "annotations.sqlite", home)
    options = ("--keep-identity", "--every-reader")
    assert command("export", study / "table.csv", study / "images", "-o", tmp_path / "out", *options)[0] == 0
    now = {row["id"]: row for row in read_rows(tmp_path / "out" / "lesions.csv") if row["outline"]}
    then = {row["id"]: row for row in read_rows(study / "exported.csv")}
    for row in then.values():
        del row["image"]  # It was named by a hash then.
    assert {key: {name: row[name] for name in then[key]} for key, row in now.items()} == then


def test_a_store_opens_with_its_links_marks_and_flags(study, home, start):
    shutil.copy(study / "annotations.sqlite", home)
    program = start().open(study / "table.csv", study / "images").go("A")
    review = program.review
    findings = review.findings
    check_links(program)
    assert findings.marks(program.image()) == Marks(added=((5, 6), (30.5, 40)), removed=((12, 13),))
    assert [case.title for case in review.scanner.worklist.cases if review.is_done(case)] == ["B"]
    assert review.annotations.fact("landmarks", "film\nffdm") == [[[1, 2], [3, 4]], [[5, 6], [7, 8]]]

    names = [outline.row.name for outline in program.go("B").outlines]
    assert sorted(names) == ["redrawn", "relabelled", "untouched"]
    review.select(program.outlines[names.index("redrawn")].id)
    review.labelling.relabel(diagnosis="normal")
    assert program.outlines[names.index("untouched")].labels.diagnosis == "normal"
    assert program.go("C").outlines[0].labels.diagnosis == "malignant"
    assert program.image().spacing.xy.tolist() == [0.3, 0.4]


def test_an_annotation_file_opens_with_its_links_and_adds_nothing_twice(study, start):
    program = start().open(study / "table.csv", study / "images").go("A")
    assert program.merge(study / "all.mvann").added == len(json.loads((study / "all.mvann").read_text())["lesions"])
    check_links(program)
    assert program.merge(study / "all.mvann").added == 0
    assert program.conflicts == []


def check_links(program):
    findings = program.review.findings
    mass, small = [one for one in findings.on_slice(program.image()) if one.reader == "first reader"]
    assert mass.approved
    assert [view.labels.notes for view in findings.finding_of(mass).outlines] == ["é, on the CC", "on the MLO"]
    assert [rival.author for rival in findings.rivals(mass)] == ["second reader"]
    assert findings.with_prior(mass)[1].contour.box.x1 == 26
    assert findings.with_prior(small)[1].row.name == "earlier"


def test_a_library_opens_whole(release):
    library = Library(release / "library.mvlib")
    assert open_search(library).library.feature("diameter_mm") == pytest.approx([16, 20], rel=0.6)
    for entry, document in zip(library, written(release), strict=True):
        assert entry.contour.points.tolist() == document["contour"]
        assert entry.author == document["author"]
        assert entry.labels == Labels(**document["labels"] | {"notes": ""})
        assert np.ptp(entry.tissue().pyramid.pixels) > 255
    assert open_slides(library.path).search.library.disease.tolist() == ["synthetic"]


def test_a_library_is_read_unchanged_and_keeps_its_corrections_when_it_is_migrated(study):
    def listed(library):
        names = ("id", "patient", "mass", "image", "side", "view", "author", "origin", "excluded")
        return [
            {name: getattr(entry, name) for name in names}
            | {"contour": entry.contour.points.tolist(), "labels": entry.labels}
            for entry in library
        ]

    path = study / "library.mvlib"
    before = path.read_bytes()
    then = [one | {"labels": Labels(**one["labels"])} for one in json.loads((study / "library.json").read_text())]
    assert listed(Library(path)) == then
    assert path.read_bytes() == before

    writer = LibraryWriter(Library(path), "first reader")
    writer.relabel(["earlier"], diagnosis="benign")
    writer.undo()
    assert listed(writer.library) == then


def test_my_own_old_file_adds_nothing_to_my_migrated_store(study, home, start):
    shutil.copy(study / "annotations.sqlite", home)
    program = start().open(study / "table.csv", study / "images")
    assert program.merge(study / "all.mvann").added == 0
    assert program.conflicts == []


@pytest.mark.parametrize("order", [1, -1])
def test_the_later_of_two_old_files_holds_whichever_is_merged_first(release, start, order):
    document = json.loads((release / "lesions.mvann").read_text())
    lesion = document["lesions"][0]
    lesion["labels"]["diagnosis"] = "normal"
    lesion["modified"] += 60
    (release / "later.mvann").write_text(json.dumps(document))
    program = start()
    for name in ("lesions.mvann", "later.mvann")[::order]:
        assert program.merge(release / name).conflicts == 0
    assert next(one for one in stored_outlines() if one.id == lesion["id"]).labels.diagnosis == "normal"
