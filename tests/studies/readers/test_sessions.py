import csv
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from mammoview.batch.background import Background
from mammoview.batch.running import Batch
from mammoview.imaging.files import ImageFile
from mammoview.library.importing import add_source
from mammoview.model.errors import FileError, MammoviewError
from mammoview.store.library import Library
from mammoview.studies.readers.analysis import analyse_ratings
from mammoview.studies.readers.collecting import collect_ratings
from mammoview.studies.readers.plan import Plan
from mammoview.studies.readers.planning import plan_reader_study
from mammoview.studies.readers.reading import Reading
from mammoview.studies.readers.session import ReaderSession
from tests.reader_study import small_study


@pytest.fixture(scope="module")
def made(tmp_path_factory, table, demo):
    return small_study(tmp_path_factory.mktemp("readers"), table, demo, as_written=True)


@pytest.fixture
def study(made, tmp_path):
    """Away from its library, which a study no longer needs."""
    return shutil.copytree(made, tmp_path / "study")


def session_of(folder, reader="Ann"):
    return ReaderSession(folder / f"{reader}.mvread")


def rows_of(table):
    with table.open() as file:
        return list(csv.DictReader(file))


def test_a_mass_is_one_case_with_its_views_and_the_images_own_pixels(study, table):
    plan = Plan.read(study)
    cases = {case.name: case for case in plan.cases}
    assert cases["p1-0"].rows == ["p1-CC-0", "p1-MLO-0"]
    assert cases["p1-0"].patient == cases["p1-1"].patient != cases["p2-0"].patient
    assert sorted(plan.orders["Ann"]) == sorted(plan.orders["Bo"]) == [1, 2, 3, 4]

    session = session_of(study / "handout")
    view = session.views[0]
    name = next(case.name for case in plan.cases if case.number == session.case)
    original = ImageFile(table.parent / ("1.png" if name.startswith("p1") else "3.png")).read(0)
    x, y = view.contour.centroid.astype(int)
    near = np.s_[y - 20 : y + 20, x - 20 : x + 20]
    assert (view.image.pixels[near] == original.grey.to_levels(original.pixels)[near]).all()


def test_the_handout_holds_no_name_and_no_truth(study):
    held = b"".join(path.read_bytes() for path in (study / "handout").iterdir())
    assert not any(word in held for word in (b"p1-CC", b"p2-CC", b".png", b"patient 1", b"lesions.csv"))
    session = session_of(study / "handout")
    first = session.case
    session.rate(1)
    session.rate(2)
    assert session.truth_of(first) == ""
    assert not session.is_teaching
    assert session.score.sentence == ""


def test_no_patient_of_the_study_is_a_reference_for_any_case(made, table, tmp_path):
    library = shutil.copy(made.parent / "library.mvlib", tmp_path)
    others = set(Library(library).ids())
    add_source(library, table, batch=Batch(jobs=1))
    plan = plan_reader_study(table, library, "Ann, Bo", tmp_path / "again", k=100, batch=Batch(jobs=1)).plan
    assert plan.settings["references_withheld"] == 6
    assert {key for case in plan.cases for key in case.references} <= others
    assert plan.orders == Plan.read(made).orders  # The seed is the same.


def test_what_cannot_be_a_study_is_refused_and_leaves_nothing(made, table, tmp_path):
    library = made.parent / "library.mvlib"
    with pytest.raises(FileError, match="already holds a study"):
        plan_reader_study(table, library, ["Cy"], made)
    with pytest.raises(MammoviewError, match="two readers are named ann"):
        plan_reader_study(table, library, ["Ann", "ANN"], tmp_path / "new")
    with pytest.raises(FileError, match="needs 2 or more of each"):
        plan_reader_study(table, library, ["Ann"], tmp_path / "new", cases=3)
    assert not (tmp_path / "new").exists()


def test_the_aid_follows_the_first_rating_and_is_the_same_for_all(study):
    seen = {}
    for reader in ("Ann", "Bo"):
        session = session_of(study / "handout", reader)
        while session.unfinished:
            assert session.aid is None
            session.rate(30)
            aid = (session.aid.verdict, session.aid.matches.answer.neighbours)
            assert len(aid[1]) == 5
            assert seen.setdefault(session.case, aid) == aid
            session.rate(40)
        with pytest.raises(MammoviewError, match="locked"):
            session.rate(50)


