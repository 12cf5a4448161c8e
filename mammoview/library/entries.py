"""Making a library's entries, and showing their pixels."""

from collections.abc import Collection
from dataclasses import replace
from pathlib import Path
from typing import Any

from mammoview.exchange.datasets.provenance import dataset_of
from mammoview.features.catalogue import VERSION, stored_features
from mammoview.features.core import core_of
from mammoview.features.likeness import likeness
from mammoview.features.measure import measure
from mammoview.imaging.blanking import blanked_crop
from mammoview.imaging.grey import Grey
from mammoview.imaging.header import Header
from mammoview.imaging.mammogram import Mammogram
from mammoview.imaging.masks import silhouette
from mammoview.imaging.polygons import clipped
from mammoview.imaging.tiles import preview_of
from mammoview.model.arrays import Array
from mammoview.model.contour import Contour
from mammoview.model.datasets import DATASETS, dataset_of_patient
from mammoview.retrieval.measured import Measured
from mammoview.store.entry import Crop, Entry
from mammoview.store.pseudonyms import hidden, identifies, reader_pseudonym, refuse_burnt_in_text, without_identity


def entry_of(lesion: Measured, key: str, **fields: Any) -> Entry:
    """As a library stores it, without notes. It takes no patient from the image, since that id must be hashed first."""
    if lesion.image and lesion.crop:
        header = lesion.image.header
        refuse_burnt_in_text(header)
        fields |= {name: getattr(header, name) for name in ("side", "view", "modality", "kind", "synthetic")}
        fields |= {"image": lesion.image.identity, "frame": lesion.image.frame}
        fields["image_in_part"] = lesion.image.identity_in_part
        crop = blanked_crop(lesion.crop, lesion.image, lesion.contour)
        fields |= {"crop": Crop.of(crop), "preview": preview_of(crop, lesion.contour)}
    entry = Entry(key, lesion.contour, replace(lesion.spacing, source="the library"), lesion.features, **fields)
    dataset = entry.dataset or _evident_dataset(lesion, entry)
    return replace(entry, labels=replace(entry.labels, notes=""), dataset=dataset)


def _evident_dataset(lesion: Measured, entry: Entry) -> str:
    """A public set is credited even where no table names it."""
    if lesion.image:
        return dataset_of(lesion.image.header)
    return "" if entry.synthetic else dataset_of_patient(entry.patient)


def deidentified(entry: Entry, identifiers: Collection[str]) -> Entry:
    """Without its reader's name, and without those ids and names in any of its text. Not for a worker to call."""
    return replace(
        entry,
        id=hidden(entry.id, identifiers),
        mass=hidden(entry.mass, identifiers),
        collection=hidden(entry.collection, identifiers),
        dataset=dataset_without_identity(entry.dataset, identifiers),
        author=reader_pseudonym(entry.author),
        labels=without_identity(entry.labels, identifiers),
    )


def dataset_without_identity(name: str, identifiers: Collection[str]) -> str:
    """A public set's name tells of nobody. Any other is a table's free text, and a hash of it would credit no one."""
    return "" if name not in DATASETS and identifies(name, identifiers) else name


def remeasured(entry: Entry, contour: Contour | None = None) -> Entry:
    """A library's entry with today's features, and perhaps a new contour."""
    crop = entry.tissue()
    if contour is None:
        contour = entry.contour
    elif crop:
        contour = clipped(contour, crop.bounds)
    core = core_of(contour, entry.spacing)
    values = measure(contour, entry.spacing, crop, core).values
    if crop:
        values = values | likeness(crop, core, [entry.patient])
    preview = preview_of(crop, contour) if crop else b""
    return replace(entry, contour=contour, features=stored_features(values), preview=preview, version=VERSION)


def crop_image(entry: Entry) -> tuple[Mammogram, Array]:
    """An entry's crop as an image of its own, and where its first pixel lay."""
    tissue = entry.tissue()
    pixels, origin = (tissue.pyramid.pixels, tissue.pyramid.origin) if tissue else silhouette(entry.contour)
    rows, columns = pixels.shape
    header = Header(Path(entry.id), rows, columns, entry.spacing, view=entry.view, synthetic=entry.synthetic)
    return Mammogram(header, 0, pixels, Grey.of_levels(), lambda: entry.id), origin
