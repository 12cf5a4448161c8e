"""A lesion's data set and density go wherever the lesion goes."""

import json
import sqlite3
from contextlib import closing
from dataclasses import replace

import pytest

import mammoview
from mammoview.library.entries import deidentified
from mammoview.library.snapshot import LibrarySnapshot
from mammoview.library.writer import LibraryWriter
from mammoview.model.datasets import CBIS_DDSM, CMMD
from mammoview.review.exports import FORMATS
from mammoview.review.reference_context import context_lines, context_of, other_view_of
from mammoview.store.library import Library
from tests.making import dicom, read_rows, rows_of, write_rows

ONE_JOB = mammoview.Batch(jobs=1)
SOURCES = {"p1": {"dataset": "cmmd", "density": "ACR 3"}, "p2": {"dataset": "Our teaching file", "density": "A"}}
KEPT = {("p1", "CMMD", "c"), ("p2", "Our teaching file", "a")}
CREDITS = [CMMD.credit, "Our teaching file"]


@pytest.fixture(scope="module")
def credited(table, tmp_path_factory):
    """A table that names two sets, and its library. Do not change them."""
    folder = tmp_path_factory.mktemp("credited")
    rows = [row | SOURCES[row["patient"]] | {"birads": "4", "proof": "biopsy"} for row in rows_of(table)]
    source = write_rows(folder / "lesions.csv", rows)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("MAMMOVIEW_HOME", str(folder / "home"))
        mammoview.add_source(folder / "library.mvlib", source, batch=ONE_JOB)
    return source, folder / "library.mvlib"


def sources_in(path):
    return {(entry.patient, entry.dataset, entry.density) for entry in Library(path)}


def copy_with(source, path, **fields):
    Library(path, create=True).put(replace(entry, **fields) for entry in Library(source))
    return path


def test_info_credits_each_set(credited, command):
    assert command("library", "info", credited[1])[1].splitlines()[1:] == CREDITS


def test_a_merge_brings_the_credit_and_fills_it_in_and_never_takes_it_away(credited, command, tmp_path):
    _, library = credited
    assert command("library", "merge", tmp_path / "new.mvlib", library)[1].splitlines()[:2] == CREDITS
    assert sources_in(tmp_path / "new.mvlib") == KEPT

    bare = copy_with(library, tmp_path / "bare.mvlib", dataset="", density="")
    command("library", "merge", tmp_path / "new.mvlib", bare, "--take-incoming")
    assert sources_in(tmp_path / "new.mvlib") == KEPT
    command("library", "merge", bare, library)
    assert sources_in(bare) == KEPT


@pytest.mark.parametrize("version", [1, 2])
def test_an_older_library_is_credited_by_its_patients_before_and_after_migration(credited, tmp_path, version):
    path = copy_with(credited[1], tmp_path / "old.mvlib")
    with closing(sqlite3.connect(path)) as database:
        database.executescript(
            "UPDATE lesions SET patient = 'P_00016' WHERE patient = 'p1'; DROP INDEX lesions_by_patient;"
            "ALTER TABLE lesions DROP COLUMN dataset; ALTER TABLE lesions DROP COLUMN density;"
            "ALTER TABLE lesions DROP COLUMN checked; ALTER TABLE lesions DROP COLUMN checked_by;"
            "ALTER TABLE lesions DROP COLUMN checked_at; DROP TABLE field_vectors; DROP TABLE removed_outlines;"
            f"PRAGMA user_version = {version}"
        )
        if version == 1:
            database.executescript("DROP TABLE histories; DROP TABLE removals")
    expected = {("P_00016", "CBIS-DDSM", ""), ("p2", "", "")}
    assert Library(path).references().credits == [CBIS_DDSM.credit]
    assert sources_in(path) == expected
    LibraryWriter(Library(path), "me").exclude(["p2-CC-0"])
    assert Library(path).references().credits == [CBIS_DDSM.credit]
    assert sources_in(path) == expected


def test_a_query_says_where_its_neighbours_are_from(credited, tmp_path):
    source, library = credited
    asked = write_rows(tmp_path / "asked.csv", read_rows(source)[-1:])
    mammoview.query_table(library, asked, tmp_path / "answers.jsonl", batch=ONE_JOB)
    line = json.loads((tmp_path / "answers.jsonl").read_text())
    assert line["credits"] == [CMMD.credit]
    assert {(one["dataset"], one["density"], one["birads"]) for one in line["neighbours"]} == {("CMMD", "c", "4")}


def test_the_evaluation_credits_its_data(library, tmp_path):
    with closing(sqlite3.connect(library)) as database:
        database.executescript("UPDATE lesions SET dataset = 'CMMD', excluded = number > 24")
    report = mammoview.evaluate_library(library, 3)
    replace(report, sections=[]).write(tmp_path / "report")
    assert json.loads((tmp_path / "report" / "summary.json").read_text())["credits"] == [CMMD.credit]
    assert CMMD.credit in (tmp_path / "report" / "report.html").read_text()


