"""Edits, undo, links and numbers within one store."""

import os

import pytest

from mammoview.model.spacing import Spacing
from mammoview.review.visibility import Mode
from tests import making
from tests.headless import ring_row, small_cases, small_image, stored_outlines
from tests.making import circle, write_rows


@pytest.fixture
def images(tmp_path):
    return small_cases(tmp_path / "images")


@pytest.fixture
def program(start, images):
    return start().open(images)


def test_undo_belongs_to_the_open_case(program):
    first = program.draw(birads="4", notes="call back")
    program.go("B").review.case_editor.add_ruler(program.image(), (1, 1), (9, 9))
    for _ in range(3):
        program.review.undo()
    assert program.review.findings.rulers(program.image()) == []
    assert "nothing to undo in this case" in program.said[-1]
    assert program.go("A").outlines == [first]

    program.review.undo()
    assert program.outlines[0].labels.notes == ""


def test_rulers_and_marks_are_kept_and_exported(program, start, images, command, tmp_path):
    program.review.case_editor.add_ruler(program.image(), (0, 0), (30, 40))
    program.review.case_editor.mark(program.image(), (5, 6), present=True)
    program.close()
    again = start().open(images)
    assert [ruler.end for ruler in again.review.findings.rulers(again.image())] == [(30, 40)]

    assert command("export", images, "-o", tmp_path / "out")[0] == 0
    (ruler,) = making.read_rows(tmp_path / "out" / "rulers.csv")
    (mark,) = making.read_rows(tmp_path / "out" / "marks.csv")
    assert ruler["length"] == "25"
    assert ruler["unit"] == "mm"
    assert (tmp_path / "out" / ruler["image"]).exists()
    assert [mark["x"], mark["y"], mark["change"]] == ["5", "6", "added"]


def test_an_edit_sets_one_field_and_says_who_and_when(program):
    outline = program.draw()
    store = program.settle().review.annotations.store
    before = store.edits_on([outline.image])
    program.review.labelling.relabel(margin="obscured")
    program.settle()
    (edit,) = [edit for edit in store.edits_on([outline.image]) if edit not in before]
    assert edit.record == outline.id
    assert edit.field == "margin"
    assert edit.author == program.review.reader
    assert edit.time >= max(earlier.time for earlier in before)


def test_typing_is_saved_at_each_letter_and_undone_as_one_step(program):
    program.draw(notes="old")
    for text in ("n", "ne", "new"):
        program.review.labelling.type_notes(text)
        program.settle()
        assert stored_outlines()[0].labels.notes == text
    program.review.undo()
    assert program.outlines[0].labels.notes == "old"


def test_a_finding_keeps_its_number(program):
    first, second, third = (program.draw(centre=(x, 20)) for x in (10, 30, 50))
    program.review.select(second.id)
    program.review.delete()
    assert [outline.number for outline in program.outlines] == [1, 3]

    program.review.select(third.id)
    program.draw(view="MLO")
    program.review.links.toggle_views()
    assert [outline.number for outline in program.outlines] == [1, 3, 3]
    program.review.links.toggle_views()
    assert [outline.number for outline in program.outlines] == [1, 3, 4]
    assert program.outlines[0] == first


def test_a_tables_rows_keep_their_numbers_too(start, images):
    rows = [ring_row(name, "A-CC.dcm", 4, (x, 20)) for name, x in (("a", 10), ("b", 30), ("c", 50))]
    program = start().open(write_rows(images / "t.csv", rows))
    program.review.delete()
    program.draw(centre=(30, 50))
    assert [outline.number for outline in program.outlines] == [2, 3, 4]