def test_a_session_resumes_and_a_second_window_cannot_rate_again(study):
    first = session_of(study / "handout")
    second = session_of(study / "handout")
    for bad in (101, -1, 2.5, "7", None):
        with pytest.raises(MammoviewError, match="whole number"):
            first.rate(bad)
    first.rate(0)
    assert session_of(study / "handout").step == "aided"
    with pytest.raises(FileError, match="already rated"):
        second.rate(99)
    assert second.ratings_of(second.case).unaided == 0


def test_time_counts_only_in_front_and_outlasts_the_sitting(study):
    background = Background(lambda call: None)
    queue = background.queue()
    now = [0.0]

    def sit(seconds):
        reading = Reading(queue, background.messages, lambda: now[0])
        reading.open(study / "handout" / "Ann.mvread")
        queue.finish()
        now[0] += 100
        reading.watch(True)
        now[0] += seconds
        return reading

    sit(7).finish()
    reading = sit(5)
    reading.changed.connect(reading.save_time)  # As the window does.
    reading.rate(20)
    reading.rate(90)  # While the first is being stored, so it was not meant for the second step.
    queue.finish()
    background.close()
    assert session_of(study / "handout").file.seconds_on(reading.page.case, "aided") == 0
    assert [(one.rating, one.seconds) for one in session_of(study / "handout").file.ratings()] == [(20, 12)]


def test_sessions_from_other_machines_become_the_report(study, tmp_path):
    truths = {case.number: case.truth for case in Plan.read(study).cases}
    for reader in ("Ann", "Bo"):
        session = session_of(shutil.copytree(study / "handout", tmp_path / reader), reader)
        while session.unfinished:
            session.rate(50, 3.0)
            session.rate(90 if truths[session.case] == "malignant" else 10, 4.0)
    collect_ratings(study, [tmp_path / "Ann" / "Ann.mvread"])
    collected = collect_ratings(study, [tmp_path / "Bo"])
    report, _ = analyse_ratings(collected.table)
    assert collected.finished == {"Ann": 4, "Bo": 4}
    assert report.summary["auc"] == {"unaided": 0.5, "aided": 1.0}
    assert report.settings["seed"] == 0
    assert [one.name for one in report.inputs] == ["ratings.csv", "lesions.csv", "library.mvlib"]


def test_two_ratings_of_one_step_are_never_chosen_between_silently(study, tmp_path, command):
    laptop = shutil.copytree(study / "handout", tmp_path / "laptop")
    session_of(laptop).rate(20)
    session_of(study / "handout").rate(70)
    status, _, errors = command("reader-study", "collect", study, laptop)
    assert status == 1
    assert "rated 20 at" in errors
    with pytest.raises(FileError, match="20 and 70"):
        analyse_ratings(study / "ratings.csv")
    assert command("reader-study", "collect", study, laptop, "--keep-first")[0] == 0
    assert [row["rating"] for row in rows_of(study / "ratings.csv")] == ["20"]
    assert command("reader-study", "collect", study)[0] == 0
    assert [row["dropped"] for row in rows_of(study / "ratings.csv")] == ["70"]


def test_files_of_another_study_are_refused(study, tmp_path):
    returned = shutil.move(study / "handout" / "Ann.mvread", tmp_path)
    with pytest.raises(FileError, match=r"needs the study's cases\.mvcases"):
        ReaderSession(returned)
    (study / "handout" / "Bo.mvread").unlink()
    replace(Plan.read(study), id="other").write(study)
    (tmp_path / "junk.mvread").write_text("not a database")
    collected = collect_ratings(study, [returned, tmp_path / "junk.mvread"])
    assert [row.cause for row in collected.skipped] == [
        "is a session of another study",
        "not a mammoview reader's session",
    ]
    with pytest.raises(FileError, match="another study"):
        session_of(study / "handout")


def test_the_manuals_python_runs(made, table, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(table.parent, tmp_path / "examples"))
    shutil.copy(made.parent / "library.mvlib", "masses.mvlib")
    manual = (Path(__file__).parents[3] / "docs" / "reader-studies.md").read_text("utf-8")
    exec(manual.split("```python")[1].split("```")[0].replace('report.write("trial/report")', ""), {})
    assert len(rows_of(Path("trial/ratings.csv"))) == 16
