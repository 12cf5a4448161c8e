"""When a slide is undecided, on made-up vectors whose classes are known to differ or not to."""

import numpy as np
import pytest

from mammoview.retrieval.slide_doubts import FAR
from mammoview.retrieval.slide_self_test import HeldOutAnswers
from mammoview.retrieval.two_tier import SlideSearch
from mammoview.store.fields import as_columns

AXES = np.eye(12)
BREAST = 6 * AXES[:4].sum(axis=0)
LYMPHOMA = 6 * AXES[4:8].sum(axis=0)


def slide(rng, centre, fields=5):
    return centre + rng.normal(0, 0.7, 12) + rng.normal(0, 0.7, (fields, 12))


def search(rng, classes, patients=10):
    """`classes` has the centre of each (disease, subtype)."""
    rows = []
    features = []
    for (disease, subtype), centre in classes.items():
        for number in range(patients):
            patient = f"{disease} {subtype} {number}"
            for vector in slide(rng, centre):
                rows.append((f"{len(rows)}", f"{len(rows)}", "1", patient, disease, subtype, False))
                features.append(vector)
    return SlideSearch(as_columns(rows, features))


def test_only_the_classes_at_stake_count():
    rng = np.random.default_rng(0)
    library = search(rng, {("benign", ""): BREAST, ("malignant", ""): BREAST, ("lymphoma", ""): LYMPHOMA})
    lymphoma = library.answer(LYMPHOMA + rng.normal(0, 0.5, (5, 12)))
    assert lymphoma.decided
    assert lymphoma.undecided_because == ""
    assert lymphoma.headline.startswith("lymphoma, confidence")

    breast = library.answer(BREAST + rng.normal(0, 0.5, (5, 12)))
    assert not breast.decided
    assert breast.headline == "undecided: the library cannot tell benign from malignant in its own patients"
    assert "%" not in library.answer(slide(rng, BREAST), disease="lymphoma").headline


def test_a_disease_can_be_decided_while_its_subtype_is_not():
    rng = np.random.default_rng(1)
    follicular = LYMPHOMA + 6 * AXES[8:].sum(axis=0)
    classes = {("breast", "a"): BREAST, ("breast", "b"): BREAST}
    library = search(rng, classes | {("lymphoma", "CLL"): LYMPHOMA, ("lymphoma", "FL"): follicular})
    breast = library.answer(BREAST + rng.normal(0, 0.5, (5, 12)))
    assert breast.decided
    assert breast.subtype_line == "subtype undecided: the library cannot tell a from b in its own patients"
    assert library.answer(follicular + rng.normal(0, 0.5, (5, 12))).subtype_line == "subtype: FL"


def test_a_missing_disease_is_far_and_a_mixed_slide_lies_between():
    rng = np.random.default_rng(2)
    library = search(rng, {("breast", ""): BREAST, ("lymphoma", ""): LYMPHOMA})
    assert library.answer(slide(rng, BREAST + 5 * AXES[10:].sum(axis=0))).undecided_because == FAR
    assert library.answer(slide(rng, (BREAST + LYMPHOMA) / 2)).undecided_because == FAR
    assert not library.answer([BREAST, BREAST, LYMPHOMA, LYMPHOMA]).decided
    assert np.mean([library.answer(slide(rng, BREAST)).decided for _ in range(40)]) >= 0.85


def test_libraries_that_know_nothing_seldom_decide():
    rng = np.random.default_rng(3)
    libraries = [search(rng, {("benign", ""): BREAST, ("malignant", ""): BREAST}, patients=8) for _ in range(20)]
    assert np.mean([library.answer(slide(rng, BREAST)).decided for library in libraries]) <= 0.1


def test_one_disease_or_too_few_patients_decide_nothing():
    rng = np.random.default_rng(4)
    only_breast = search(rng, {("breast", ""): BREAST})
    assert only_breast.answer([BREAST]).undecided_because == "the library holds no disease but breast"
    assert only_breast.answer([LYMPHOMA]).undecided_because == FAR
    assert not search(rng, {("breast", ""): BREAST}, patients=1).answer([BREAST]).decided

    three_each = search(rng, {("breast", ""): BREAST, ("lymphoma", ""): LYMPHOMA}, patients=3)
    assert three_each.answer([BREAST] * 3).decided
    assert "too few patients" in three_each.answer([BREAST] * 3, patient="breast  0").undecided_because


@pytest.mark.parametrize(
    ("right_a", "right_b", "patients", "is_trusted"),
    [
        (3, 3, 3, True),  # Fisher's p is 1/20.
        (3, 3, 4, False),  # 17/70.
        (15, 15, 20, True),
        (14, 15, 20, False),  # Beyond chance, but under 0.75.
        (20, 11, 20, False),  # Of those called "a", only 20 in 29 are.
    ],
)
def test_the_bar_for_a_class(right_a, right_b, patients, is_trusted):
    answers = HeldOutAnswers()
    for number in range(patients):
        answers.add("a", f"a{number}", ["a" if number < right_a else "b"])
        answers.add("b", f"b{number}", ["b" if number < right_b else "a"])
    assert (answers.doubt("a") == "") == is_trusted