def test_linking_loses_no_label_and_then_shares_the_findings(program):
    program.draw(diagnosis="malignant", birads="4", margin="obscured", notes="on CC")
    program.draw(view="MLO", proof="biopsy", birads="5", margin="spiculated", notes="on MLO")
    program.review.links.toggle_views()
    cc, mlo = program.outlines
    assert cc.finding == mlo.finding
    assert [cc.labels.diagnosis, cc.labels.proof] == [mlo.labels.diagnosis, mlo.labels.proof] == ["malignant", "biopsy"]
    assert [cc.labels.birads, cc.labels.margin, cc.labels.notes] == ["4", "obscured", "on CC"]
    assert [mlo.labels.birads, mlo.labels.margin, mlo.labels.notes] == ["5", "spiculated", "on MLO"]

    program.review.labelling.relabel(birads="6")
    assert [outline.labels.birads for outline in program.outlines] == ["6", "6"]
    program.review.links.toggle_views()
    assert [outline.labels.diagnosis for outline in program.outlines] == ["malignant", ""]


def test_a_finding_shows_its_diagnosis_when_only_its_other_view_is_open(program, start, images):
    program.draw()
    program.draw(view="MLO")
    program.review.links.toggle_views()
    program.review.labelling.relabel(diagnosis="malignant")
    program.close()
    assert start().open(images / "A-CC.dcm").outlines[0].labels.diagnosis == "malignant"


def test_two_instances_keep_each_others_work(program, start, images):
    shared = program.draw()
    program.settle()
    other = start().open(images)
    program.review.labelling.relabel(margin="obscured", diagnosis="benign")
    for x in (5, 15, 25):
        program.review.case_editor.mark(program.image(), (x, 5), present=True)
    program.settle()
    alerts = []
    other.review.annotations.conflicted.connect(lambda: alerts.append(True))
    other.review.labelling.relabel(shape="oval", diagnosis="malignant")
    other.review.case_editor.mark(other.image(), (50, 50), present=True)
    other.settle()

    third = start().open(images)
    labels = third.review.findings.outline(shared.id).labels
    assert [labels.shape, labels.margin] == ["oval", "obscured"]
    assert len(third.review.findings.marks(third.image()).added) == 4
    assert [{one.kept.value, one.other.value} for one in third.conflicts] == [{"benign", "malignant"}]
    assert alerts == [True]


def test_undo_does_not_take_back_what_another_instance_has_set_since(program, start, images):
    program.draw(diagnosis="benign")
    program.settle()
    other = start().open(images)
    other.review.labelling.relabel(diagnosis="malignant")
    other.settle()
    program.review.refresh()
    program.settle().review.undo()
    assert program.outlines[0].labels.diagnosis == "malignant"
    assert "passed over" in program.said[-1]


def test_other_sizes_are_offered_after_a_restart(start, phantom, tmp_path):
    phantom.save(tmp_path / "a.dcm", "A")
    program = start().open(tmp_path / "a.dcm")
    program.review.outline_at(program.image(), tuple(phantom.masses[1][0].centroid.tolist()))
    best = program.settle().review.selected.contour
    program.close()

    again = start().open(tmp_path / "a.dcm")
    again.review.step_size(1)
    assert again.settle().review.selected.contour != best
    again.review.step_size(-1)
    assert again.settle().review.selected.contour == best


def test_a_folders_pixel_size_goes_only_to_images_of_the_same_dimensions(start, tmp_path):
    for seed, (patient, size) in enumerate((("A", 64), ("B", 64), ("C", 96))):
        small_image(tmp_path / "plain" / f"{patient}.dcm", seed, patient, sized=False, size=size)
    program = start().open(tmp_path / "plain")
    program.review.set_spacing(program.image(), Spacing(0.3, 0.3), for_folder=True)
    assert program.go("B").image().spacing.row_mm == 0.3
    assert not program.go("C").image().spacing.known


def test_a_file_replaced_by_another_patients_is_not_hung(start, tmp_path):
    images = small_cases(tmp_path / "images", "ABC")
    program = start().open(images)
    os.replace(small_image(tmp_path / "x.dcm", 99, "OTHER"), images / "C-CC.dcm")  # noqa: PTH105
    program.go("C")
    assert [pane.image.header.patient for pane in program.review.images.panes if pane.image] == ["C"]
    assert "has been replaced" in program.said[-1]


