"""A library in a notebook: its columns, its answers, and the user's own metric."""

import json
import pickle
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.neighbors import NearestNeighbors

import mammoview
from mammoview.library.writer import LibraryWriter
from mammoview.store.library import Library
from tests.making import MODEL


def outline_and_grey(crop):
    return [10 * crop.measures["compactness"], crop.values[crop.mask].mean(), crop.square(32).std()]


@pytest.fixture
def lesion(phantom):
    return mammoview.measure(mammoview.open_image(phantom.pixels, spacing=0.25, patient="new"), phantom.masses[1][0])


def test_its_columns_line_up_in_pandas(library):
    opened = mammoview.open_library(library)
    frame = pd.DataFrame(opened.labels()).merge(pd.DataFrame(opened.features()), on="id", validate="1:1")
    entry = list(Library(library))[7]
    assert frame.id.tolist() == opened.ids
    assert frame.diagnosis[7] == entry.labels.diagnosis
    assert frame.area_px[7] == pytest.approx(entry.contour.area)
    assert opened.crop(entry.id).mask.sum() == pytest.approx(entry.contour.area, rel=0.03)
    assert (frame.groupby("patient").fold.nunique() == 1).all()


def test_no_label_goes_into_its_vectors(library):
    opened = mammoview.open_library(library)
    before = opened.vectors()
    LibraryWriter(Library(library), "me").relabel(opened.ids, margin="obscured", diagnosis="benign")
    assert set(opened.labels()["margin"]) == {"obscured"}
    assert np.array_equal(opened.vectors(), before)


def test_an_own_function_finds_what_scikit_learn_finds(library, lesion):
    opened = mammoview.open_library(library)
    answer = opened.query(lesion, options=mammoview.Options(metric=outline_and_grey, k=7))
    vectors = [outline_and_grey(crop) for crop in opened.crops()]
    _, (rows,) = NearestNeighbors(n_neighbors=7).fit(vectors).kneighbors([outline_and_grey(mammoview.crop_of(lesion))])
    assert [one.id for one in answer.neighbours] == [opened.ids[row] for row in rows]
    assert answer.metric == "own:outline_and_grey"
    assert np.array_equal(opened.vectors(outline_and_grey), vectors)


def test_a_lesion_is_read_alike_as_a_query_and_as_a_reference(tmp_path, lesion):
    opened = mammoview.open_library(tmp_path / "new.mvlib", create=True)
    assert (
        opened.add(lesion, "one", diagnosis="Malignant", birads=5.0, margin=float("nan"), side="Left", density=2).added
        == 1
    )
    assert opened.add(lesion, "one", diagnosis="malignant").added == 0
    assert outline_and_grey(opened.crop("one")) == outline_and_grey(mammoview.crop_of(lesion))
    labels = pd.DataFrame(opened.labels()).iloc[0]
    assert labels.patient == "new"
    assert labels.birads == "5"
    assert labels.margin == ""
    assert labels.side == "L"
    assert labels.density == "b"
    assert opened.query(lesion).neighbours == ()


def test_a_lesion_added_by_a_script_keeps_no_hospital_id(tmp_path, phantom):
    phantom.save(tmp_path / "a.dcm", "MRN-7654321")
    lesion = mammoview.measure(mammoview.open_image(tmp_path / "a.dcm"), phantom.masses[0][0])
    opened = mammoview.open_library(tmp_path / "new.mvlib", create=True)
    assert "7654321" not in repr(lesion)
    assert "a.dcm" not in repr(lesion.image)
    opened.add(lesion, "MRN-7654321 left", mass="7654321-1", diagnosis="benign", notes="Mrs Doe")
    assert b"7654321" not in opened.path.read_bytes()
    assert b"Doe" not in opened.path.read_bytes()


