"""Files as each release wrote them open whole. They hold two masses of a phantom, and are never made again."""

import json
import shutil
from contextlib import closing
from dataclasses import asdict
from pathlib import Path

import numpy as np
import pytest

from mammoview.exchange.annotation_file import read_annotations
from mammoview.library.searching import open_search
from mammoview.store.annotations import Annotations, to_document
from mammoview.store.fields import read_columns
from mammoview.store.library import Library


@pytest.fixture(params=sorted((Path(__file__).parents[1] / "released").iterdir()), ids=lambda path: path.name)
def release(request, tmp_path):
    return shutil.copytree(request.param, tmp_path / "release")


def written(release):
    return json.loads((release / "lesions.mvann").read_text())["lesions"]


def test_annotations_open_whole(release):
    with closing(Annotations(release / "annotations.sqlite")) as store:
        assert store.facts("done") == {"case": True}
        for lesions in (store.lesions(), read_annotations(release / "lesions.mvann")):
            assert len(lesions) == len(written(release)) == 2
            for lesion, document in zip(lesions, written(release)):
                assert {key: to_document(lesion)[key] for key in document} == document


def test_a_library_opens_whole(release):
    library = Library(release / "library.mvlib")
    assert open_search(library).library.feature("diameter_mm") == pytest.approx([16, 20], rel=0.6)
    for entry, document in zip(library, written(release), strict=True):
        assert (entry.contour.points.tolist(), entry.author) == (document["contour"], document["author"])
        assert asdict(entry.labels) == document["labels"] | {"notes": ""}
        assert np.ptp(entry.tissue().pyramid.pixels) > 255
    assert read_columns(library).disease.tolist() == ["synthetic"]
