"""A verdict is only given for a mass, with enough evidence, and in step with the references that are shown."""

import re
from dataclasses import replace

import numpy as np
import pytest

from mammoview.features.catalogue import COLUMN
from mammoview.retrieval.doubts import Doubt
from mammoview.retrieval.search import Search
from tests.making import references
from tests.retrieval.answered import ANSWERS, DECIDED_ROWS, LIBRARY, OTHERS, SEARCH, SURE


def test_new_patients_get_verdicts_as_good_as_the_held_out_ones():
    decided = np.array([answer.decided for answer in ANSWERS])
    called_cancer = np.array([answer.malignancy > 0.5 for answer in ANSWERS])
    assert 0.3 < decided.mean() < 0.95
    assert (called_cancer == OTHERS.malignant)[decided].mean() > 0.85
    assert (decided & ~called_cancer)[OTHERS.malignant].mean() < 0.08


def test_a_verdict_never_goes_against_most_of_its_references():
    for row in DECIDED_ROWS:
        malignant, voters = ANSWERS[row].tally
        assert (2 * malignant > voters) == (ANSWERS[row].malignancy > 0.5)


def test_the_sentence_counts_held_out_masses_and_an_undecided_one_gives_one_reason():
    count, cancers = map(int, re.findall(r"\d+", SEARCH.answer([SURE]).sentence))
    assert count == 36  # 8 % of its 450 masses, each of which has two views.
    assert 0.85 * count < cancers <= count
    for answer in ANSWERS:
        assert answer.sentence.count(".") == 1
        if not answer.decided:
            assert answer.sentence.lower() == f"{answer.undecided_because}."


@pytest.mark.parametrize(("likeness", "doubt"), [(0.49, Doubt.NO_MASS), (0.51, Doubt.BARELY_A_MASS), (0.99, None)])
def test_a_verdict_needs_a_mass_but_the_references_do_not(likeness, doubt):
    answer = SEARCH.answer([replace(SURE, mass_likeness=likeness)])
    assert answer.doubt is doubt
    assert [one.id for one in answer.neighbours] == [one.id for one in SEARCH.answer([SURE]).neighbours]
    assert bool(answer.suggested.margin) == (likeness >= 0.5)


def test_a_benign_verdict_needs_a_surer_mass():
    benign = OTHERS.query(next(row for row in DECIDED_ROWS if ANSWERS[row].malignancy < 0.5))
    assert SEARCH.answer([replace(SURE, mass_likeness=0.9)]).decided
    assert SEARCH.answer([replace(benign, mass_likeness=0.9)]).doubt is Doubt.BARELY_A_MASS
    assert SEARCH.answer([replace(benign, mass_likeness=0.95)]).decided


def test_what_is_clearly_no_mass_gets_no_long_bar():
    twin = replace(LIBRARY.query(0), patients=("other",), image="")
    assert SEARCH.answer([twin]).neighbours[0].similarity > 0.99
    assert SEARCH.answer([replace(twin, mass_likeness=0.02)]).neighbours[0].similarity < 0.55


def test_a_mass_larger_than_the_librarys_is_not_judged():
    features = SURE.features.copy()
    features[COLUMN["diameter_mm"]] = LIBRARY.feature("diameter_mm").max() + 1
    assert SEARCH.answer([replace(SURE, features=features)]).doubt is Doubt.NO_MATCH


@pytest.mark.parametrize(
    ("library", "query", "words"),
    [
        ("film", "digital", "is judged against film"),
        ("", "digital", "may be judged against film"),
        ("film", "", "If this image is digital"),
        ("film", "film", None),
        ("digital", "digital", None),
    ],
)
def test_it_says_when_digital_is_judged_against_film(library, query, words):
    notes = Search(references(40, modality=library)).answer([replace(SURE, modality=query)]).notes
    if words:
        assert words in notes[0]
    else:
        assert notes == ()


def test_cbis_ddsm_is_known_to_be_film_though_its_table_does_not_say():
    search = Search(references(40, patient="P_00009"))
    assert "is judged against film" in search.answer([replace(SURE, modality="digital")]).notes[0]
    assert search.answer([replace(SURE, patients=("P_00015",))]).notes == ()


def test_a_linked_view_without_a_mass_withholds_the_verdict():
    views = [replace(SURE, mass_likeness=0.99), replace(SURE, mass_likeness=0.1)]
    assert SEARCH.answer(views).doubt is Doubt.VIEW_WITHOUT_MASS
    assert SEARCH.answer([views[0], views[0]]).decided
