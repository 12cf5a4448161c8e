import json
from datetime import date
from importlib.metadata import version

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

from mammoview.library.writer import LibraryWriter
from mammoview.store.library import Library
from mammoview.studies.evaluation.library import evaluate_library
from tests.making import read_rows


def test_evaluate_writes_its_summary_tables_figures_and_report(library, tmp_path, command):
    store = Library(library)
    spiculated = [entry.id for entry in store if entry.labels.margin == "spiculated"]
    LibraryWriter(store, "me").relabel(spiculated, diagnosis="normal")
    assert command("evaluate", library, "-o", tmp_path / "out")[0] == 0
    summary = json.loads((tmp_path / "out" / "summary.json").read_text())
    area = summary["malignancy"]["learned"]["auc"]
    assert summary["synthetic"]
    assert 0.5 < area["low"] < area["value"] < area["high"]
    assert summary["mass"]["learned"]["az"] > 0.6
    errors = read_rows(tmp_path / "out" / "tables" / "errors.csv")
    assert summary["malignancy"]["reliability"]["cancers_with_decided_benign_vote"] == sum(
        row["Proven"] == "malignant" for row in errors
    )
    assert len(read_rows(tmp_path / "out" / "tables" / "fractal_table_2.csv")) == 31
    page = (tmp_path / "out" / "report.html").read_text("utf-8")
    assert "SYNTHETIC" in page
    for suffix in ("png", "svg"):
        assert page.count("<img") == len(list((tmp_path / "out" / "figures").glob(f"*.{suffix}")))
    assert f"mammoview {version('mammoview')} on {date.today()}" in page
    assert summary["provenance"]["settings"]["k"] == 15
    assert summary["provenance"]["inputs"][0]["name"] == library.name

    scores = pd.read_csv(tmp_path / "out" / "tables" / "malignancy_scores.csv")
    assert roc_auc_score(scores.truth, scores.learned) == pytest.approx(area["value"])
    assert (scores.groupby("patient").fold.nunique() == 1).all()
    difference = summary["malignancy"]["delong"][0]["difference"]["value"]
    assert difference == pytest.approx(area["value"] - roc_auc_score(scores.truth, scores.paper))


def test_a_library_at_chance_says_first_that_it_cannot_score(library, tmp_path, command):
    store = Library(library)
    before = evaluate_library(store)
    assert before.summary["can_score"]
    shuffled = np.random.default_rng(0).permutation(store.ids()).tolist()
    LibraryWriter(store, "me").relabel(shuffled[::2], diagnosis="benign")
    LibraryWriter(store, "me").relabel(shuffled[1::2], diagnosis="malignant")
    _, said, _ = command("evaluate", library, "-o", tmp_path)
    summary = json.loads((tmp_path / "summary.json").read_text())
    assert said.startswith("This library cannot be used to score")
    assert summary["notes"][0].startswith("This library cannot be used to score")
    assert "decided benign vote." not in (tmp_path / "report.html").read_text()
    assert summary["provenance"]["inputs"][0]["sha256"] != before.inputs[0].sha256


def test_a_shape_only_library_answers_and_evaluates(data, tmp_path, command):
    source = data / "contours" / "lesions.csv"
    path = tmp_path / "a.mvlib"
    for arguments in (
        ("library", "add", path, source),
        ("query", path, source, "-o", tmp_path / "q.jsonl"),
        ("evaluate", path, "-o", tmp_path),
    ):
        assert command(*arguments)[0] == 0
    fractal = json.loads((tmp_path / "summary.json").read_text())["fractal_paper"]
    assert fractal["dimensions"]["fd_ruler_1d"]["All"] >= 0.89
    assert fractal["combinations"]["FD, Fcc"]["All"] >= 0.92
    patient = {row["id"]: row["patient"] for row in read_rows(source)}
    lines = map(json.loads, (tmp_path / "q.jsonl").read_text().splitlines())
    assert not any(patient[line["id"]] == patient[one["id"]] for line in lines for one in line["neighbours"])
