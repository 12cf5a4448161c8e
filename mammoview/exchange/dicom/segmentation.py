"""DICOM SEG, out and in: one object for each image, one segment for each lesion."""

import hashlib
import json
from collections.abc import Iterator, Sequence
from contextlib import suppress
from copy import deepcopy
from dataclasses import asdict, replace
from functools import cache
from importlib.metadata import version
from pathlib import Path

import numpy as np
from pydicom import Dataset, uid
from pydicom.sr.coding import Code

from mammoview.exchange.dicom.segment_masks import SegmentationFile
from mammoview.exchange.dicom.sop_classes import is_segmentation
from mammoview.exchange.dicom.source import stamp
from mammoview.exchange.lesion_table import Record, Skipped
from mammoview.exchange.other_tools.class_names import diagnosis_in, is_no_mass, names_a_lesion
from mammoview.exchange.other_tools.parts import parts_of_mask
from mammoview.imaging.files import ImageFile
from mammoview.imaging.formats.dicom_tags import functional_group, number, text, values
from mammoview.imaging.masks import fill
from mammoview.model.errors import FileError, MammoviewError, blaming
from mammoview.model.findings import CONSENSUS, Outline
from mammoview.model.ids import id_from
from mammoview.model.labels import MASS, Labels
from mammoview.model.lexicon import KIND_NAMES

KIND_CODES = {
    MASS: Code("4147007", "SCT", "Mass"),
    "calcifications": Code("309587003", "SCT", "Calcification of breast"),
    "asymmetry": Code("129790003", "SCT", "Asymmetric breast tissue"),
    "distortion": Code("129792006", "SCT", "Architectural distortion of breast"),
    "node": Code("59441001", "SCT", "Lymph node"),
}
_ABNORMAL = Code("49755003", "SCT", "Morphologically abnormal structure")
_MAKER = "mammoview"
_ALGORITHMS = {"automatic": "AUTOMATIC", "corrected": "SEMIAUTOMATIC", "drawn": "MANUAL"}
# The categories Anatomical Structure and Physical Object, in SNOMED CT's codes and in the older SNOMED RT's.
_ANATOMY_AND_OBJECTS = ("91723000", "123037004", "T-D000A", "T-D0005", "260787004", "A-00004")


def tracking_uid(lesion: Outline) -> str:
    """The same in the SEG and the SR."""
    return uid.generate_uid(entropy_srcs=[lesion.image, lesion.id])


def make_segmentation(source: Dataset, lesions: Sequence[Outline]) -> Dataset:
    import highdicom

    masks = np.dstack([fill(lesion.contour, (source.Rows, source.Columns)) for lesion in lesions])[None].view(np.uint8)
    # highdicom wants a frame of reference for a volume. Each lesion lies in one slice, so it is given a single image
    # to refer to, and the references are then pointed at the slices.
    flat = deepcopy(source)
    if "NumberOfFrames" in source:
        del flat.NumberOfFrames
        flat.SOPClassUID = uid.SecondaryCaptureImageStorage
    algorithm = highdicom.AlgorithmIdentificationSequence(
        "mammoview", Code("123110", "DCM", "Artificial Intelligence"), version("mammoview")
    )
    descriptions = []
    for index, lesion in enumerate(lesions, 1):
        description = highdicom.seg.SegmentDescription(
            index,
            f"{'Lesion' if lesion.is_mass else KIND_NAMES[lesion.kind]} {index}",
            _ABNORMAL,
            KIND_CODES[lesion.kind],
            _ALGORITHMS[lesion.origin],
            None if lesion.origin == "drawn" else algorithm,
            tracking_uid(lesion),
            lesion.id,
        )
        labels = {name: word for name, word in asdict(lesion.labels).items() if word and name != "notes"}
        if len({one.author for one in lesions}) > 1:  # A library must know them apart, but not by name.
            labels["reader"] = id_from(lesion.author)[:6]
        description.SegmentDescription = json.dumps(labels | {"mass": lesion.mass})[:1024]
        descriptions.append(description)
    are_masses = all(lesion.is_mass for lesion in lesions)
    segmentation = highdicom.seg.Segmentation(
        [flat],
        masks,
        "BINARY",
        descriptions,
        series_instance_uid=uid.generate_uid(),
        series_number=900,
        sop_instance_uid=uid.generate_uid(),
        instance_number=1,
        manufacturer=_MAKER,
        manufacturer_model_name="mammoview",
        software_versions=version("mammoview"),
        device_serial_number="none",
        series_description=f"{'Mass' if are_masses else 'Finding'} contours (research use)",
        content_label="MASSES" if are_masses else "FINDINGS",
    )
    if "NumberOfFrames" in source:
        for element in segmentation.iterall():
            if element.keyword == "ReferencedSOPClassUID":
                element.value = source.SOPClassUID
        for index, groups in enumerate(segmentation.PerFrameFunctionalGroupsSequence):
            segment = functional_group(segmentation, "SegmentIdentificationSequence", index).ReferencedSegmentNumber
            lesion = lesions[segment - 1]
            groups.DerivationImageSequence[0].SourceImageSequence[0].ReferencedFrameNumber = lesion.frame + 1
    for measures in segmentation.SharedFunctionalGroupsSequence[0].get("PixelMeasuresSequence", []):
        if not measures.get("SliceThickness"):  # A projection has none, but highdicom will not read a SEG without it.
            measures.SliceThickness = 1
    segmentation.PatientOrientation = source.PatientOrientation
    stamp(segmentation, source)
    return segmentation


