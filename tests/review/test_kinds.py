"""Findings that are no masses: describing them, and that nothing takes them for masses."""

import json
from dataclasses import replace

import pydicom
import pytest

from mammoview.batch.running import Batch
from mammoview.batch.tables import measure_table
from mammoview.exchange.lesion_table import Skipped, read_lesion_table
from mammoview.exchange.sources import read_source
from mammoview.library.importing import add_source
from mammoview.library.querying import query_table
from mammoview.model.contour import Box
from mammoview.model.edits import Edit
from mammoview.model.errors import MammoviewError
from mammoview.model.labels import KINDS, Labels
from mammoview.model.regions import is_ring
from mammoview.review.describing import Describing
from mammoview.review.exports import export_paths
from mammoview.review.to_library import views_to_add
from mammoview.review.visibility import Mode
from mammoview.store.library import Library
from mammoview.store.record_fields import check_edit
from tests.headless import ring_row, small_cases, stored_outlines
from tests.making import read_rows, write_rows

GROUPED = Labels(birads="4B", morphology="fine pleomorphic", distribution="grouped", associated="skin retraction")


@pytest.fixture
def images(tmp_path):
    return small_cases(tmp_path / "images", "A")


@pytest.fixture
def program(start, images):
    return start().open(images)


def describe(program, *keys):
    palette = Describing(program.review)
    palette.open()
    for key in keys:
        assert palette.press(key)
    assert palette.is_open
    return program.review.selected


def calcifications(program, view="CC"):
    program.review.kinds.mark(program.image(view), Box(30, 36, 54, 52))
    return describe(program, "P", "G", "B", "Shift+S")


@pytest.mark.parametrize("kind", KINDS)
def test_every_word_has_a_key_of_its_own(program, kind):
    program.draw()
    program.review.kinds.change_to(kind)
    keys = [term.key for term in Describing(program.review).terms]
    assert len(keys) == len(set(keys))
    assert not {"N", "Y"} & set(keys)


def test_a_change_of_kind_hides_the_former_words_and_is_one_step(program):
    program.draw()
    mass = describe(program, "I", "S", "H", "5", "Shift+K")
    changed = describe(program, "K")
    assert changed.kind == "calcifications"
    assert changed.labels == Labels(birads="5")
    program.review.labelling.relabel(shape="oval")
    assert "does not describe calcifications" in program.said[-1]
    program.settle()
    assert stored_outlines() == [changed]
    program.review.undo()
    assert program.review.selected == mass


def test_the_stepping_keys_follow_the_kind(program):
    program.review.kinds.mark(program.image(), (20, 20))
    program.review.labelling.step_label("shape")
    program.review.labelling.step_label("margin")
    assert program.review.selected.labels == Labels(morphology="amorphous", distribution="diffuse")


def test_a_drag_round_a_clicked_place_gives_it_its_size(program):
    program.review.kinds.mark(program.image(), (20, 20))
    assert is_ring(program.review.selected.contour)
    program.review.kinds.mark(program.image(), Box(10, 14, 30, 26))
    (only,) = program.outlines
    assert only.contour.box.size.tolist() == pytest.approx([20, 12])


def test_linked_views_share_their_kind_and_keep_it_when_unlinked(program):
    calcifications(program)
    program.review.kinds.mark(program.image("MLO"), (20, 20))
    describe(program, "Shift+T")
    program.review.links.toggle_views()
    assert {one.labels.associated for one in program.outlines} == {"skin retraction, skin thickening"}
    describe(program, "D")
    program.review.links.toggle_views()
    assert [one.kind for one in program.outlines] == ["distortion", "distortion"]
    assert len({one.finding for one in program.outlines}) == 2


def test_two_kinds_are_not_linked_unless_an_asymmetry_is_a_mass(program):
    program.draw(shape="oval")
    program.draw(view="MLO")
    describe(program, "K")
    program.review.links.toggle_views()
    assert "this is calcifications and the other view has a mass" in program.said[-1]
    describe(program, "T", "O")
    program.review.links.toggle_views()
    assert len({one.finding for one in program.outlines}) == 1
    assert [one.kind for one in program.outlines] == ["mass", "mass"]
    describe(program, "I")
    assert [one.labels for one in program.outlines] == [Labels(shape="irregular")] * 2


