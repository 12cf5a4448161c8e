"""A study's assessment and its summary in the worklist, with no window."""

import json
import shutil

import pytest

from mammoview.exchange.annotation_file import read_annotations, write_annotations
from mammoview.model.assessment import most_serious
from mammoview.model.edits import Edit
from mammoview.model.errors import FileError
from mammoview.review import merging
from mammoview.review.renaming import rename_reader
from mammoview.review.reporting import listing
from mammoview.review.reporting.reporter import Reporter
from mammoview.review.reporting.summaries import Summaries, Summary
from mammoview.review.reporting.wording import report_text
from mammoview.review.visibility import Mode
from tests.headless import ring_row, small_cases, small_image
from tests.making import read_rows, write_rows


@pytest.fixture
def cases(tmp_path):
    """A has both breasts, and B the left."""
    folder = tmp_path / "cases"
    folder.mkdir()
    small_image(folder / "A-right.dcm", 9, "A", "ML", ImageLaterality="R")
    return small_cases(folder)


@pytest.fixture
def read(start):
    def open_with_reports(*paths, reader="", store=None):
        program = start(reader, store)
        program.reporter = Reporter(program.review)
        program.summaries = Summaries(program.review, program.reporter.study)
        return program.open(*paths)

    return open_with_reports


def finish(program, composition="b"):
    program.reporter.set_composition(composition)
    program.settle().reporter.finish(lambda report: None)
    return program.settle().reporter.assessment


def categories(program):
    return {breast.side: breast.category for breast in program.reporter.assessment.breasts}


def summary(program, title="A"):
    return program.settle().summaries.of(program.case(title))


def test_the_hierarchy_puts_incomplete_above_known_cancer_and_below_suspicious():
    assert most_serious(["2", "6", "3", "1"]) == "6"
    assert most_serious(["6", "0"]) == "0"
    assert most_serious(["0", "4A", ""]) == "4A"


def test_a_normal_study_is_final_until_it_changes_and_finish_is_one_step_of_undo(read, cases):
    program = read(cases)
    assert finish(program).status == "final"
    assert summary(program) == Summary("final", (), (("R", "1"), ("L", "1")))
    program.draw()
    assert categories(program) == {"R": "1", "L": ""}
    assert summary(program) == Summary("draft", ("mass",), (("R", "1"),))
    program.review.undo()
    assert summary(program).status == "final"
    program.review.undo()
    assert summary(program) == Summary("draft")


@pytest.mark.parametrize(
    ("of_finding", "of_breast", "problem"),
    [("", "", "no category"), ("4A", "3", "lower than"), ("2", "1", "has a finding"), ("0", "6", "lower than")],
)
def test_a_report_that_contradicts_its_findings_is_not_final(read, cases, of_finding, of_breast, problem):
    program = read(cases)
    program.draw(birads=of_finding)
    program.reporter.set_category("L", of_breast)
    assessment = finish(program)
    assert assessment.status == "draft"
    assert problem in " ".join(assessment.problems)
    assert report_text(program.reporter.report).startswith("DRAFT")


def test_a_breast_follows_its_findings_and_its_recommendation_follows_its_category(read, cases):
    program = read(cases)
    program.draw(birads="3")
    program.reporter.set_recommendation("L", "See again in May")
    assert "Left breast: See again in May." in report_text(program.reporter.report)
    program.draw(10, (44, 44), birads="4C")
    assert finish(program).overall == "4C"
    text = report_text(program.reporter.report)
    assert "finding 2: Mass, 10 × 10 mm, seen on CC." in text
    assert "Left breast: Tissue diagnosis." in text
    assert "May" not in text


def test_a_tables_category_counts_only_once_the_reader_has_given_it(read, cases):
    write_rows(cases.parent / "rows.csv", [ring_row("r", cases / "B-CC.dcm", birads="5")])
    program = read(cases.parent / "rows.csv")
    assert program.reporter.assessment.findings == []
    program.review.labelling.relabel(shape="round")
    assert finish(program).problems == ("Finding 1 has no category of yours.",)
    program.review.labelling.relabel(birads="5")
    assert finish(program).status == "final"
    assert summary(program, "B") == Summary("final", ("mass",), (("L", "5"),))


