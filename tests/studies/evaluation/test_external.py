import hashlib
import json
from dataclasses import replace

import pytest
from sklearn.metrics import roc_auc_score

import mammoview
from mammoview.store.library import Library
from tests.making import read_rows, rows_of, write_rows


@pytest.fixture
def masses(demo, tmp_path):
    Library(tmp_path / "masses.mvlib", create=True).put(replace(entry, synthetic=False) for entry in Library(demo[1]))
    return tmp_path / "masses.mvlib"


def test_a_table_gets_the_answers_of_query(masses, table, tmp_path, command):
    rows = rows_of(table)
    rows.append(rows[0] | {"id": "unproven", "diagnosis": ""})
    external = write_rows(tmp_path / "external.csv", rows)
    status, said, _ = command("evaluate", masses, "--table", external, "-o", tmp_path / "out")
    assert status == 0
    assert "it is not proven benign or malignant" in said

    mammoview.query_table(masses, table, tmp_path / "q.jsonl")
    lines = [json.loads(line) for line in (tmp_path / "q.jsonl").read_text().splitlines()]
    scores = read_rows(tmp_path / "out" / "tables" / "malignancy_scores.csv")
    assert [float(row["learned"]) for row in scores] == pytest.approx([line["malignancy"] for line in lines], abs=1e-6)
    summary = json.loads((tmp_path / "out" / "summary.json").read_text())
    area = roc_auc_score([row["truth"] == "1" for row in scores], [float(row["paper"]) for row in scores])
    assert summary["malignancy"]["paper"]["auc"]["value"] == pytest.approx(area)
    assert summary["malignancy"]["by_lesion"]["queries"] == 4
    assert summary["patients_in_library"] == 0
    assert summary["provenance"]["inputs"][1]["sha256"] == hashlib.sha256(external.read_bytes()).hexdigest()
    assert str(tmp_path) not in (tmp_path / "out" / "report.html").read_text()


def test_a_table_that_shares_patients_with_the_library_is_not_called_external(masses, table):
    mammoview.add_source(masses, table)
    report, _ = mammoview.evaluate_on_table(masses, table, metrics=lambda crop: crop.measures["compactness"])
    assert report.warnings[0].startswith("NOT EXTERNAL: the library holds 2 patients")
    assert len(report.tables["malignancy_scores"]["own:lambda"]) == 6


def test_a_table_of_one_class_is_refused(masses, table, tmp_path):
    benign = write_rows(tmp_path / "benign.csv", [row | {"diagnosis": "benign"} for row in rows_of(table)])
    with pytest.raises(mammoview.MammoviewError, match=r"benign.csv: needs proven malignant masses"):
        mammoview.evaluate_on_table(masses, benign)