def test_vectors_are_made_once_and_again_when_the_function_changes_under_them(library, lesion):
    calls = []
    reads = ["area_mm2"]

    def chosen(crop):
        calls.append(crop)
        return crop.measures[reads[0]]

    opened = mammoview.open_library(library)
    opened.query(lesion, options=mammoview.Options(metric=chosen))
    calls.clear()
    opened.query(lesion, options=mammoview.Options(metric=chosen))
    assert len(calls) < 6
    reads[0] = "compactness"
    best = opened.query(lesion, options=mammoview.Options(metric=chosen)).neighbours[0]
    gaps = np.abs(opened.features()["compactness"] - lesion.measures["compactness"])
    assert best.id == opened.ids[gaps.argmin()]


@pytest.mark.parametrize(
    ("function", "cause"),
    [
        (lambda crop: crop.measures["nothing"], "failed on the library's lesion .*KeyError"),
        (lambda crop: [np.nan], "not a finite number"),
        (lambda crop: None, "not a finite number"),
        (lambda crop: crop.pixels[0], "numbers for one lesion and"),
        (lambda crop: crop.square(100), "10,000 numbers"),
        ("nothing", "there is no metric"),
        ("nothing.onnx", "cannot be opened"),
        (f"{__file__}:nothing", "has no function"),
    ],
)
def test_a_metric_that_fails_says_how(library, lesion, function, cause):
    with pytest.raises(mammoview.MammoviewError, match=cause):
        mammoview.open_library(library).query(lesion, options=mammoview.Options(metric=function))


def test_a_transformer_is_fitted_inside_the_folds(library):
    """Fitted on all lesions, a discriminant would learn their labels from noise by heart."""

    def noise(crop):
        return np.random.default_rng(int(crop.pixels.sum())).normal(size=100)

    metric = mammoview.OwnMetric(noise, transformer=LinearDiscriminantAnalysis())
    opened = mammoview.open_library(library)
    truth = opened.labels()["diagnosis"] == "malignant"
    vectors = opened.vectors(metric)
    assert LinearDiscriminantAnalysis().fit(vectors, truth).score(vectors, truth) > 0.75
    summary = mammoview.evaluate_library(opened, metrics=metric).summary["malignancy"]
    assert summary["own:noise"]["auc"].value < 0.65
    assert next(one for one in summary["delong"] if one["second"] == "own:noise")["p"] < 0.01


def test_a_model_and_a_function_in_a_file_answer_a_table_as_they_answer_a_script(demo, table, tmp_path, command):
    library = tmp_path / "few.mvlib"
    Library(library, create=True).put(replace(entry, synthetic=False) for entry in list(Library(demo[1]))[:20])
    (tmp_path / "mine.py").write_text("def grey(crop):\n    return crop.square(4)\n")
    opened = mammoview.open_library(library)
    image = mammoview.open_image(table.parent / "1.png", spacing=0.25)
    lesion = mammoview.measure(image, mammoview.open_image(table.parent / "p1-CC-0-mask.png").pixels)
    for metric in (MODEL, f"{tmp_path / 'mine.py'}:grey"):
        assert command("query", library, table, "--metric", metric, "-o", tmp_path / "q.jsonl")[0] == 0
        line = json.loads((tmp_path / "q.jsonl").read_text().splitlines()[0])
        answer = opened.query(lesion, options=mammoview.Options(metric=metric))
        assert [one["id"] for one in line["neighbours"]] == [one.id for one in answer.neighbours]
    assert opened.vectors(MODEL).shape == (20, 59)


def test_an_answer_draws_each_reference_and_no_score_while_undecided(library, lesion):
    answer = mammoview.open_library(library).query(lesion, options=mammoview.Options(k=6))
    figure = answer.figure()
    texts = [text.get_text() for text in figure.findobj(lambda artist: hasattr(artist, "get_text"))]
    assert sum(len(axes.images) for axes in figure.axes) == 7
    assert all(any(neighbour.id in text for text in texts) for neighbour in answer.neighbours)
    assert "Undecided" in texts
    assert f"{answer.malignancy:.2f}" not in repr(answer)
    assert answer._repr_png_().startswith(b"\x89PNG")
    assert pickle.loads(pickle.dumps(answer)).neighbours == answer.neighbours
    assert pd.DataFrame(answer.neighbours).id.tolist() == [one.id for one in answer.neighbours]
