import json
from dataclasses import replace

import cv2
import numpy as np
import pytest

from mammoview.batch.running import Batch
from mammoview.exchange.outputs import write_png
from mammoview.exchange.pair_table import Pair, pairs_of, read_pairs
from mammoview.features.texture import Cooccurrence
from mammoview.imaging import affine
from mammoview.imaging.files import read_image
from mammoview.imaging.grey import Grey
from mammoview.imaging.registration import Fit, from_landmarks, register
from mammoview.model.spacing import Spacing
from mammoview.phantoms.film import FILM_PIXEL_MM, Film
from mammoview.studies.film.measuring import measure_pair
from mammoview.studies.film.pair import Registered
from mammoview.studies.film.saliency import folds_of, samples_of
from mammoview.studies.film.simulation import simulate_pairs
from mammoview.studies.film.study import compare_pairs
from tests import making
from tests.making import read_rows, write_rows

FFDM = making.phantom(4, pixel_mm=0.15).image()


def with_pixels(pixels, spacing):
    header = replace(FFDM.header, rows=len(pixels), columns=pixels.shape[1], spacing=spacing)
    return replace(FFDM, header=header, pixels=pixels, grey=Grey.plain(pixels))


def exposed(film, source=FFDM, *, negative=False, known=True):
    pixels, truth = film.expose(np.random.default_rng(0), source)
    spacing = Spacing(FILM_PIXEL_MM, FILM_PIXEL_MM) if known else Spacing.estimated(*pixels.shape)
    return with_pixels(4096 - pixels if negative else pixels, spacing), truth


def error_mm(matrix, truth, ffdm=FFDM):
    corners = np.array([ffdm.breast_box.low, ffdm.breast_box.high])
    return (
        np.abs(affine.apply(matrix, affine.apply(affine.invert(truth), corners)) - corners).max() * ffdm.spacing.row_mm
    )


@pytest.mark.parametrize(
    ("film", "how"),
    [
        (Film(10, (20, -20), gamma=1.5, grain=0.03), {}),
        (Film(-10, (-20, 12), 1.03, mirrored=True, gamma=0.6), {}),
        (Film(3, (5, 5), mirrored=True), {"negative": True, "known": False}),
        (Film(180), {}),
    ],
)
def test_a_simulated_film_is_registered_within_a_tenth_of_a_millimetre(film, how):
    image, truth = exposed(film, **how)
    pair = Registered.of(image, FFDM)
    assert (pair.fit.matched, pair.fit.mirrored, pair.fit.negative) == (True, film.mirrored, bool(how))
    assert error_mm(pair.fit.matrix, truth) < 0.1
    assert pair.film.spacing.row_mm == pytest.approx(FILM_PIXEL_MM, rel=0.002)


@pytest.mark.parametrize(("mirrored", "negative"), [(False, False), (True, True)])
def test_a_film_with_no_matching_keypoints_is_still_registered(monkeypatch, mirrored, negative):
    monkeypatch.setattr("mammoview.imaging.rough_fits._by_keypoints", lambda *_: ())
    image, truth = exposed(Film(-8.2, (20, -15), 1.01, mirrored), negative=negative)
    fit = register(image, FFDM)
    assert (fit.matched, fit.negative, error_mm(fit.matrix, truth) < 0.1) == (True, negative, True)


def test_a_film_that_holds_only_a_narrow_strip_of_the_breast_is_registered():
    image, truth = exposed(Film(2))
    fit = register(with_pixels(image.pixels[:, :640].copy(), image.spacing), FFDM)
    assert (fit.matched, error_mm(fit.matrix, truth) < 0.1) == (True, True)


def test_tones_are_matched_for_display_only():
    pair = Registered.of(exposed(Film(gamma=2.5))[0], FFDM)
    grid, box = affine.scaling(np.array([4, 4]), (60, 500)), pair.usual_region()
    shown, target = (image.pyramid.sample(grid, 100, 100).astype(float) for image in (pair.overlaid, FFDM))
    assert np.abs(shown - target).mean() < 0.05 * target.mean()
    film, ffdm = (tissue.region(box, 0.6).values for tissue in pair.tissues)
    assert np.abs(film - ffdm).mean() > 0.04


def test_another_breast_and_another_compression_do_not_match():
    y, x = np.indices(FFDM.pixels.shape, "f4")
    squeezed = cv2.remap(FFDM.pixels, x + 14 * np.sin(y / 130), y + 14 * np.sin(x / 110), cv2.INTER_LINEAR)
    for other in (making.phantom(6, pixel_mm=0.15).image(), with_pixels(squeezed, FFDM.spacing)):
        fit = register(exposed(Film(), other)[0], FFDM)
        assert (fit.matched, fit.quality[:12]) == (False, "Not matching")


def test_rough_landmarks_correct_a_wrong_fit_and_wrong_ones_are_not_called_aligned():
    film, truth = exposed(Film(7, mirrored=True))
    on_ffdm = np.array([(100, 400), (600, 700), (150, 1050)], float)
    on_film = affine.apply(affine.invert(truth), on_ffdm + [(4, -3), (-3, 2), (0, 4)])
    assert error_mm(from_landmarks(film, FFDM, on_film, on_ffdm, Fit(np.eye(2, 3))).matrix, truth) < 0.1
    assert not from_landmarks(film, FFDM, on_film[::-1], on_ffdm, Fit(np.eye(2, 3))).matched
    good = register(film, FFDM)
    assert from_landmarks(film, FFDM, on_film[::-1], on_ffdm, good) is good


