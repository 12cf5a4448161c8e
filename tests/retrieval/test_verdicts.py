"""A verdict is only given for a mass, with enough evidence, and in step with the references that are shown."""

import json
import re
from dataclasses import replace

import numpy as np
import pytest

import mammoview
from mammoview.batch.rows import measure_record
from mammoview.detection.segment import mass_likeness
from mammoview.exchange.lesion_table import read_lesion_table
from mammoview.features.catalogue import COLUMN
from mammoview.imaging import affine
from mammoview.phantoms.variation import turned
from mammoview.retrieval.doubts import Doubt
from mammoview.retrieval.reliability import Calibration, Trials
from mammoview.retrieval.search import Search
from mammoview.store.library import Library
from tests import making
from tests.making import references

LIBRARY = references(900, signal=1.0)
OTHERS = references(1000, seed=1, signal=1.0)
SEARCH = Search(LIBRARY)
ANSWERS = [SEARCH.answer([OTHERS.query(row)]) for row in range(len(OTHERS))]
SURE = OTHERS.query(max(range(len(OTHERS)), key=lambda row: ANSWERS[row].decided * ANSWERS[row].malignancy))


def calibration(share_malignant, separation=1.5, count=4000):
    """Perfectly calibrated scores of two Gaussian classes."""
    rng = np.random.default_rng(0)
    truth = rng.random(count) < share_malignant
    evidence = rng.standard_normal(count) + separation * (truth - 0.5)
    score = 1 / (1 + np.exp(-separation * evidence) * (1 - share_malignant) / share_malignant)
    rows = np.arange(count)
    return Calibration(Trials(rows, rows, rows % 10, truth, score, score, rows[:, None], np.ones((count, 1))), False)


def test_new_patients_get_verdicts_as_good_as_the_held_out_ones():
    decided = np.array([answer.decided for answer in ANSWERS])
    called_cancer = np.array([answer.malignancy > 0.5 for answer in ANSWERS])
    assert 0.3 < decided.mean() < 0.95
    assert (called_cancer == OTHERS.malignant)[decided].mean() > 0.85
    assert (decided & ~called_cancer)[OTHERS.malignant].mean() < 0.08


def test_a_verdict_never_goes_against_most_of_its_references():
    for answer in ANSWERS:
        malignant, voters = answer.tally
        assert not answer.decided or (2 * malignant > voters) == (answer.malignancy > 0.5)
    assert calibration(0.5).doubt(0.95, tally=0.4, best_distance=1) is Doubt.REFERENCES_DISAGREE
    assert calibration(0.5).doubt(0.95, tally=0.6, best_distance=1) is None


def test_calling_a_mass_benign_needs_more_evidence():
    benign_to, malignant_from = calibration(0.5).thresholds
    assert 1 - benign_to > malignant_from + 0.05
    assert calibration(0.5).doubt(1 - malignant_from, tally=0, best_distance=1) is Doubt.NOT_BENIGN_ENOUGH


@pytest.mark.parametrize("share_malignant", [0.08, 0.3, 0.7, 0.92])
def test_a_lopsided_library_does_not_call_everything_its_commoner_class(share_malignant):
    calibrated = calibration(share_malignant)
    benign_to, malignant_from = calibrated.thresholds
    truth, score = calibrated.trials.truth, calibrated.trials.score
    assert (score[truth] <= benign_to).mean() <= 0.061
    assert (score[~truth] >= malignant_from).mean() <= 0.13


def test_the_sentence_counts_held_out_masses_and_an_undecided_one_gives_one_reason():
    count, cancers = map(int, re.findall(r"\d+", SEARCH.answer([SURE]).sentence))
    assert count == 36  # 8 % of its 450 masses, each of which has two views.
    assert 0.85 * count < cancers <= count
    for answer in ANSWERS:
        assert answer.sentence.count(".") == 1
        assert answer.decided or answer.sentence.lower() == f"{answer.undecided_because}."


@pytest.mark.parametrize(("likeness", "doubt"), [(0.49, Doubt.NO_MASS), (0.51, Doubt.BARELY_A_MASS), (0.99, None)])
def test_a_verdict_needs_a_mass_but_the_references_do_not(likeness, doubt):
    answer = SEARCH.answer([replace(SURE, mass_likeness=likeness)])
    assert answer.doubt is doubt
    assert [one.id for one in answer.neighbours] == [one.id for one in SEARCH.answer([SURE]).neighbours]
    assert bool(answer.suggested.margin) == (likeness >= 0.5)


def test_a_benign_verdict_needs_a_surer_mass():
    benign = OTHERS.query(next(row for row, one in enumerate(ANSWERS) if one.decided and one.malignancy < 0.5))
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
    assert words in notes[0] if words else notes == ()


def test_cbis_ddsm_is_known_to_be_film_though_its_table_does_not_say():
    search = Search(references(40, patient="P_00009"))
    assert "is judged against film" in search.answer([replace(SURE, modality="digital")]).notes[0]
    assert search.answer([replace(SURE, patients=("P_00015",))]).notes == ()


def test_lobulated_is_suggested_as_oval_or_round():
    features = SURE.features.copy()
    for shape, chance in (("round", 0.1), ("oval", 0.2), ("lobulated", 0.3), ("irregular", 0.4)):
        features[COLUMN[f"network_{shape}"]] = chance
    for across, shape in ((0.7, "oval"), (0.97, "round")):
        features[COLUMN["perpendicular_mm"]] = across * features[COLUMN["diameter_mm"]]
        assert SEARCH.answer([replace(SURE, features=features)]).suggested.shape == shape


