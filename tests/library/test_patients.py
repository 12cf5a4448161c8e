"""A patient never answers for herself, and two patients never become one."""

import json
import os

import pytest

from mammoview.library.importing import add_source
from mammoview.library.querying import query_table
from mammoview.store.library import Library
from tests.headless import ring_row, small_image
from tests.making import write_rows


@pytest.fixture
def neighbours(tmp_path):
    """Makes a library of some rows, and gives the ids that it finds for one more."""

    def ask(references, query):
        add_source(tmp_path / "l.mvlib", write_rows(tmp_path / "references.csv", references))
        query_table(tmp_path / "l.mvlib", write_rows(tmp_path / "query.csv", [query]), tmp_path / "q.jsonl")
        return {one["id"] for one in json.loads((tmp_path / "q.jsonl").read_text())["neighbours"]}

    return ask


@pytest.fixture
def row(tmp_path):
    def make(key, tagged="", cells=None, **tags):
        image = small_image(tmp_path / f"{key}.dcm", len(list(tmp_path.iterdir())), tagged, **tags)
        return ring_row(key, image.name, diagnosis="benign", **cells or {})

    return make


def test_an_issuer_tells_patients_apart_only_where_both_have_one(neighbours, row, tmp_path):
    references = [row(issuer or "unknown", "178", IssuerOfPatientID=issuer) for issuer in ("North", "South", "")]
    assert neighbours(references, row("query", "178", IssuerOfPatientID="North")) == {"South"}
    assert b"NORTH" not in (tmp_path / "l.mvlib").read_bytes()
    assert neighbours([row("stranger", "9")], row("plain", "178")) == {"stranger"}


def test_an_id_with_an_at_sign_is_still_known(neighbours, row):
    assert neighbours([row("own", "a@b"), row("stranger", "c")], row("query", "a@b")) == {"stranger"}


def test_the_name_of_a_mass_stands_in_for_a_missing_patient(neighbours, row):
    references = [row("own", cells={"lesion": "L1"}), row("stranger", cells={"lesion": "L1", "patient": "B"})]
    assert neighbours(references, row("query", cells={"lesion": "L1", "patient": "A"})) == {"stranger"}


def test_a_damaged_key_is_refused_and_left_as_it_is(neighbours, row, home, command, tmp_path):
    assert neighbours([row("own", "A"), row("stranger", "B")], row("query", "A")) == {"stranger"}
    os.truncate(home / "patient.key", 10)
    from mammoview.store import patient_key

    patient_key._key.cache_clear()
    status, _, errors = command("query", tmp_path / "l.mvlib", tmp_path / "query.csv", "-o", tmp_path / "again.jsonl")
    assert status == 1
    assert "patient.key" in errors
    assert (home / "patient.key").stat().st_size == 10


@pytest.mark.parametrize("patients", [("P_00001", "A_1459_1"), ("B_3001_1", "P_01234")])
def test_cbis_ddsm_and_ddsm_cannot_share_a_library(row, tmp_path, command, patients):
    for patient in patients:
        table = write_rows(tmp_path / f"{patient}.csv", [row(patient, cells={"patient": patient})])
        add_source(tmp_path / f"{patient}.mvlib", table)
    first = tmp_path / f"{patients[0]}.mvlib"
    assert "the same films" in command("library", "add", first, table)[2]
    assert "the same films" in command("library", "merge", first, tmp_path / f"{patients[1]}.mvlib")[2]
    assert len(Library(first)) == 1


def test_patient_178_of_two_bcdr_sets_is_two_patients(tmp_path):
    cells = {
        "patient_id": 178,
        "segmentation_id": 1,
        "mammography_nodule": 1,
        "lw_x_points": "1 9 5",
        "lw_y_points": "1 1 9",
    }
    for name in ("d01", "f02"):
        write_rows(tmp_path / f"bcdr_{name}_outlines.csv", [cells])
    add_source(tmp_path / "l.mvlib", tmp_path)
    assert "2 lesions of 2 patients" in Library(tmp_path / "l.mvlib").references().summary