def test_real_digital_mammograms_match_their_own_film_only(data):
    images = [read_image(path, 0, Spacing(0.07, 0.07)) for path in sorted((data / "inbreast").glob("2*"))[1:]]
    film, truth = exposed(Film(-8, (15, 10), gamma=1.3), images[0])
    assert error_mm(register(film, images[0]).matrix, truth, images[0]) < 0.1
    assert not register(film, images[1]).matched


@pytest.fixture(scope="module")
def simulated(tmp_path_factory):
    folder = tmp_path_factory.mktemp("pairs")
    simulate_pairs(folder, 3, batch=Batch(jobs=1))
    return folder


def test_a_simulation_that_failed_can_be_run_again(table, tmp_path, command):
    arguments = "simulate", table.parent / "1.png", "-o", tmp_path / "pairs", "--pairs", 1
    assert (command(*arguments)[0], command(*arguments, "--spacing", 0.25)[0]) == (1, 0)


def test_the_study_is_whole_and_labelled_simulated(simulated, tmp_path, command):
    assert command("compare", simulated / "pairs.csv", "-o", tmp_path, "--jobs", 1)[0] == 0
    summary = json.loads((tmp_path / "summary.json").read_text())
    for pair, row in zip(summary["pairs"], read_rows(simulated / "pairs.csv"), strict=True):
        truth = np.array([value for name, value in row.items() if name.startswith("true_")], float).reshape(2, 3)
        assert np.abs(affine.apply(np.array(pair["film_to_ffdm"]) - truth, np.array([1500, 2000]))).max() < 1
    assert (
        summary["simulated"],
        "left_out" in summary,
        "SIMULATED" in (tmp_path / "report.html").read_text("utf-8"),
    ) == (True, False, True)
    assert (len(summary["texture"]["features"]), len(summary["calcifications"]["features"])) == (12, 6)
    assert summary["calcifications"]["features"]["VOLU"]["correlation"] > 0.6
    assert (
        summary["froc"]["default"]["ffdm"]["sensitivity_at_20"] > summary["froc"]["paper"]["film"]["sensitivity_at_20"]
    )
    assert summary["svm"]["tested_on_film"]["trained_on_ffdm"]["auc"]["value"] > 0.6


def test_an_object_and_its_counterpart_share_a_fold(simulated):
    result = measure_pair(read_pairs(simulated / "pairs.csv")[0], Cooccurrence())
    film, ffdm = folds_of(samples_of([result], np.array(["one"]), ["key"]))
    marks = len(result.specks[0])
    assert (film[:marks].tolist(), film[marks:].tolist()) == (
        ffdm[:marks].tolist(),
        ffdm[marks:][result.nearest_false].tolist(),
    )
    assert len(set(film)) == 5


def test_an_image_with_itself_shows_no_difference_and_a_planted_one_is_found(tmp_path):
    same, blurred, spacing = [], [], Spacing(0.25, 0.25)
    for seed in range(7):
        pixels = making.phantom(seed).pixels
        write_png(tmp_path / f"{seed}.png", pixels)
        write_png(tmp_path / f"{seed}-soft.png", cv2.GaussianBlur(pixels, (0, 0), 1.0))
        for pairs, name in ((same, f"{seed}.png"), (blurred, f"{seed}-soft.png")):
            pairs.append(Pair(name, name, tmp_path / name, tmp_path / f"{seed}.png", spacing, spacing))
    equal, planted = (compare_pairs(pairs, batch=Batch(jobs=1))[0].summary for pairs in (same, blurred))
    assert {(one["p"], round(one["bias"], 2)) for one in equal["texture"]["features"].values()} == {(1, 0)}
    assert planted["texture"]["features"]["COR"]["p"] < 0.05
    assert "FROC" in equal["left_out"][0]


def test_bad_and_unmatched_pairs_are_reported_and_the_rest_go_on(table, tmp_path, command):
    rows = [
        {"film": table.parent / film, "ffdm": table.parent / "1.png", "film_mm": 0.25, "ffdm_mm": 0.25}
        for film in ("1.png", "3.png", "gone.png")
    ]
    status, _, errors = command("compare", write_rows(tmp_path / "p.csv", rows), "-o", tmp_path / "out", "--jobs", 1)
    pairs = json.loads((tmp_path / "out" / "summary.json").read_text())["pairs"]
    assert [pair["film_to_ffdm"] for pair in pairs] == [[[1, 0, 0], [0, 1, 0]], None, None]
    assert (status, "row 4" in errors, len(errors.splitlines())) == (1, True, 1)


def test_two_folders_pair_by_name(tmp_path):
    for name in ("a/Case1_film.png", "a/case2.png", "b/case1-FFDM.png"):
        write_png(tmp_path / name, making.ramp())
    pair, alone = pairs_of(tmp_path / "a", tmp_path / "b")
    assert (pair.film.name, pair.ffdm.name, "no partner" in alone.cause) == ("Case1_film.png", "case1-FFDM.png", True)