def test_a_colleagues_finding_keeps_its_kind_when_merged_and_copied(start, program, images, tmp_path):
    colleague = start("colleague", tmp_path / "theirs.sqlite").open(images)
    calcifications(colleague)
    colleague.settle().send_to(program, tmp_path / "theirs.mvann")
    program.review.select_next()
    copy = describe(program, "5", "L")
    assert copy.copy_of
    assert copy.kind == "calcifications"
    assert copy.labels == replace(GROUPED, birads="5", distribution="linear")
    mass = program.draw(centre=(42, 44), radius=10)
    assert program.review.findings.rivals(mass) == []
    with pytest.raises(ValueError, match="unknown kind"):
        check_edit(Edit("finding/1", "kind", "cyst", "image", "colleague", 0))


def test_teaching_offers_only_the_kinds_until_the_answer(program):
    program.draw(shape="oval")
    program.review.visibility.switch(Mode.TEACHING, True)
    palette = Describing(program.review)
    assert {term.label for term in (*palette.terms, *palette.chosen)} == {"kind"}


@pytest.mark.parametrize("form", ["table", "coco", "seg", "nrrd"])
def test_an_export_reads_back_with_its_kinds(program, images, tmp_path, form):
    program.draw(shape="oval", mass_density="fat-containing")
    calcifications(program)
    program.settle()
    export_paths(images, form, tmp_path / "out")
    mass, other = read_source(tmp_path / "out")
    assert mass.kind == "mass"
    assert mass.labels == Labels(shape="oval", mass_density="fat-containing")
    assert other.kind == "calcifications"
    assert other.labels == GROUPED


def test_a_report_a_page_and_features_have_only_its_size(program, images, tmp_path):
    selected = calcifications(program)
    program.settle()
    with pytest.raises(MammoviewError, match="only masses go to a library"):
        views_to_add(program.review.findings, selected)
    for form in ("sr", "features", "pdf"):
        assert export_paths(images, form, tmp_path / form).done == 1
    report = pydicom.dcmread(next((tmp_path / "sr").glob("*-sr.dcm")))
    meanings = {element.value for element in report.iterall() if element.keyword == "CodeMeaning"}
    assert {"Calcification of breast", "Long axis", "fine pleomorphic"} <= meanings
    assert not {"Mass", "Ruler, signature"} & meanings
    (row,) = read_rows(tmp_path / "features" / "features.csv")
    assert float(row["diameter_mm"]) == pytest.approx(12, abs=0.2)
    assert row["fd_ruler_1d"] == ""


def test_a_table_names_kinds_in_its_own_words(tmp_path):
    words = ["", "Microcalcification", "focal asymmetry", "Architectural_Distortion", "lymph node", "IDC", "clip"]
    rows = [{"id": str(number), "kind": word} for number, word in enumerate(words)]
    write_rows(tmp_path / "kinds.csv", rows)
    *read, clip = read_lesion_table(tmp_path / "kinds.csv")
    assert [row.kind for row in read] == [*KINDS, "mass"]
    assert "taken for a mass" in read[-1].remark
    assert isinstance(clip, Skipped)


def test_commands_follow_the_kind_that_the_reader_gave_a_row(start, images, tmp_path):
    table = images / "rows.csv"
    library = tmp_path / "library.mvlib"
    batch = Batch(jobs=1)
    rows = [
        ring_row("kept", "A-CC.dcm", diagnosis="benign", kind=""),
        ring_row("changed", "A-CC.dcm", centre=(44, 44), diagnosis="benign", kind=""),
        ring_row("written", "A-MLO.dcm", diagnosis="malignant", kind="calcifications"),
    ]
    write_rows(table, rows)
    assert add_source(library, table, batch=batch).added == 2

    def voting():
        return [key for key, entry in Library(library).entries(Library(library).ids()).items() if not entry.excluded]

    program = start().open(table)
    program.review.select(next(one.id for one in program.outlines if one.row.name == "changed"))
    program.review.kinds.change_to("distortion")
    program.settle()
    add_source(library, table, batch=batch)
    assert voting() == ["kept"]

    outcome = query_table(library, table, tmp_path / "answers.jsonl", batch=batch)
    assert [json.loads(line)["id"] for line in (tmp_path / "answers.jsonl").read_text().splitlines()] == ["kept"]
    assert [skipped.fault for skipped in outcome.skipped] == [False, False]
    measure_table(table, tmp_path / "features.csv", batch=batch)
    assert [bool(row["fd_ruler_1d"]) for row in read_rows(tmp_path / "features.csv")] == [True, False, False]

    program.review.undo()
    program.settle()
    add_source(library, table, batch=batch)
    assert sorted(voting()) == ["changed", "kept"]
