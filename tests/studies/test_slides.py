import json

import numpy as np

from mammoview.batch.running import Batch
from mammoview.features.histology import field_vector
from mammoview.phantoms.slides import PATTERNS, make_slide
from mammoview.store.fields import as_columns
from mammoview.studies.slides.evaluation import evaluate_fields, evaluate_source
from tests.making import read_rows, write_rows


def test_add_query_and_override(folders, tmp_path, command):
    library, out, own = tmp_path / "s.mvlib", tmp_path / "a.json", folders / "synthetic glandular" / "solid" / "B"
    for _ in range(2):
        assert command("slides", "add", library, folders)[0] == 0
    assert "synthetic glandular, confidence" in command("slides", "query", library, own, "-o", out)[1]
    answer = json.loads(out.read_text())
    ranked = [(slide["subtype"], slide["slide"]) for slide in answer["slides"]]
    assert (ranked[0][0], ("solid", "B") in ranked, len(ranked), answer["confidence"]["synthetic glandular"] > 0.8) == (
        "solid",
        False,
        5,
        True,
    )
    command("slides", "query", library, own, "-o", out, "--disease", "synthetic lymphoid")
    assert {slide["subtype"] for slide in json.loads(out.read_text())["slides"]} == {"small cell", "large cell"}


def test_evaluate_reports_both_tiers(folders, tmp_path, command):
    command("slides", "evaluate", folders, "-o", tmp_path)
    summary = json.loads((tmp_path / "summary.json").read_text())
    assert (
        summary["disease_accuracy"],
        summary["slides"],
        summary["subtype_rank1_slide"] >= summary["subtype_rank1_image"] > 0.8,
    ) == (1, 12, True)
    assert len(read_rows(tmp_path / "tables" / "subtypes.csv")) == 4


def test_a_patients_other_slides_cannot_answer_for_them():
    """Fields resemble only their own patient's, so anything above chance would be a leak."""
    rng, patient = np.random.default_rng(0), np.arange(360) // 12
    features = 3 * rng.normal(size=(30, 20))[patient] + rng.normal(size=(360, 20))
    rows = [
        (f"{n}", f"{n}", f"slide{n // 6}", f"p{p}", "ab"[p % 2], "xy"[p // 2 % 2], False) for n, p in enumerate(patient)
    ]
    summary = evaluate_fields(as_columns(rows, features)).summary
    assert (summary["disease_accuracy"] < 0.7, summary["subtype_rank1_slide"] < 0.5) == (True, True)


def test_features_withstand_a_paler_stain_and_another_lamp():
    rng, kinds = np.random.default_rng(0), PATTERNS["synthetic glandular"]
    fields = [picture for pattern in kinds.values() for picture in make_slide(rng, pattern, 3)]
    vectors = np.array([field_vector(picture) for picture in fields])
    restained = field_vector((244 * (fields[0] / 255) ** 0.65 * (1, 0.92, 0.85)).astype("u1"))
    assert np.abs((vectors - restained) / vectors.std(axis=0)).mean(axis=1).argmin() == 0


def test_breast_against_lymphoma(data, tmp_path):
    rows = [
        row | {"image": data / "histology" / row["image"], "disease": "breast"}
        for row in read_rows(data / "histology" / "breast.csv")[::5]
    ]
    rows += [{"image": path, "disease": "lymphoma"} for path in (data / "histology" / "lymphoma").rglob("*.jpeg")]
    assert (
        evaluate_source(write_rows(tmp_path / "t.csv", rows), Batch(jobs=1))[0].summary["disease_accuracy_image"]
        >= 0.93
    )
