"""Making a library's entries."""

from dataclasses import replace
from typing import Any

from mammoview.features.catalogue import stored_features
from mammoview.features.core import core_of
from mammoview.features.likeness import likeness
from mammoview.features.measure import measure
from mammoview.imaging.polygons import clipped
from mammoview.imaging.tiles import preview_of
from mammoview.model.contour import Contour
from mammoview.retrieval.measured import Measured
from mammoview.store.home import patient_in_library
from mammoview.store.library import Crop, Entry


def entry_of(lesion: Measured, key: str, **fields: Any) -> Entry:
    """As a library stores it. Notes stay behind, since they may name someone."""
    if lesion.image and lesion.crop:
        header = lesion.image.header
        fields |= {name: getattr(header, name) for name in ("side", "view", "modality", "kind", "synthetic")}
        fields |= {"patient": patient_in_library(header), "image": lesion.image.identity, "frame": lesion.image.frame}
        fields |= {"crop": Crop.of(lesion.crop), "preview": preview_of(lesion.crop, lesion.contour)}
    entry = Entry(key, lesion.contour, replace(lesion.spacing, source="the library"), lesion.features, **fields)
    return replace(entry, labels=replace(entry.labels, notes=""))


def remeasured(entry: Entry, contour: Contour | None = None) -> Entry:
    """A library's entry with today's features, and perhaps a new contour."""
    crop = entry.tissue()
    contour = clipped(contour, crop.bounds) if contour and crop else contour or entry.contour
    core = core_of(contour, entry.spacing)
    measures = measure(contour, entry.spacing, crop, core)
    features = stored_features(measures.values | (likeness(crop, core, [entry.patient]) if crop else {}))
    return replace(
        entry,
        contour=contour,
        features=features,
        preview=preview_of(crop, contour) if crop else b"",
        version=Entry.version,
    )
