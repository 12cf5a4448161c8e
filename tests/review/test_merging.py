"""Work that goes between stores in annotation files."""

import json

import pytest

from mammoview.exchange.annotation_file import read_annotations
from mammoview.model.errors import FileError
from mammoview.review import merging
from mammoview.review.visibility import Mode
from mammoview.store.pseudonyms import reader_pseudonym
from tests.headless import ring_row, small_cases
from tests.making import circle, read_rows, write_rows


@pytest.fixture
def images(tmp_path):
    return small_cases(tmp_path / "images")


@pytest.fixture
def file(tmp_path):
    return tmp_path / "sent.mvann"


@pytest.fixture
def me(start, images):
    return start().open(images)


@pytest.fixture
def colleague(start, images, tmp_path):
    return start("colleague", tmp_path / "colleague.sqlite").open(images)


@pytest.fixture
def my_laptop(start, images, tmp_path):
    return start(store=tmp_path / "laptop.sqlite").open(images)


def readings(program):
    return [(outline.author, outline.labels.diagnosis) for outline in program.outlines]


def test_a_key_pressed_on_a_colleagues_finding_makes_my_own_copy(me, colleague, file):
    colleague.draw(diagnosis="malignant", margin="spiculated")
    assert colleague.send_to(me, file).added == 1
    me.go("B").go("A").review.labelling.relabel(diagnosis="benign")
    assert readings(me) == [(me.review.reader, "benign"), ("colleague", "malignant")]
    assert me.review.selected.labels.margin == "spiculated"
    assert "your own copy" in me.said[-1]

    me.review.select(me.outlines[1].id)
    me.review.labelling.relabel(diagnosis="normal")
    me.send_to(colleague, file)
    assert readings(colleague) == [("colleague", "malignant"), (me.review.reader, "normal")]


def test_deleting_a_colleagues_finding_only_hides_it_from_me(me, colleague, file):
    colleague.draw()
    colleague.send_to(me, file)
    me.review.select_next()
    me.review.delete()
    colleague.send_to(me, file)
    me.send_to(colleague, file)
    assert me.outlines == []
    assert len(colleague.outlines) == 1


def test_an_old_file_reverts_nothing_and_a_second_merge_changes_nothing(me, colleague, file, tmp_path):
    colleague.draw(diagnosis="benign")
    colleague.send_to(me, tmp_path / "old.mvann")
    colleague.review.labelling.relabel(diagnosis="normal")
    colleague.review.labelling.relabel(diagnosis="malignant")
    assert colleague.send_to(me, file) == merging.Merged(added=0, changed=1, conflicts=0)
    for path in (tmp_path / "old.mvann", file):
        assert me.merge(path) == merging.Merged(added=0, changed=0, conflicts=0)
        assert colleague.merge(path) == merging.Merged(added=0, changed=0, conflicts=0)
    assert readings(me) == readings(colleague) == [("colleague", "malignant")]


def test_edits_of_different_fields_combine_and_those_of_one_are_listed(me, my_laptop, file):
    me.draw()
    me.send_to(my_laptop, file)
    my_laptop.review.select_next()
    me.review.labelling.relabel(diagnosis="benign", shape="oval")
    my_laptop.review.labelling.relabel(diagnosis="malignant", margin="obscured")
    assert my_laptop.send_to(me, file).conflicts == 1
    labels = me.outlines[0].labels
    assert [labels.diagnosis, labels.shape, labels.margin] == ["benign", "oval", "obscured"]

    (conflict,) = me.conflicts
    merging.settle(me.review, conflict, take_other=True)
    assert me.send_to(my_laptop, file).conflicts == 0
    assert readings(me) == readings(my_laptop) == [(me.review.reader, "malignant")]


