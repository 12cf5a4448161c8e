"""The likeness networks, and keeping each from the patients that it was trained on."""

import csv
from dataclasses import replace
from importlib import resources

import numpy as np
import pytest

from mammoview.exchange.lesion_table import read_lesion_table
from mammoview.features import likeness, training_patients
from mammoview.features.catalogue import MARGIN_CHANCES, VECTOR_KEYS
from mammoview.library.entries import entry_of, remeasured
from mammoview.phantoms.variation import resampled, retoned, turned
from mammoview.retrieval.measured import measure_on
from tests import making

RESOURCES = resources.files("mammoview.resources")
with (RESOURCES / training_patients.RESOURCE).open() as file:
    FOLDS = {row["patient"]: int(row["fold"]) for row in csv.DictReader(file)}


@pytest.fixture
def networks_asked(monkeypatch):
    """The fold of each network that is run."""
    asked = []

    def watched(fold, network):
        def run(planes):
            asked.append(fold)
            return network(planes)

        return run

    watching = [watched(fold, network) for fold, network in enumerate(likeness.networks())]
    monkeypatch.setattr(likeness, "networks", lambda: watching)
    return asked


def test_all_resources_stay_under_40_mb():
    assert sum(len(file.read_bytes()) for file in RESOURCES.iterdir() if file.is_file()) < 40e6


def test_a_mass_is_nearer_to_itself_in_another_tone_than_to_other_masses():
    def vector(image, contour):
        found = measure_on(image, contour).likeness
        assert sum(found[key] for key in MARGIN_CHANCES) == pytest.approx(1)
        return np.array([found[key] for key in VECTOR_KEYS])

    masses = [
        (making.phantom(seed).image(), contour) for seed in range(3) for contour, _ in making.phantom(seed).masses
    ]
    plain = np.array([vector(image, contour) for image, contour in masses])
    toned = np.array([vector(retoned(image, 1.6), contour) for image, contour in masses])
    assert (toned @ plain.T).argmax(axis=1).tolist() == list(range(6))


def test_a_new_patient_is_read_by_every_network(phantom, networks_asked):
    assert measure_on(phantom.image(), phantom.masses[0][0]).likeness
    assert sorted(networks_asked) == [0, 1, 2, 3]


@pytest.mark.parametrize("spelling", ["{}", "Mass-Training_{}_LEFT_CC"])
@pytest.mark.parametrize("fold", range(4))
def test_a_training_patient_is_only_read_by_the_network_that_never_saw_her(phantom, networks_asked, spelling, fold):
    patient = spelling.format(next(name for name in FOLDS if FOLDS[name] == fold))
    image = phantom.image()
    image = image.with_header(replace(image.header, patient=patient, patient_is_public=True))
    entry = entry_of(measure_on(image, phantom.masses[0][0]), "one", patient=image.header.patient)
    assert remeasured(entry).features == pytest.approx(entry.features)
    assert networks_asked == [fold] * 8


def test_a_training_film_is_recognised_under_any_name_and_other_films_are_not(data):
    records = [row for row in read_lesion_table(data / "cbis" / "lesions.csv") if row.patient in FOLDS]
    for record in records[::70]:
        image = record.open().read()
        finer, _ = resampled(image, 0.15)
        for version in (image, retoned(image, 1.5), turned(finer, 90, mirrored=True)[0]):
            assert training_patients.fold_of(version.breast, ["anonymous"]) == FOLDS[record.patient]
    for record in list(read_lesion_table(data / "mias" / "lesions.csv"))[::4]:
        assert training_patients.fold_of(record.open().read().breast, [record.patient]) is None
