"""The demo's generated cases and library. They are made once, from fixed seeds, in the user's data folder."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from mammoview.batch.running import Batch
from mammoview.exchange.lesion_table import Skipped
from mammoview.library.entries import entry_of
from mammoview.model.errors import MammoviewError, blaming
from mammoview.model.ids import new_id
from mammoview.phantoms.breast import Anatomy
from mammoview.phantoms.cases import POSITIONS, PlantedMass, make_view
from mammoview.retrieval.measured import measure_on
from mammoview.store.entry import Entry
from mammoview.store.home import home
from mammoview.store.library import Library

_EDITION = 1
_LIBRARY_PATIENTS = 12
_MASSES_EACH = 9
_CASES = {
    "SYNTHETIC-1": {
        "R": PlantedMass(19, "spiculated", "malignant", 72),
        "L": PlantedMass(13, "circumscribed", "benign", 62),
    },
    "SYNTHETIC-2": {"L": PlantedMass(17, "indistinct", "malignant", 78)},
    "SYNTHETIC-3": {"R": PlantedMass(21, "obscured", "benign", 66)},
}
_TODAY = "20240115"
_PRIOR = "20220110"


@dataclass(frozen=True)
class _Job:
    folder: Path
    seed: int
    patient: str = ""
    date: str = ""
    side: str = ""
    where: str = "the demo"


def demo_folder() -> Path:
    return home() / "demo" / str(_EDITION)


@contextmanager
def made_whole(folder: Path) -> Iterator[Path]:
    """A draft folder that takes its name once it is complete, so a stopped run leaves nothing half-made."""
    draft = folder.with_name(f".{folder.name}-{new_id()}")
    try:
        with blaming(folder, "the demo cannot be written"):
            draft.mkdir(parents=True)
            yield draft
            if not folder.exists():
                draft.replace(folder)
    finally:
        shutil.rmtree(draft, ignore_errors=True)


def make_demo(batch: Batch | None = None) -> tuple[Path, Path]:
    """The folder of cases and the library."""
    folder = demo_folder() / "review"
    if not folder.exists():
        with made_whole(folder) as draft:
            (draft / "cases").mkdir()
            library = Library(draft / "synthetic.mvlib", create=True)
            studies = [(0, "SYNTHETIC-1", _PRIOR), *((seed, name, _TODAY) for seed, name in enumerate(_CASES))]
            jobs = [_Job(draft / "cases", *study, side) for study in studies for side in "RL"]
            jobs += [_Job(draft, 100 + number) for number in range(_LIBRARY_PATIENTS)]
            for made in (batch or Batch()).run(_make, jobs, len(jobs), cost=20):
                if isinstance(made, Skipped):
                    raise MammoviewError(str(made))
                library.put(made)
    return folder / "cases", folder / "synthetic.mvlib"


def _make(job: _Job) -> list[Entry]:
    anatomy = Anatomy.random(np.random.default_rng(job.seed))
    if not job.patient:
        return list(_library_patient(job.seed, anatomy))
    findings = [finding for side, finding in _CASES[job.patient].items() if side == job.side]
    if job.date == _PRIOR:
        findings = [replace(one, grown=0.55 if one.diagnosis == "malignant" else 0.97) for one in findings]
    for number, (side, view) in enumerate(POSITIONS):
        if side == job.side:
            phantom = make_view(np.random.default_rng([job.seed, number]), anatomy, side, view, findings)
            order = "2" if job.date == _PRIOR else "1"
            phantom.save(job.folder / f"{order}-{job.patient}-{side}{view}.dcm", job.patient, job.date)
    return []


def _library_patient(seed: int, anatomy: Anatomy) -> Iterator[Entry]:
    rng = np.random.default_rng([seed, 1])
    patient = f"synthetic-{seed}"
    findings = [PlantedMass.random(rng) for _ in range(_MASSES_EACH)]
    for view in ("CC", "MLO"):
        phantom = make_view(rng, anatomy, "RL"[seed % 2], view, findings, pixel_mm=0.2)
        image = phantom.image()
        for number, (contour, labels) in enumerate(phantom.masses, 1):
            mass = f"{patient}-{number}"
            entry = entry_of(measure_on(image, contour), f"{mass}-{view}", labels=labels, mass=mass, origin="drawn")
            yield replace(entry, patient=patient, author="phantom generator")