def test_an_exported_table_imports_again_with_its_credit(credited, tmp_path):
    mammoview.export_paths([credited[0]], "table", tmp_path / "out")
    mammoview.add_source(tmp_path / "again.mvlib", tmp_path / "out", batch=ONE_JOB)
    assert sources_in(tmp_path / "again.mvlib") == KEPT


@pytest.mark.parametrize("kind", FORMATS)
def test_every_export_credits_a_set_that_no_table_names(table, tmp_path, kind):
    source = write_rows(tmp_path / "one.csv", [rows_of(table)[0] | {"patient": "P_00016"}])
    mammoview.export_paths([source], kind, tmp_path / "out")
    assert CBIS_DDSM.credit in (tmp_path / "out" / "CREDITS.md").read_text()


def test_an_export_of_ones_own_images_has_no_credit_file(table, tmp_path):
    mammoview.export_paths([table], "nrrd", tmp_path / "out")
    assert not (tmp_path / "out" / "CREDITS.md").exists()


def test_coco_gives_each_image_its_licence(credited, tmp_path):
    mammoview.export_paths([credited[0]], "coco", tmp_path / "out")
    document = json.loads((tmp_path / "out" / "annotations.json").read_text())
    names = {licence["id"]: licence["name"] for licence in document["licenses"]}
    assert [names[image["license"]] for image in document["images"]] == ["CMMD (CC BY 4.0)"] * 2 + ["Our teaching file"]
    assert document["info"]["contributor"].splitlines() == CREDITS


def test_a_pdf_credits_its_references(credited, table, tmp_path):
    source = write_rows(tmp_path / "one.csv", rows_of(table)[-1:])
    mammoview.export_paths([source], "pdf", tmp_path / "out", credited[1])
    assert CMMD.credit in (tmp_path / "out" / "CREDITS.md").read_text()
    assert CMMD.credit.encode() in (tmp_path / "out" / "p2-CC-1.pdf").read_bytes()


def test_a_sets_name_that_names_the_patient_goes_nowhere(table, phantom, tmp_path):
    image = dicom(tmp_path / "own.dcm", phantom.pixels, bits=16, PatientID="H4711", PatientName="Okonkwo^Ada")
    source = write_rows(tmp_path / "own.csv", [rows_of(table)[0] | {"image": image, "dataset": "Mrs Okonkwo"}])
    mammoview.add_source(tmp_path / "own.mvlib", source, batch=ONE_JOB)
    mammoview.export_paths([source], "table", tmp_path / "out")
    written = [tmp_path / "own.mvlib", *(tmp_path / "out").rglob("*.*")]
    assert len(Library(written[0])) == 1
    assert not any(b"Okonkwo" in file.read_bytes() for file in written)


def test_a_public_set_is_credited_whatever_the_patient_is_called(credited):
    entry = replace(next(iter(Library(credited[1]))), dataset="MIAS")
    assert deidentified(entry, ["Mias"]).dataset == "MIAS"


def test_the_context_has_the_other_view_and_the_place_in_the_breast(credited):
    snapshot = LibrarySnapshot.read(Library(credited[1]))
    context = context_of(snapshot, "p1-CC-1", 64)
    assert context.other_view.entry.id == "p1-MLO-1"
    assert context.other_view.position == "Left MLO"
    whole = context.view.whole_breast
    x, y = (whole.outline.mean(axis=0) * len(whole.pixels)).astype(int)
    assert whole.pixels[y, x] > 100
    assert context_of(snapshot, "p2-CC-1", 64).other_view is None
    assert context_of(snapshot, "gone", 64) is None


def test_a_second_contour_an_excluded_view_and_the_other_breast_are_no_other_view(credited, tmp_path):
    entry = next(iter(Library(credited[1])))
    library = Library(tmp_path / "views.mvlib", create=True)
    library.put([entry, replace(entry, id="rival")])
    library.put([replace(entry, id="excluded", image="b", excluded=True), replace(entry, id="R", image="c", side="R")])
    assert other_view_of(library.references(), entry.id) == ""
    library.put([replace(entry, id="MLO", image="d"), replace(entry, id="ML", image="e")])
    assert [other_view_of(library.references(), key) for key in (entry.id, "MLO", "ML")] == ["MLO", "ML", entry.id]


def test_hidden_identity_hides_a_private_sets_name_but_not_a_public_ones(credited):
    def source_shown(key):
        entry = Library(credited[1]).entries([key])[key]
        lines = context_lines(entry, shows_diagnosis=True, shows_identity=False)
        return [line.text for line in lines if line.title == "Source"]

    assert source_shown("p1-CC-0") == ["CMMD (CC BY 4.0)"]
    assert source_shown("p2-CC-0") == []
