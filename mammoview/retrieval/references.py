"""A library's labels and features as columns, and a lesion to look up among them."""

import hashlib
import zlib
from collections import Counter, defaultdict
from dataclasses import dataclass, field, fields

import numpy as np

from mammoview.features.catalogue import COLUMN
from mammoview.model.arrays import Array, Mask
from mammoview.model.cached import cached_property
from mammoview.model.datasets import credits_for
from mammoview.model.labels import descriptor_words
from mammoview.model.patients import HASHED, Patient
from mammoview.model.wording import counted

TEXT_COLUMNS = (
    *("id", "patient", "mass", "image", "side", "view", "diagnosis", "proof", "shape", "margin", "birads"),
    *("modality", "kind", "origin", "collection", "density", "dataset"),
)
FOLDS = 10


@dataclass(frozen=True, eq=False)
class Query:
    """What a search may know of a lesion: never its labels."""

    features: Array
    patients: tuple[str, ...] = ()
    """The ids by which its patient may be known in a library."""
    image: str = ""
    kind: str = "mammogram"
    synthetic: bool = False
    modality: str = ""
    mass_likeness: float | None = None
    """None where it is not known, as for a shape with no image."""
    is_partial: bool = False
    """The outline holds only a small part of the mass."""
    is_negative: bool = False
    her_images: tuple[str, ...] = ()
    """The other images of its case. They may have entered a library before they were known to be one patient's."""
    mass: str = ""
    """What its table calls the mass."""
    image_in_part: str = ""
    """The identity of its image in a library that fetched only some rows of it."""
    own_vector: Array | None = None
    """What a user's own metric makes of it."""


@dataclass(frozen=True, eq=False)
class References:
    """Each column has one value a lesion."""

    features: Array = field(repr=False)
    id: Array
    patient: Array
    mass: Array
    image: Array
    side: Array
    view: Array
    diagnosis: Array
    proof: Array
    shape: Array
    margin: Array
    birads: Array
    modality: Array
    kind: Array
    origin: Array
    collection: Array
    density: Array
    dataset: Array
    synthetic: Mask
    excluded: Mask

    def __len__(self) -> int:
        return len(self.id)

    def take(self, rows: Array) -> "References":
        return References(**{column.name: getattr(self, column.name)[rows] for column in fields(self)})

    @property
    def summary(self) -> str:
        words = Counter(self.diagnosis[~self.excluded].tolist()) + Counter(excluded=int(self.excluded.sum()))
        counts = ", ".join(f"{count:,} {word or 'unlabelled'}" for word, count in words.most_common())
        if opinions := int(((self.proof == "opinion") & ~self.excluded).sum()):
            counts += f"; {counted(opinions, 'opinion')} with no vote"
        lesions = counted(len(self), "synthetic lesion" if self.synthetic.any() else "lesion")
        return f"{lesions} of {counted(len(set(self.owner)), 'patient')}: {counts}" if len(self) else "No lesions yet"

    @cached_property
    def credits(self) -> list[str]:
        """A line for each data set that it holds lesions of."""
        return credits_for(self.dataset.tolist())

    @cached_property
    def checksum(self) -> str:
        """SHA-256 of what answers rest on. The file is slow to read whole, and changes with every undone edit."""
        digest = hashlib.sha256(np.ascontiguousarray(self.features).data)
        digest.update(self.excluded.tobytes())
        for name in ("id", "patient", "mass", "image", "diagnosis", "proof", "margin", "modality", "origin"):
            digest.update("\0".join([name, *getattr(self, name).tolist()]).encode(errors="surrogatepass"))
        return digest.hexdigest()

    def feature(self, key: str) -> Array:
        return self.features[:, COLUMN[key]]

    @cached_property
    def has_pixels(self) -> Mask:
        return np.isfinite(self.feature("contrast"))

    def proven(self, diagnosis: str) -> Mask:
        return (self.diagnosis == diagnosis) & (self.proof != "opinion") & ~self.excluded

    @cached_property
    def malignant(self) -> Mask:
        return self.proven("malignant")

    @cached_property
    def normal(self) -> Mask:
        return self.proven("normal")

    @cached_property
    def voters(self) -> Mask:
        return self.malignant | self.proven("benign")

    @cached_property
    def owner(self) -> Array:
        """Who a row belongs to: its patient or, failing that, the best stand-in for one."""
        owner = self.patient
        for stand_in in (self.mass, self.image, self.id):
            owner = np.where(owner == "", stand_in, owner)
        return owner

    @cached_property
    def mass_key(self) -> Array:
        """The same for the views of one mass. Two patients may both have a lesion called 1."""
        return np.where(self.mass == "", "\n" + self.id, self.patient + "\t" + self.mass)

    @cached_property
    def fold(self) -> Array:
        """By a hash of the owner, so that adding rows moves nobody to another fold."""
        return np.array([zlib.crc32(owner.encode()) % FOLDS for owner in self.owner], int)

    def first_words(self, column: str) -> Array:
        """The leading word of each row's shape or margin."""
        texts = getattr(self, column)
        first = {text: next(iter(descriptor_words(text)), "") for text in set(texts)}
        return np.array([first[text] for text in texts], object)

    def query(self, row: int) -> Query:
        return Query(self.features[row], (self.owner[row],), self.image[row], self.kind[row], bool(self.synthetic[row]))

    def own_rows(self, query: Query) -> list[int]:
        """The query's patient and its image. A patient who owns that image here is the query's patient too."""
        identities = filter(None, (query.image, query.image_in_part, *query.her_images))
        same_image = [row for identity in identities for row in self._by_image.get(identity, [])]
        names = {*query.patients, *self.owner[same_image], *self._owners_of_its_mass(query)}
        rows = set(same_image)
        for patient in map(Patient.parse, names):
            for owner in self._owners_by_id.get(patient.id, []):
                if patient.may_be(Patient.parse(owner)):
                    rows.update(self._by_owner[owner])
        return sorted(rows)

    @cached_property
    def has_hashed_patients(self) -> bool:
        return any(owner.startswith(HASHED) for owner in self._by_owner)

    def _owners_of_its_mass(self, query: Query) -> set[str]:
        """Where the library or the query names no patient, the mass's name is all that can show them to be one."""
        rows = self._by_mass.get(query.mass, []) if query.mass else []
        owners = set(self.owner[rows])
        if not query.patients and len(owners) == 1:
            return owners
        return {self.owner[row] for row in rows if not self.patient[row]}

    @cached_property
    def _by_mass(self) -> dict[str, list[int]]:
        return rows_by(self.mass)

    @cached_property
    def _owners_by_id(self) -> dict[str, list[str]]:
        owners = defaultdict(list)
        for owner in self._by_owner:
            owners[Patient.parse(owner).id].append(owner)
        return owners

    @cached_property
    def _by_image(self) -> dict[str, list[int]]:
        return rows_by(self.image)

    @cached_property
    def _by_owner(self) -> dict[str, list[int]]:
        return rows_by(self.owner)


def rows_by(column: Array) -> dict[str, list[int]]:
    rows = defaultdict(list)
    for row, value in enumerate(column.tolist()):
        rows[value].append(row)
    return dict(rows)