def test_every_command_keeps_a_row_without_a_mass_and_says_so(table, library, command, tmp_path):
    mass = making.rows_of(table)[0] | {"synthetic": "yes"}
    x, y = making.clear_of_masses(making.phantom(1))[0]
    path = making.write_rows(tmp_path / "two.csv", [mass, mass | {"id": "fat", "click_x": x, "click_y": y}])
    for arguments in (
        ("segment", path, "-o", tmp_path / "masks"),
        ("features", path, "-o", tmp_path / "features.csv"),
        ("library", "add", tmp_path / "new.mvlib", path),
    ):
        status, output, _ = command(*arguments, "--prompt", "click")
        assert status == 0
        assert re.findall(r"check .*two.csv, row (\d).*no mass was found", output) == ["3"]
    assert (tmp_path / "masks" / "fat.png").exists()
    assert len(making.read_rows(tmp_path / "features.csv")) == len(Library(tmp_path / "new.mvlib")) == 2

    command("query", library, path, "--prompt", "click", "-o", tmp_path / "answers.jsonl")
    on_mass, on_fat = map(json.loads, (tmp_path / "answers.jsonl").read_text().splitlines())
    assert on_mass["mass_likeness"] > 0.5 > on_fat["mass_likeness"]
    assert on_mass["suggested_margin"] == "circumscribed"
    assert on_fat["undecided_because"] == "no mass was found here"
    assert "normal" not in on_fat["verdict"]
    assert 0 <= on_fat["malignancy"] <= 1
    assert len(on_fat["neighbours"]) == 15


def clicked(image, click):
    return mammoview.measure(image, mammoview.outline(image, click))


def test_a_phantoms_masses_are_masses_and_its_muscle_and_most_of_its_tissue_are_not():
    on_tissue = []
    for phantom in (making.phantom(seed, view="MLO") for seed in range(3)):
        image = phantom.image()
        assert all(clicked(image, contour.centroid).mass_likeness > 0.85 for contour, _ in phantom.masses)
        assert clicked(image, (60, 120)).mass_likeness < 0.5
        on_tissue += [clicked(image, at).mass_likeness for at in making.clear_of_masses(phantom, 8)]
    assert np.mean(np.array(on_tissue) < 0.5) > 0.75


def test_every_mass_of_the_demos_library_is_taken_for_one(demo):
    entries = list(Library(demo[1]))[::4]
    assert min(mass_likeness(entry.tissue(), entry.contour) for entry in entries) > 0.5


@pytest.mark.parametrize(
    ("degrees", "mirrored", "shift"), [(0, False, 4), (0, True, 0), (90, False, 0), (180, True, 0)]
)
def test_a_moved_click_or_a_turned_image_gives_the_same_answer(phantom, demo, degrees, mirrored, shift):
    library = mammoview.open_library(demo[1])
    other, matrix = turned(phantom.image(), degrees, mirrored=mirrored)
    for contour, _ in phantom.masses:
        before = clicked(phantom.image(), contour.centroid)
        after = clicked(other, affine.apply(matrix, contour.centroid + (shift, 0)))
        assert after.measures["diameter_mm"] == pytest.approx(before.measures["diameter_mm"], rel=0.02)
        assert after.measures["fd_ruler_1d"] == pytest.approx(before.measures["fd_ruler_1d"], abs=0.04)
        assert library.query(after).malignancy == pytest.approx(library.query(before).malignancy, abs=0.04)


def test_a_linked_view_without_a_mass_withholds_the_verdict():
    views = [replace(SURE, mass_likeness=0.99), replace(SURE, mass_likeness=0.1)]
    assert SEARCH.answer(views).doubt is Doubt.VIEW_WITHOUT_MASS
    assert SEARCH.answer([views[0], views[0]]).decided


def test_a_close_crop_is_only_judged_against_close_crops(phantom, demo):
    mass = phantom.masses[0][0]
    (left, top), (right, bottom) = np.array([mass.box.low - 20, mass.box.high + 20], int)
    crop = replace(phantom, pixels=phantom.pixels[top:bottom, left:right].copy()).image()
    assert mammoview.open_library(demo[1]).query(clicked(crop, mass.centroid - (left, top))).doubt is Doubt.CROPPED

    crops = replace(LIBRARY, features=LIBRARY.features.copy())
    query = replace(SURE, features=SURE.features.copy())
    crops.features[:, COLUMN["room_mm"]] = query.features[COLUMN["room_mm"]] = 2
    assert Search(crops).answer([query]).decided


def test_a_negative_gets_no_verdict(phantom):
    negative = replace(phantom, pixels=4096 - phantom.pixels).image()
    assert not phantom.image().looks_negative
    assert clicked(negative, phantom.masses[1][0].centroid).query().is_negative
    assert SEARCH.answer([replace(SURE, is_negative=True)]).doubt is Doubt.NEGATIVE


def test_an_outline_well_inside_a_mass_gets_no_verdict(phantom, demo):
    mass = phantom.masses[0][0]
    part = mammoview.measure(phantom.image(), making.circle(14, mass.centroid))
    assert mammoview.open_library(demo[1]).query(part).doubt is Doubt.PART_OF_A_MASS
    assert not mammoview.measure(phantom.image(), mass).query().is_partial


def test_real_digital_masses_are_masses_and_real_normal_tissue_is_not(data):
    def share_taken(name):
        records = read_lesion_table(data / "digital" / name)
        return np.mean([measure_record(record, "click").mass_likeness >= 0.5 for record in records])

    assert share_taken("lesions.csv") >= 0.95
    assert share_taken("normal.csv") <= 0.13
