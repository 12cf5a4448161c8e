"""A table's row and the user's corrections combine field by field, in the same way for every command."""

import json
import shutil

import pytest

from mammoview.imaging.files import read_image
from mammoview.library.importing import add_source
from mammoview.library.writer import LibraryWriter
from mammoview.model.labels import Labels
from mammoview.model.spacing import Spacing
from mammoview.review.renaming import rename_reader
from mammoview.store.library import Library
from tests.headless import ring_row, small_cases
from tests.making import circle, read_rows, write_rows


@pytest.fixture
def folder(tmp_path):
    return small_cases(tmp_path / "study")


@pytest.fixture
def exported(command, tmp_path):
    def export(*arguments):
        out = tmp_path / f"out{len(list(tmp_path.iterdir()))}"
        status, _, errors = command("export", *arguments, "-o", out)
        assert status == 0, errors
        return [row | {"mask": out / row["mask"]} for row in read_rows(out / "lesions.csv")]

    return export


def test_every_command_takes_the_correction_and_says_so(start, folder, command, library, tmp_path):
    rows = [ring_row("redrawn", "A-CC.dcm", 5, diagnosis="benign"), ring_row("deleted", "B-CC.dcm")]
    table = write_rows(folder / "t.csv", [*rows, ring_row("untouched", "B-MLO.dcm")])
    program = start().open(table)
    program.review.correct("Redraw", circle(12, (20, 20)))
    program.review.labelling.relabel(diagnosis="malignant")
    program.go("B").review.delete()
    program.close()

    for option, radius, count in (([], 12, 2), (["--as-written"], 5, 3)):
        out = tmp_path / str(radius)
        for arguments in (
            ("segment", table, "-o", out / "masks"),
            ("features", table, "-o", out / "features.csv"),
            ("query", library, table, "-o", out / "answers.jsonl"),
            ("export", table, "-o", out / "export"),
            ("library", "add", out / "l.mvlib", table),
        ):
            status, printed, _ = command(*arguments, *option)
            assert status == 0
            assert ("2 rows were corrected" in printed) == (not option)

        area = pytest.approx(3.07 * radius**2, rel=0.08)
        entries = list(Library(out / "l.mvlib"))
        assert (read_image(out / "masks" / "redrawn.png").pixels > 0).sum() == area
        assert (read_image(out / "export" / "masks" / "redrawn.png").pixels > 0).sum() == area
        assert float(read_rows(out / "features.csv")[0]["area_px"]) == area
        assert entries[0].contour.area == area
        assert entries[0].labels.diagnosis == ("benign" if option else "malignant")
        answers = [json.loads(line) for line in (out / "answers.jsonl").read_text().splitlines()]
        assert len(entries) == len(answers) == len(read_rows(out / "features.csv")) == count


def test_a_label_does_not_freeze_the_rest_of_its_row(start, folder, exported):
    table = write_rows(folder / "t.csv", [ring_row("1", "A-CC.dcm", diagnosis="benign")])
    program = start().open(table)
    program.review.labelling.relabel(birads="3")
    program.close()
    changed = ring_row("1", "A-CC.dcm", 11, diagnosis="malignant")
    (row,) = exported(write_rows(table, [changed]))
    assert row["diagnosis"] == "malignant"
    assert row["birads"] == "3"
    assert row["outline"] == changed["outline"]


def test_an_undone_correction_leaves_the_row_to_its_table(start, folder, exported):
    table = write_rows(folder / "t.csv", [ring_row("1", "A-CC.dcm", diagnosis="benign")])
    program = start().open(table)
    program.review.labelling.relabel(diagnosis="normal")
    program.review.undo()
    program.close()
    write_rows(table, [ring_row("1", "A-CC.dcm", diagnosis="malignant")])
    assert [row["diagnosis"] for row in exported(table)] == ["malignant"]
    assert start().open(folder).outlines == []


@pytest.mark.parametrize(
    "other_row",
    [
        ring_row("1", "A-CC.dcm", centre=(45, 45)),
        ring_row("1", "A-CC.dcm", diagnosis="malignant"),
        ring_row("1", "B-CC.dcm"),
    ],
    ids=["another place", "other labels", "another image"],
)
def test_deleting_a_row_leaves_another_tables_row_of_that_id(start, folder, exported, other_row):
    program = start().open(write_rows(folder / "old.csv", [ring_row("1", "A-CC.dcm")]))
    program.review.delete()
    program.close()
    assert [row["id"] for row in exported(write_rows(folder / "new.csv", [other_row]))] == ["1"]