def test_a_colleagues_category_is_never_the_readers_and_is_hidden_when_blind(read, cases, tmp_path):
    ann = read(cases, reader="ann", store=tmp_path / "ann.sqlite")
    ann.draw(birads="5")
    ann.reporter.set_comment("Jane Doe rang")
    finish(ann)
    bob = read(cases, reader="bob")
    ann.send_to(bob, tmp_path / "ann.mvann", notes=False)
    assert "Jane" not in (tmp_path / "ann.mvann").read_text()
    assert summary(bob) == Summary()
    assert bob.reporter.colleagues["ann"].overall == "5"
    bob.review.select(bob.outlines[0].id)
    bob.review.labelling.relabel(shape="oval")
    assert categories(bob) == {"R": "", "L": ""}
    bob.review.visibility.switch(Mode.BLIND, True)
    assert bob.reporter.colleagues == {}


def test_it_stays_with_renamed_files_and_without_a_view_but_with_no_other_study(read, cases, tmp_path):
    first = read(cases)
    finish(first, "c")
    first.close()
    moved = tmp_path / "moved"
    moved.mkdir()
    shutil.copy(cases / "A-MLO.dcm", moved / "1.dcm")
    shutil.copy(cases / "A-right.dcm", moved / "2.dcm")
    small_image(moved / "same-pixels-earlier.dcm", 1, "A", "MLO", "20200101")
    small_image(moved / "same-pixels-other.dcm", 1, "Z", "MLO")
    program = read(moved).go("A")
    assert program.reporter.assessment.status == "final"
    assert program.reporter.assessment.composition == "c"
    program.review.open_case(program.review.images.prior)
    assert program.settle().reporter.assessment.status == "unread"
    assert program.go("Z").reporter.assessment.status == "unread"


def test_a_view_that_arrives_later_makes_it_a_draft(read, cases):
    finish(read(cases))
    small_image(cases / "B-late.dcm", 30, "A", "XCCL")
    assert summary(read(cases)).status == "draft"


def test_a_breast_that_has_not_loaded_or_cannot_be_read_is_not_called_negative(read, cases):
    broken = cases / "A-right.dcm"
    program = read(cases).go("B")
    program.review.cache.clear()
    broken.write_bytes(broken.read_bytes()[:-3000])
    program.review.open_case(program.case("A"))
    program.reporter.finish(lambda report: None)
    assert "still loading" in program.said[-1]
    assert set(categories(program.settle()).values()) == {""}
    assert "could not be read" in " ".join(finish(program).problems)
    assert categories(program) == {"R": "", "L": ""}


def test_a_merge_gives_one_conflict_and_reaches_a_case_that_is_not_open(read, cases, tmp_path):
    here = read(cases, reader="ann")
    finish(here, "a")
    there = read(cases, reader="ann", store=tmp_path / "laptop.sqlite")
    finish(there, "d")
    there.send_to(here.go("B"), tmp_path / "laptop.mvann")
    assert summary(here).status == "draft"
    (conflict,) = here.conflicts
    merging.settle(here.review, conflict, take_other=True)
    assert here.conflicts == []
    assert summary(here).status == "final"
    assert here.go("A").reporter.assessment.composition == "d"


def test_it_is_one_readers_and_follows_their_new_name_and_back(read, cases):
    program = read(cases, reader="ann")
    program.draw(birads="2")
    finish(program)
    for old, new in (("ann", "Dr Ann"), ("Dr Ann", "ann")):
        program.review.set_reader(new)
        assert summary(program) == Summary()
        rename_reader(program.review, old, new)
        assert summary(program).status == "final"
        assert program.reporter.colleagues == {}
        assert program.conflicts == []


def test_teaching_mode_withholds_the_report_and_the_lists_categories(read, cases):
    program = read(cases)
    outline = program.draw(birads="5")
    program.review.visibility.switch(Mode.TEACHING, True)
    assert program.reporter.report is None
    assert summary(program) == Summary("draft")
    program.review.teaching.rate(outline, 10, has_library=False)
    assert program.reporter.report


@pytest.mark.parametrize(("field", "value"), [("category", "7"), ("composition", 2), ("recommendation", "biopsy")])
def test_a_file_with_an_impossible_assessment_is_refused(tmp_path, field, value):
    write_annotations(tmp_path / "bad.mvann", [Edit("assessment/x/ann", field, value, "image", "ann", 1.0)])
    with pytest.raises(FileError):
        read_annotations(tmp_path / "bad.mvann")


