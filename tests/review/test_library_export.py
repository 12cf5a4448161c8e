from dataclasses import replace

import highdicom
import numpy as np
import pydicom
import pytest

import mammoview
from mammoview.review.exports import FORMATS
from mammoview.store.library import Library
from tests.making import read_rows, rows_of, write_rows


@pytest.fixture(scope="module")
def entries(demo):
    first, second, third = list(Library(demo[1]))[:3]
    return [first, replace(second, id="=a/b", dataset="CBIS-DDSM"), replace(third, excluded=True)]


@pytest.fixture
def few(entries, tmp_path):
    Library(tmp_path / "few.mvlib", create=True).put(entries)
    return tmp_path / "few.mvlib"


@pytest.mark.parametrize("kind", FORMATS)
def test_every_format_has_the_lesions_in_use_with_labels_and_credit(few, entries, kind, tmp_path, command):
    status, said, _ = command("library", "export", few, "-o", tmp_path / "out", "--format", kind)
    assert status == 0
    assert "2 lesions exported" in said
    assert f"left out {entries[2].id}: it is excluded" in said
    labels = read_rows(tmp_path / "out" / "labels.csv")
    assert [row["diagnosis"] for row in labels] == [entry.labels.diagnosis for entry in entries[:2]]
    assert "CBIS-DDSM" in (tmp_path / "out" / "CREDITS.md").read_text()
    assert command("library", "export", few, "-o", tmp_path / "out", "--format", kind)[0] == 1


def test_a_table_has_the_stored_pixels_and_contours_and_imports_again(few, entries, tmp_path):
    mammoview.export_library(few, "table", tmp_path / "out")
    row = read_rows(tmp_path / "out" / "lesions.csv")[0]
    place = read_rows(tmp_path / "out" / "labels.csv")[0]
    image = mammoview.open_image(tmp_path / "out" / row["image"])
    points = np.array(row["outline"].split(), float).reshape(-1, 2)
    assert np.array_equal(image.pixels, entries[0].tissue().pyramid.pixels)
    assert np.allclose(points + (float(place["crop_x"]), float(place["crop_y"])), entries[0].contour.points)
    assert image.identity != entries[0].image

    assert mammoview.add_source(tmp_path / "again.mvlib", tmp_path / "out" / "lesions.csv").added == 2
    again = list(Library(tmp_path / "again.mvlib"))
    assert [one.id for one in again] == [one.id for one in entries[:2]]
    assert [one.labels for one in again] == [one.labels for one in entries[:2]]
    assert [one.patient for one in again] == [one.patient for one in entries[:2]]


def test_features_and_reports_have_the_librarys_own_measures(few, tmp_path):
    features = mammoview.open_library(few).features()
    mammoview.export_library(few, "features", tmp_path / "features")
    row = read_rows(tmp_path / "features" / "features.csv")[0]
    assert float(row["depth"]) == pytest.approx(features["depth"][0])

    mammoview.export_library(few, "sr", tmp_path / "sr")
    report = pydicom.dcmread(tmp_path / "sr" / f"{features['id'][0]}-sr.dcm")
    values = [float(element.value) for element in report.iterall() if element.keyword == "NumericValue"]
    assert pytest.approx(features["diameter_mm"][0], abs=0.01) in values


def test_a_shape_leaves_without_a_made_up_image(table, tmp_path):
    shapes = [{"id": row["id"], "mask": row["mask"], "row_mm": 0.25, "column_mm": 0.25} for row in rows_of(table)[:2]]
    mammoview.add_source(tmp_path / "shapes.mvlib", write_rows(tmp_path / "shapes.csv", shapes))
    mammoview.export_library(tmp_path / "shapes.mvlib", "table", tmp_path / "out")
    assert [row["image"] for row in read_rows(tmp_path / "out" / "lesions.csv")] == ["", ""]
    mammoview.add_source(tmp_path / "again.mvlib", tmp_path / "out" / "lesions.csv")
    first, second = (mammoview.open_library(tmp_path / name).features() for name in ("shapes.mvlib", "again.mvlib"))
    assert second["area_mm2"] == pytest.approx(first["area_mm2"])
    assert mammoview.export_library(tmp_path / "shapes.mvlib", "coco", tmp_path / "coco").done == 0


def test_highdicom_reads_a_seg(few, entries, tmp_path):
    mammoview.export_library(few, "seg", tmp_path / "out")
    segmentation = highdicom.seg.segread(tmp_path / "out" / f"{entries[0].id}-seg.dcm")
    assert segmentation.pixel_array.sum() == pytest.approx(entries[0].contour.area, rel=0.03)