def test_a_deletion_elsewhere_does_not_silently_take_a_finding_that_i_have_edited_since(me, my_laptop, file):
    edited = me.draw()
    me.draw(centre=(45, 45))
    me.send_to(my_laptop, file)
    for _ in range(2):
        my_laptop.review.select_next()
        my_laptop.review.delete()
    me.review.select(edited.id)
    me.review.labelling.relabel(diagnosis="malignant")
    my_laptop.send_to(me, file)
    assert [outline.id for outline in me.outlines] == [edited.id]
    assert [conflict.kept.field for conflict in me.conflicts] == ["deleted"]


def test_two_readers_corrections_of_one_row_stand_side_by_side(me, colleague, images, file):
    table = write_rows(images / "t.csv", [ring_row("1", "A-CC.dcm", diagnosis="benign")])
    colleague.open(table).review.labelling.relabel(diagnosis="malignant")
    me.open(table)
    assert colleague.send_to(me, file).conflicts == 0
    assert readings(me) == [("lesion table", "benign"), ("colleague", "malignant")]

    me.review.visibility.switch(Mode.BLIND, True)
    assert me.outlines == []


def test_the_approved_contour_is_exported_and_votes_alone(me, colleague, images, file, command, tmp_path):
    colleague.draw(9, diagnosis="malignant")
    me.draw(8, diagnosis="benign")
    colleague.send_to(me, file)
    me.review.select_next()
    me.review.approve()
    me.settle()

    assert "since colleague's is approved" in command("export", images, "-o", tmp_path / "one")[1]
    assert [row["author"] for row in read_rows(tmp_path / "one" / "lesions.csv")] == [reader_pseudonym("colleague")]
    command("export", images, "-o", tmp_path / "both", "--every-reader")
    assert [row["approved"] for row in read_rows(tmp_path / "both" / "lesions.csv")].count("yes") == 1
    command("library", "add", tmp_path / "l.mvlib", tmp_path / "both")
    assert "1 malignant, 1 excluded" in command("library", "info", tmp_path / "l.mvlib")[1]


def test_an_approval_lapses_when_the_contour_changes(me, colleague, file):
    colleague.draw()
    colleague.send_to(me, file)
    me.review.select_next()
    me.review.approve()
    assert me.outlines[0].approved
    colleague.review.correct("Redraw", circle(12, (20, 20)))
    colleague.send_to(me, file)
    assert not me.outlines[0].approved


def test_notes_and_a_tables_ids_stay_out_of_the_file(me, colleague, images, file):
    me.open(write_rows(images / "t.csv", [ring_row("MRN-4711", "A-CC.dcm", notes="Jane")]))
    me.review.labelling.relabel(notes="Doe", diagnosis="benign")
    me.send_to(colleague, file, notes=False)
    assert [word for word in ("Jane", "Doe", "4711", "t.csv") if word in file.read_text()] == []


def test_kinds_and_records_that_are_not_known_here_are_passed_on_whole(me, colleague, file):
    outline = me.draw()
    me.send_to(colleague, file)
    document = json.loads(file.read_text())
    other = {"image": outline.image, "author": "a", "time": 1.0, "replaces": []}
    document["edits"] += [
        other | {"id": "k", "record": outline.finding, "field": "kind", "value": "distortion"},
        other | {"id": "a", "record": "assessment/1", "field": "category left", "value": "4A"},
    ]
    file.write_text(json.dumps(document))
    colleague.merge(file)
    colleague.send_to(me, file)
    assert me.outlines[0].kind == "distortion"
    assert me.review.annotations.records.values("assessment/1") == {"category left": "4A"}


@pytest.mark.parametrize(
    ("field", "value"),
    [("diagnosis", "maybe"), ("contour", {"points": [[0, 0]]}), ("made", 3), ("number", "x"), ("ruler", {"frame": 0})],
)
def test_a_file_with_a_value_that_could_not_be_shown_is_refused_whole(file, field, value):
    edit = {
        "id": "1",
        "record": "r",
        "field": field,
        "value": value,
        "image": "i",
        "author": "",
        "time": 0,
        "replaces": [],
    }
    file.write_text(json.dumps({"format": "mammoview annotations", "version": 2, "edits": [edit]}))
    with pytest.raises(FileError, match=r"sent\.mvann"):
        read_annotations(file)