def test_a_table_written_over_with_other_lesions_takes_no_correction(start, folder, exported):
    table = write_rows(folder / "t.csv", [ring_row(view, f"A-{view}.dcm", lesion="1") for view in ("CC", "MLO")])
    program = start().open(table)
    program.review.labelling.relabel(diagnosis="malignant")
    program.close()
    write_rows(table, [ring_row(view, f"B-{view}.dcm", lesion="1") for view in ("CC", "MLO")])
    assert [row["diagnosis"] for row in exported(table)] == ["", ""]


def test_corrections_follow_a_table_that_is_moved_or_saved_under_another_name(start, folder, exported, tmp_path):
    program = start().open(write_rows(folder / "t.csv", [ring_row("1", "A-CC.dcm", diagnosis="benign")]))
    program.review.labelling.relabel(margin="obscured")
    program.close()
    moved = folder.rename(tmp_path / "moved")
    for table in (moved / "t.csv", shutil.copy(moved / "t.csv", moved / "second version.csv")):
        assert [(row["id"], row["margin"]) for row in exported(table)] == [("1", "obscured")]


def test_an_export_exported_again_has_each_lesion_once(start, folder, exported):
    table = write_rows(folder / "t.csv", [ring_row("1", "A-CC.dcm")])
    program = start().open(table)
    program.review.correct("Redraw", circle(11, (20, 20)))
    program.draw(centre=(45, 45))
    program.close()
    first = exported(table)
    again = exported(first[0]["mask"].parents[1] / "lesions.csv")
    assert [row["outline"] for row in again] == [row["outline"] for row in first]


def test_equal_ids_and_names_in_two_tables_stay_apart(start, folder, exported):
    tables = [
        write_rows(folder / "a.csv", [ring_row("1", "A-CC.dcm", 5, lesion="m")]),
        write_rows(folder / "b.csv", [ring_row("1", "A-MLO.dcm", 10, lesion="m"), ring_row("x", "B-CC.dcm")]),
        write_rows(folder / "c.csv", [ring_row("1", "A-CC.dcm", 5, (45, 45)), ring_row("X", "B-MLO.dcm")]),
    ]
    rows = exported(*tables)
    assert [row["id"] for row in rows] == ["1", "1~2", "1~3", "x", "X"]
    assert len({row["mask"].name.casefold() for row in rows}) == len(rows)
    assert [row["lesion"] for row in rows[:3]] == ["m", "", "m~2"]
    areas = [(read_image(row["mask"]).pixels > 0).sum() for row in rows[:3]]
    assert areas == pytest.approx([75, 75, 300], rel=0.1)

    program = start().open(*tables)
    assert len(program.outlines) == 3
    assert program.review.findings.other_views(program.review.selected) == []


def test_a_pixel_size_set_in_the_window_holds_for_commands(start, folder, command, tmp_path):
    table = write_rows(folder / "t.csv", [ring_row("1", "A-CC.dcm", 10), ring_row("2", "B-CC.dcm", 10)])
    program = start().open(table)
    program.review.set_spacing(program.image(), Spacing(0.25, 0.25), for_folder=False)
    program.close()
    assert "1 row was corrected" in command("features", table, "-o", tmp_path / "f.csv")[1]
    diameters = [float(row["diameter_mm"]) for row in read_rows(tmp_path / "f.csv")]
    assert diameters == pytest.approx([5, 10], rel=0.05)


def test_corrections_follow_a_new_version_of_the_table_and_can_go_on_there(start, folder, exported):
    program = start().open(write_rows(folder / "t.csv", [ring_row("1", "A-CC.dcm", diagnosis="benign", birads="3")]))
    program.review.labelling.relabel(diagnosis="malignant")
    second = write_rows(folder / "t_v2.csv", [ring_row("1", "A-CC.dcm", diagnosis="benign", birads="4")])
    program.settle()
    assert [(row["diagnosis"], row["birads"]) for row in exported(second)] == [("malignant", "4")]

    program.open(second).review.labelling.relabel(birads="5")
    program.close()
    assert [(row["diagnosis"], row["birads"]) for row in exported(second)] == [("malignant", "5")]