def segmentation_records(candidates: Sequence[Path], beside: Sequence[Path]) -> Iterator[Record | Skipped]:
    """The segments of those `candidates` that are SEG files, each on the image among `beside` that it refers to."""
    segmentations = [path for path in candidates if is_segmentation(path)]
    images: dict[str, list[ImageFile]] = {}
    for path in beside if segmentations else []:
        with suppress(MammoviewError):
            file = ImageFile(path)
            images.setdefault(file.header.uid, []).append(file)
    for path in segmentations:
        try:
            with blaming(path, "cannot be read as a DICOM SEG", Exception):
                yield from list(_records(path, images))
        except FileError as error:
            yield Skipped(str(path), error.cause)


def _records(path: Path, images: dict[str, list[ImageFile]]) -> Iterator[Record | Skipped]:
    segments = SegmentationFile(path)
    dataset = segments.dataset
    lesions = set()
    for segment, description in segments.descriptions.items():
        if _kind_of(dataset, description) == MASS and (name := _name_if_no_lesion(description)):
            yield Skipped(f"{path}, segment {segment}", f"{name!r} is not a mass", fault=False)
        else:
            lesions.add(segment)

    image_with = cache(lambda image_uid: _the_image(images.get(image_uid or "-", []), dataset))
    seen: set[int] = set()
    for index, segment, mask in segments.masks(lesions):
        where = f"{path}, segment {segment}"
        reference = _source_reference(dataset, index)
        file = image_with(text(reference, "ReferencedSOPInstanceUID"))
        try:
            if not file:
                raise MammoviewError("the image it refers to is not open or beside it")
            if mask.shape != (file.header.rows, file.header.columns):
                raise MammoviewError("its size is not its image's")
            if file.header.frames > 1 and len(values(reference, "ReferencedFrameNumber")) != 1:
                raise MammoviewError("it does not say which slice of its image it is on")
            frame = int(number(reference, "ReferencedFrameNumber", 1)) - 1
            record = replace(_described_segment(where, dataset, segments.descriptions[segment]), image=file.path)
            key = f"{record.id}-{frame}" if segment in seen else record.id
            yield from parts_of_mask(mask).records(replace(record, id=key, frame=frame))
        except MammoviewError as error:
            yield Skipped(where, str(error))
        seen.add(segment)
    for segment in sorted(lesions - seen):
        yield Skipped(f"{path}, segment {segment}", "it is empty", fault=False)


def _kind_of(dataset: Dataset, description: Dataset) -> str:
    """Only our own codes are trusted: editors give every new segment one code, which few users change."""
    code = next(iter(values(description, "SegmentedPropertyTypeCodeSequence")), Dataset())
    kinds = {known.value: kind for kind, known in KIND_CODES.items()}
    return kinds.get(text(code, "CodeValue"), MASS) if text(dataset, "Manufacturer") == _MAKER else MASS


def _name_if_no_lesion(description: Dataset) -> str:
    """Its label counts first: editors give every new segment one code, which few users change."""
    label = text(description, "SegmentLabel")
    kind = next(iter(values(description, "SegmentedPropertyTypeCodeSequence")), Dataset())
    category = next(iter(values(description, "SegmentedPropertyCategoryCodeSequence")), Dataset())
    meaning = text(kind, "CodeMeaning")
    for name in (label, meaning):
        if is_no_mass(name):
            return name
        if names_a_lesion(name):
            return ""
    return (meaning or label) if text(category, "CodeValue") in _ANATOMY_AND_OBJECTS else ""


def _source_reference(dataset: Dataset, index: int) -> Dataset:
    """What a frame was drawn on. Some writers only list, for the whole file, the one image that it refers to."""
    derivation = functional_group(dataset, "DerivationImageSequence", index)
    if references := values(derivation, "SourceImageSequence"):
        return references[0]
    all_series = values(dataset, "ReferencedSeriesSequence")
    references = [image for series in all_series for image in values(series, "ReferencedInstanceSequence")]
    return references[0] if len(references) == 1 else Dataset()


def _described_segment(where: str, dataset: Dataset, description: Dataset) -> Record:
    tracking = text(description, "TrackingUID") or f"{dataset.SOPInstanceUID}/{int(description.SegmentNumber)}"
    # Another program may have put a name in the Tracking ID.
    own = text(description, "TrackingID") if text(dataset, "Manufacturer") == _MAKER else ""
    key = own or f"seg-{hashlib.sha256(tracking.encode()).hexdigest()[:12]}"
    mass, author, labels = _described(text(description, "SegmentDescription"))
    labels = replace(labels, diagnosis=labels.diagnosis or diagnosis_in(text(description, "SegmentLabel")))
    origins = {word: origin for origin, word in _ALGORITHMS.items()}
    origin = origins.get(text(description, "SegmentAlgorithmType"), "")
    kind = _kind_of(dataset, description)
    return Record(
        where,
        key,
        mass=mass,
        labels=labels.for_kind(kind),
        author=author,
        origin=origin,
        kind=kind,
        approved=author == CONSENSUS,
    )


def _the_image(with_its_uid: list[ImageFile], segmentation: Dataset) -> ImageFile | None:
    """A UID should be unique, but anonymisers and converters repeat them."""
    if len(with_its_uid) < 2:
        return next(iter(with_its_uid), None)
    patient = text(segmentation, "PatientID")
    files = [file for file in with_its_uid if file.header.tagged_patient == patient] or with_its_uid
    if len({file.read(file.middle_frame).identity for file in files}) > 1:
        raise MammoviewError("several different images have the UID that it refers to; put it beside its own alone")
    return files[0]


def _described(description: str) -> tuple[str, str, Labels]:
    """The mass, its reader and its labels. Ours are JSON; another program's description is prose."""
    with suppress(ValueError, TypeError, MammoviewError):
        words = {**json.loads(description)}
        mass = str(words.pop("mass", ""))
        reader = f"reader {words.pop('reader')}" if "reader" in words else ""
        return mass, reader, Labels(**words)
    return "", "", Labels()
