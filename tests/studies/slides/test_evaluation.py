import json

import numpy as np

from mammoview.batch.running import Batch
from mammoview.store.fields import as_columns
from mammoview.studies.slides.evaluation import evaluate_fields, evaluate_slides
from tests.making import read_rows, write_rows


def test_evaluate_reports_both_tiers(folders, tmp_path, command):
    command("slides", "evaluate", folders, "-o", tmp_path)
    summary = json.loads((tmp_path / "summary.json").read_text())
    assert summary["disease_accuracy"] == 1
    assert summary["slides"] == 12
    assert summary["subtype_rank1_image"] > 0.8
    assert summary["subtype_rank1_slide"] >= summary["subtype_rank1_image"]
    assert len(read_rows(tmp_path / "tables" / "subtypes.csv")) == 4


def test_a_patients_other_slides_cannot_answer_for_them():
    """Fields resemble only their own patient's, so anything above chance would be a leak."""
    rng = np.random.default_rng(0)
    patients = np.arange(360) // 12
    features = 3 * rng.normal(size=(30, 20))[patients] + rng.normal(size=(360, 20))
    rows = []
    for number, patient in enumerate(patients):
        disease = "ab"[patient % 2]
        subtype = "xy"[patient // 2 % 2]
        rows.append((f"{number}", f"{number}", f"slide{number // 6}", f"p{patient}", disease, subtype, False))
    summary = evaluate_fields(as_columns(rows, features)).summary
    assert summary["disease_accuracy"] < 0.7
    assert summary["subtype_rank1_slide"] < 0.5


def test_breast_against_lymphoma(data, tmp_path):
    folder = data / "histology"
    breast = read_rows(folder / "breast.csv")[::5]
    rows = [row | {"image": folder / row["image"], "disease": "breast"} for row in breast]
    rows += [{"image": path, "disease": "lymphoma"} for path in (folder / "lymphoma").rglob("*.jpeg")]
    report, _ = evaluate_slides(write_rows(tmp_path / "t.csv", rows), Batch(jobs=1))
    assert report.summary["disease_accuracy_image"] >= 0.93