def test_one_id_from_two_issuers_is_two_patients(start, tmp_path):
    for seed, (date, issuer) in enumerate((("20240101", "North"), ("20230101", "South"), ("20220101", ""))):
        small_image(tmp_path / "images" / f"{seed}.dcm", seed, "178", date=date, IssuerOfPatientID=issuer)
    program = start().open(tmp_path / "images").go("178")
    assert program.review.images.prior.date == "2022-01-01"


def test_a_linked_folder_is_read_once_and_a_link_upwards_not_at_all(start, tmp_path):
    for seed, name in enumerate(("in/A", "elsewhere/B", "C")):
        small_image(tmp_path / f"{name}.dcm", seed, name[-1])
    for name, target in (("linked", "../elsewhere"), ("again", "../elsewhere"), ("up", ".."), ("self", ".")):
        (tmp_path / "in" / name).symlink_to(target)
    cases = start().open(tmp_path / "in").review.scanner.worklist.cases
    assert [(case.title, len(case.views)) for case in cases] == [("A", 1), ("B", 1)]


def test_reading_blind_hides_a_rows_labels_even_on_my_own_contour_of_it(start, images):
    rows = [ring_row("a", "A-CC.dcm", diagnosis="malignant"), ring_row("b", "A-CC.dcm", centre=(45, 45))]
    program = start().open(write_rows(images / "t.csv", rows))
    program.review.correct("Redraw", circle(9, (20, 20)))
    program.review.visibility.switch(Mode.BLIND, True)
    assert [(outline.row.name, outline.labels.diagnosis) for outline in program.outlines] == [("a", "")]


def test_undo_takes_back_a_pixel_size_and_another_instance_learns_of_it(program, start, images):
    program.draw(diagnosis="malignant")
    other = start().open(images)
    program.review.set_spacing(program.image(), Spacing(0.7, 0.7), for_folder=False)
    program.settle()
    other.review.refresh()
    assert other.settle().image().spacing.row_mm == 0.7
    program.review.undo()
    assert program.settle().image().spacing.row_mm == 0.5
    assert program.outlines[0].labels.diagnosis == "malignant"


def test_undoing_an_outline_does_not_take_later_work_from_elsewhere_with_it(program, start, images):
    program.draw()
    program.settle()
    other = start().open(images)
    other.review.labelling.relabel(diagnosis="malignant")
    other.settle()
    program.review.refresh()
    program.settle().review.undo()
    assert [outline.labels.diagnosis for outline in program.outlines] == ["malignant"]


def test_a_blind_readers_numbers_do_not_give_a_tables_row_away(start, images):
    program = start().open(write_rows(images / "t.csv", [ring_row("1", "A-CC.dcm")]))
    program.review.visibility.switch(Mode.BLIND, True)
    assert program.draw(centre=(45, 45)).number == 1


def test_unlinking_takes_back_what_a_view_had_only_through_the_link(start, tmp_path):
    program = start().open(small_cases(tmp_path, "A"))
    program.draw(mass_density="high", associated="skin thickening", birads="5")
    program.draw(view="MLO", birads="3")
    program.review.links.toggle_views()
    program.review.labelling.relabel(proof="biopsy")
    program.review.links.toggle_views()
    mass, node = (one.labels for one in program.outlines)
    assert (mass.mass_density, mass.associated, mass.birads) == ("high", "skin thickening", "5")
    assert (node.mass_density, node.associated, node.birads) == ("", "", "3")
    assert mass.proof == node.proof == "biopsy"


def test_deleting_the_described_view_leaves_the_description(start, tmp_path):
    program = start().open(small_cases(tmp_path, "A"))
    described = program.draw(shape="irregular", margin="spiculated")
    program.draw(view="MLO")
    program.review.links.toggle_views()
    program.review.select(described.id)
    program.review.delete()
    assert [(one.labels.shape, one.labels.margin) for one in program.outlines] == [("irregular", "spiculated")]