def test_after_a_restart_the_list_and_its_table_need_no_image_decoded(read, cases, command, tmp_path, monkeypatch):
    program = read(cases)
    finish(program)
    program.go("B").draw(birads="4A", shape="oval")
    program.reporter.set_comment("Jane Doe rang")
    finish(program, "d")
    program.review.open_case(program.case("A"))
    program.settle().close()

    again = read(cases)
    assert summary(again, "B") == Summary("final", ("mass",), (("L", "4A"),))
    ordered = listing.in_order(again.review.scanner.worklist.cases, "category", again.summaries.of)
    assert [case.title for case in ordered] == ["B", "A"]

    with monkeypatch.context() as patch:
        patch.delattr("mammoview.imaging.files.ImageFile.read")
        studies = json.loads(command("worklist", cases, "--json")[1])
        command("worklist", cases, "-o", tmp_path / "list.csv")
    assert [study["report"]["overall"] for study in studies] == ["1", "4A"]
    rows = read_rows(tmp_path / "list.csv")
    assert [(row["side"], row["category"]) for row in rows] == [("R", "1"), ("L", "1"), ("L", "4A")]
    assert rows[2]["description"] == "oval mass"
    assert rows[2]["diameter_mm"] == "8"
    assert rows[2]["patient"].startswith("h-")
    assert not any(word in (tmp_path / "list.csv").read_text() for word in ("Jane", "2024", program.review.reader))

    command("worklist", cases.rename(tmp_path / "renamed"), "-o", tmp_path / "named.csv", "--keep-identity")
    last = read_rows(tmp_path / "named.csv")[2]
    assert (last["patient"], last["status"], last["comment"]) == ("B", "final", "Jane Doe rang")


def test_a_finish_that_is_refused_changes_nothing(read, cases):
    program = read(cases)
    program.reporter.finish(lambda report: None)
    assert summary(program) == Summary()


def test_a_breast_is_not_negative_before_all_its_images_were_on_screen(read, cases):
    small_image(cases / "A-extra.dcm", 11, "A", "XCCL")
    program = read(cases)
    assert finish(program).status == "draft"
    assert "L XCCL" in [slot.view.header.position for slot in program.review.images.slots]
    assert finish(program).status == "final"


def test_a_report_that_is_finished_anew_is_amended(read, cases):
    program = read(cases)
    assert not finish(program).is_amended
    assert not finish(program).is_amended
    assert finish(program, "c").is_amended
    assert report_text(program.reporter.report).startswith("AMENDED")


def test_normal_tissue_with_a_suspicious_category_is_no_final_report(read, cases):
    program = read(cases)
    program.draw(birads="5")
    finish(program)
    program.review.labelling.relabel(diagnosis="normal")
    assert program.reporter.assessment.status == "draft"


def test_a_study_can_be_finished_again_after_undoing_that(read, cases):
    program = read(cases)
    finish(program)
    program.review.undo()
    assert program.reporter.assessment.status == "draft"
    assert finish(program).status == "final"
    assert categories(program) == {"R": "1", "L": "1"}


def test_the_reader_is_warned_once_when_a_final_report_becomes_a_draft(read, cases):
    program = read(cases)
    finish(program)
    assert not [said for said in program.said if "draft again" in said]
    program.draw()
    program.reporter.set_composition("c")
    assert len([said for said in program.settle().said if "draft again" in said]) == 1


def test_the_warning_of_a_reopened_report_comes_after_the_commands_own_message(read, cases):
    program = read(cases)
    finish(program)
    program.reporter.set_composition("d")
    assert "draft again" in program.settle().said[-1]


def test_no_warning_of_a_reopened_report_follows_the_reader_to_another_case(read, cases):
    program = read(cases)
    program.go("B").draw()
    finish(program.go("A"))
    program.go("B")
    assert not [said for said in program.settle().said if "draft again" in said]


@pytest.mark.parametrize(
    ("name", "word", "other_word"),
    [
        ("shape", "oval", "irregular"),
        ("margin", "circumscribed", "spiculated"),
        ("mass_density", "low", "high"),
        ("birads", "4A", "5"),
    ],
)
def test_linked_views_that_disagree_are_described_again_before_they_are_reported(read, cases, name, word, other_word):
    program = read(cases).go("B")
    program.draw(view="CC", **{"birads": "5", name: word})
    program.draw(view="MLO", **{"birads": "5", name: other_word})
    program.review.links.toggle_views()
    assert "disagree" in program.said[-1]
    assert finish(program).status == "draft"
    assert other_word in program.said[-1]

    program.review.labelling.describe({name: other_word})
    assert finish(program).status == "final"
    assert getattr(program.reporter.report.findings[0].labels, name) == other_word
