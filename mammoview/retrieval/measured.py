"""A contour with its measures, and as a query."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import lru_cache

from mammoview.detection.network import MassCheck
from mammoview.detection.segment import network
from mammoview.features.catalogue import stored_features
from mammoview.features.core import core_of
from mammoview.features.likeness import likeness
from mammoview.features.measure import Measures, measure
from mammoview.imaging.mammogram import Mammogram
from mammoview.imaging.polygons import clipped
from mammoview.imaging.tissue import Tissue
from mammoview.model.arrays import Array
from mammoview.model.cached import computed_once
from mammoview.model.contour import Contour
from mammoview.model.labels import MASS_FROM
from mammoview.model.patients import Patient
from mammoview.model.spacing import Spacing
from mammoview.retrieval.references import Query

_AHEAD = ThreadPoolExecutor(2, "measuring ahead")
"""A failure here is dropped: it happens again, and is reported, when the result is asked for."""


@dataclass(frozen=True, eq=False)
class Measured:
    """A contour with all that is worked out from it, each part when it is first asked for.

    `image` and `crop` are None where there is only a shape.
    """

    contour: Contour
    spacing: Spacing
    image: Mammogram | None = None

    @computed_once
    def crop(self) -> Tissue | None:
        return self.image.tissue.crop(self.contour) if self.image else None

    @computed_once
    def core(self) -> Contour:
        return core_of(self.contour, self.spacing)

    @computed_once
    def measures(self) -> Measures:
        return measure(self.contour, self.spacing, self.crop, self.core)

    @computed_once
    def _check(self) -> MassCheck | None:
        return network().check(self.image.tissue, self.core) if self.image else None

    @property
    def mass_likeness(self) -> float | None:
        """From 0 to 1. Under 0.5, no mass was found in the contour."""
        return self._check.likeness if self._check else None

    @computed_once
    def likeness(self) -> dict[str, float]:
        if not (self.image and self.crop):
            return {}
        header = self.image.header
        return likeness(self.crop, self.core, (header.patient, header.tagged_patient))

    def holds_mass(self) -> bool:
        """For a click. The rest of its answer is begun meanwhile on other threads, so that both cores are used."""
        # The networks leave the interpreter free. The measures need it, so they would delay the contour.
        _AHEAD.submit(lambda: self.likeness)
        holds = self.mass_likeness is not None and self.mass_likeness >= MASS_FROM
        if holds:
            _AHEAD.submit(lambda: self.measures)
        return holds

    @property
    def features(self) -> Array:
        return stored_features(self.measures.values | self.likeness)

    def query(self, patient: str = "", mass: str = "") -> Query:
        """`patient` is for a shape, which has no header to take one from. Patient ids are not hashed yet."""
        if not (self.image and self._check):
            return Query(self.features, (patient,) if patient else (), mass=mass)
        header = self.image.header
        patients = [Patient(header.patient, header.issuer)]
        if header.tagged_patient != header.patient:
            patients.append(Patient(header.tagged_patient))
        return Query(
            self.features,
            patients=tuple(str(patient) for patient in patients if patient.id),
            image=self.image.identity,
            image_in_part=self.image.identity_in_part,
            kind=header.kind,
            synthetic=header.synthetic,
            modality=header.modality,
            mass_likeness=self.mass_likeness,
            is_partial=self._check.is_partial,
            is_negative=self.image.looks_negative,
            mass=mass,
        )


@lru_cache(maxsize=1)  # A click's outline is asked about first, and measured a moment later.
def outlined_on(image: Mammogram, contour: Contour) -> Measured:
    """With nothing worked out yet."""
    return Measured(clipped(contour, image.tissue.bounds), image.spacing, image)


def measure_on(image: Mammogram, contour: Contour) -> Measured:
    """With its measures taken, so that they can be read on any thread."""
    lesion = outlined_on(image, contour)
    _ = lesion.measures
    return lesion


def no_mass_remark(likeness: float | None) -> str:
    """For a row that is kept all the same. Empty if there is nothing to say."""
    if likeness is None or likeness >= MASS_FROM:
        return ""
    return f"no mass was found here (mass likeness {likeness:.2f})"
