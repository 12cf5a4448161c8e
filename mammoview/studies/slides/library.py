"""Building a library of fields, opening it with an encoder, and asking it."""

import itertools
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

from mammoview.batch.outcome import Outcome
from mammoview.batch.running import Batch
from mammoview.exchange.lesion_table import Skipped
from mammoview.features.field_encoders import BUILT_IN, FieldEncoder
from mammoview.model.arrays import Array
from mammoview.model.errors import FileError, blaming
from mammoview.model.wording import counted
from mammoview.retrieval.fields import Fields
from mammoview.retrieval.indexes import DEFAULT_INDEX
from mammoview.retrieval.two_tier import SlideAnswer, SlideSearch
from mammoview.store import fields as stored
from mammoview.store.fields import Field
from mammoview.store.library import Library
from mammoview.studies.slides.encoders import encoder_named
from mammoview.studies.slides.reading import GivenField, measured_fields, own_slide, read_fields

_FIELDS_A_TRANSACTION = 32
_LABELS = ("disease", "subtype", "slide", "patient")


@dataclass
class FieldAdditions(Outcome):
    added: int = 0
    relabelled: int = 0
    total: int = 0
    """How many fields the library holds now."""

    def __str__(self) -> str:
        counts = f"{self.added:,} added, {self.done - self.added:,} already there, {len(self.skipped):,} skipped"
        if self.relabelled:
            counts += f"; {self.relabelled:,} relabelled"
        if self.flagged:
            counts += f"; {len(self.flagged):,} came with other labels, and kept their own"
        return f"{counted(self.total, 'field')} {'is' if self.total == 1 else 'are'} in the library: {counts}"


@dataclass(frozen=True)
class _StoredPicture:
    where: str
    picture: Array


class SlideLibrary:
    """A library's fields as one encoder sees them."""

    def __init__(self, path: Path, encoder: FieldEncoder, batch: Batch | None = None) -> None:
        self.path = path
        self.encoder = encoder
        with blaming(path, "cannot be read"):
            self.search = SlideSearch(encoded_fields(Library(path), encoder, batch), encoder.name)
        self._last_vectors: dict[str, Array] = {}

    def __len__(self) -> int:
        return len(self.search.library)

    @property
    def is_synthetic(self) -> bool:
        return bool(self.search.library.synthetic.any())

    @property
    def summary(self) -> str:
        what = "SYNTHETIC fields" if self.is_synthetic else "fields"
        return f"{self.path.name}: {len(self):,} {what} on {len(set(self.search.library.slide_key)):,} slides"

    def query(
        self, *fields: GivenField, patient: str = "", disease: str = "", index: str = DEFAULT_INDEX
    ) -> SlideAnswer:
        """The fields are of one slide. `patient` is left out of the library, and `disease` overrides tier 1."""
        return self.answer(read_fields(fields), patient, disease, index)

    def answer(self, fields: Sequence[Field], patient: str, disease: str, index: str) -> SlideAnswer:
        """For fields as `read_fields` gives them."""
        vectors = {field.id: self._vector(field) for field in fields}
        self._last_vectors = vectors  # The window asks again with one more field, or for another disease.
        return self.search.answer(list(vectors.values()), [field.image for field in fields], patient, disease, index)

    def _vector(self, field: Field) -> Array:
        if self.encoder == BUILT_IN:
            return field.features
        known = self._last_vectors.get(field.id)
        return self.encoder.vector(field.picture) if known is None else known


def add_slides(
    library: Path | str,
    source: Path | str,
    batch: Batch | None = None,
    encoder: str = "",
    *,
    take_incoming: bool = False,
) -> FieldAdditions:
    """From a table or folders. A field is known by its pixels, so adding it twice adds nothing.

    A field that is there keeps its labels, unless `take_incoming`. No label is ever replaced by an empty one.
    """
    chosen = encoder_named(encoder)
    additions = FieldAdditions()
    fields = additions.good(measured_fields(source, batch))
    store = Library(library, create=True)
    known = {row[0]: dict(zip(stored.COLUMNS, row)) for row in stored.read_labels(store)}
    before = len(known)
    while some := list(itertools.islice(fields, _FIELDS_A_TRANSACTION)):
        stored.write_fields(store, [_combined(one, known, additions, take_incoming) for one in some])
    additions.total = stored.count_fields(store)
    additions.added = additions.total - before
    encoded_fields(store, chosen, batch)  # So that the first query need not.
    return additions


def _combined(field: Field, known: dict[str, dict[str, Any]], additions: FieldAdditions, take_incoming: bool) -> Field:
    """With the labels that it is to have. `known` holds those of the library's fields by id, and is kept up to date."""
    there = _given_labels(known.get(field.id, {}), field.id)
    incoming = _given_labels(vars(field), field.id)
    differing = [name for name in incoming if name in there and incoming[name].casefold() != there[name].casefold()]
    labels = incoming | there
    if differing and take_incoming:
        labels = there | incoming
        additions.relabelled += 1
    elif differing:
        labels = there
        kept = ", ".join(f"{name} {there[name]}, not {incoming[name]}" for name in differing)
        additions.flagged.append(Skipped(field.file_name, f"keeps its {kept}"))
    known[field.id] = dict.fromkeys(_LABELS, "") | {"slide": own_slide(field.id)} | labels
    return replace(field, **known[field.id])


def _given_labels(labels: Mapping[str, Any], field_id: str) -> dict[str, Any]:
    return {name: labels[name] for name in _LABELS if labels.get(name, "") not in ("", None, own_slide(field_id))}


def open_slides(library: Path | str, encoder: str = "", batch: Batch | None = None) -> SlideLibrary:
    """The encoder is by default the pretrained one if the user has got it, and else the built-in one."""
    return SlideLibrary(Path(library), encoder_named(encoder), batch)


def encoded_fields(library: Library, encoder: FieldEncoder, batch: Batch | None = None) -> Fields:
    """Vectors that the library lacks are made from its pictures, and stored as they come, so a stop loses little."""
    labels = stored.read_labels(library)
    ids = [row[0] for row in labels]
    vectors = stored.read_vectors(library, encoder)
    if missing := [key for key in ids if key not in vectors]:
        outcome = Outcome()
        pictures = (_StoredPicture(key, stored.read_pictures(library, [key])[key]) for key in missing)
        encoded = outcome.good((batch or Batch()).run(partial(_encoded, encoder), pictures, len(missing)))
        while some := dict(itertools.islice(encoded, _FIELDS_A_TRANSACTION)):
            vectors |= some
            with suppress(FileError):  # A read-only library answers all the same, and is encoded again next time.
                stored.write_vectors(library, encoder, some)
        outcome.raise_first()
    return stored.as_columns(labels, [vectors[key] for key in ids])


def _encoded(encoder: FieldEncoder, field: _StoredPicture) -> tuple[str, Array]:
    return field.where, encoder.vector(field.picture)