def test_another_raters_table_of_the_same_name_keeps_its_own_word(start, folder, command, tmp_path):
    program = start().open(write_rows(folder / "t.csv", [ring_row("1", "A-CC.dcm", diagnosis="benign")]))
    program.review.labelling.relabel(diagnosis="normal")
    program.close()
    other = write_rows(tmp_path / "t.csv", [ring_row("1", "study/A-CC.dcm", diagnosis="malignant")])
    assert "taken as written" in command("library", "add", tmp_path / "l.mvlib", other)[1]
    command("export", other, "-o", tmp_path / "out")
    assert [row["diagnosis"] for row in read_rows(tmp_path / "out" / "lesions.csv")] == ["malignant"]
    assert [entry.labels.diagnosis for entry in Library(tmp_path / "l.mvlib")] == ["malignant"]


def test_an_export_that_is_open_where_it_was_made_takes_edits_from_both_sides(start, folder, exported, tmp_path):
    program = start().open(folder)
    for centre in ((15, 15), (45, 15), (45, 45)):
        program.draw(centre=centre, diagnosis="benign")
    program.settle()
    rows = exported(folder)
    rows[2]["diagnosis"] = "normal"
    table = write_rows(rows[0]["mask"].parents[1] / "lesions.csv", rows)

    relabelled, deleted, typed = program.open(table).outlines
    assert typed.labels.diagnosis == "normal"
    program.review.select(relabelled.id)
    program.review.labelling.relabel(diagnosis="malignant")
    program.review.select(deleted.id)
    program.review.delete()
    assert [outline.labels.diagnosis for outline in program.settle().outlines] == ["malignant", "normal"]
    add_source(tmp_path / "l.mvlib", table)
    assert [entry.labels.diagnosis for entry in Library(tmp_path / "l.mvlib")] == ["malignant", "normal"]

    program.review.select(typed.id)
    program.review.labelling.relabel(diagnosis="benign")
    assert program.review.selected.labels.diagnosis == "benign"

    rows[0]["diagnosis"] = "normal"
    assert program.open(write_rows(table, rows)).outlines[0].labels.diagnosis == "normal"


def test_a_colleagues_import_does_not_revert_my_correction_but_my_own_undo_does(start, folder, tmp_path):
    table = write_rows(folder / "t.csv", [ring_row("1", "A-CC.dcm", diagnosis="benign")])
    program = start().open(table)
    program.review.labelling.relabel(diagnosis="malignant", margin="obscured")
    program.settle()
    library = Library(tmp_path / "l.mvlib", create=True)
    add_source(library.path, table)

    for author in ("colleague", program.review.reader):  # The second stands for my other machine.
        report = add_source(LibraryWriter(library, author), table, as_written=True)
        assert [conflict.field for conflict in report.conflicts] == ["diagnosis"]
    assert [entry.labels.diagnosis for entry in library] == ["malignant"]
    program.review.undo()
    program.settle()
    add_source(library.path, table)
    assert [entry.labels for entry in library] == [Labels("benign")]


def test_a_row_deleted_after_its_import_stops_voting_until_it_is_back(start, folder, tmp_path):
    table = write_rows(folder / "t.csv", [ring_row("1", "A-CC.dcm", diagnosis="benign")])
    add_source(tmp_path / "l.mvlib", table)
    program = start().open(table)
    for command, is_excluded in ((program.review.delete, True), (program.review.undo, False)):
        command()
        program.settle()
        add_source(tmp_path / "l.mvlib", table)
        assert [entry.excluded for entry in Library(tmp_path / "l.mvlib")] == [is_excluded]


def test_a_new_name_can_take_its_work_along(start, folder):
    program = start().open(write_rows(folder / "t.csv", [ring_row("1", "A-CC.dcm", diagnosis="benign")]))
    old_name = program.review.reader
    program.review.labelling.relabel(diagnosis="malignant")
    program.draw(centre=(45, 45))
    program.review.case_editor.add_ruler(program.image(), (1, 1), (9, 9))
    program.review.set_reader("new name")
    rename_reader(program.settle().review, old_name, "new name")
    row, drawn = program.settle().outlines
    assert row.labels.diagnosis == "malignant"
    assert {drawn.reader, drawn.author, program.review.findings.rulers(program.image())[0].author} == {"new name"}
    assert program.conflicts == []
