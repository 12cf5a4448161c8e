"""3D Slicer's `.seg.nrrd`: its segments are lesions on the image that lies beside the file."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import numpy as np

from mammoview.exchange.lesion_table import Record, Skipped, table_key
from mammoview.exchange.masks.laying import Laid, lay
from mammoview.exchange.masks.parts import Part, check_effort, check_not_inverted, outermost, parts_of, without_specks
from mammoview.exchange.masks.volume_files import Segment, Volume, nrrd_header, read_volume
from mammoview.exchange.other_tools.class_names import diagnosis_in
from mammoview.imaging.files import ImageFile
from mammoview.imaging.header import Header
from mammoview.model.errors import FileError, MammoviewError, blaming
from mammoview.model.labels import Labels

_MOST_SECTIONS = 3_000


def is_slicer_segmentation(path: Path) -> bool:
    """By its name, or by the segments in its header."""
    name = path.name.lower()
    if name.endswith(".seg.nrrd"):
        return True
    if name.endswith(".nrrd"):
        with suppress(Exception), path.open("rb") as file:
            return "Segment0_ID" in nrrd_header(file)
    return False


def slicer_records(path: Path) -> Iterator[Record | Skipped]:
    """A record for each separate lesion. One that spans slices is taken where it is largest."""
    volume = read_volume(path)
    if not volume.segments:
        raise FileError(path, "names no segments; give it in the `mask` column of a lesion table")
    image, laid = _image_beside(path, volume)

    used = {(layer, value) for layer in range(laid.marks.shape[3]) for value in np.unique(laid.marks[..., layer])}
    masses = []
    for number, segment in enumerate(volume.segments, 1):
        if not segment.may_be_a_mass:
            yield Skipped(f"{path}, segment {number}", "by its name it is no mass", fault=False)
        elif (segment.layer, segment.value) not in used:
            yield Skipped(f"{path}, segment {number}", "it is empty", fault=False)
        else:
            masses.append(segment)

    on_slices = {}
    count = 0
    with blaming(path, "cannot be read"):
        for frame in laid.marked_frames:
            on_slices[frame] = _lesions_on(laid, frame, masses)
            count += len(on_slices[frame])
            if count > _MOST_SECTIONS:
                raise MammoviewError(f"its segments have more than {_MOST_SECTIONS:,} separate parts on all slices")
    lesions = _largest_slices(on_slices)
    taken: Counter[int] = Counter()
    image_key = ImageFile(image.path).read(image.frames // 2).identity[:8]
    for frame, part in lesions:
        segment = next(one for one in masses if (one.layer, one.value) == (part.layer, part.value))
        number = volume.segments.index(segment) + 1
        where = f"{path}, segment {number}"
        # By the image's hash and a number, since a file's or a segment's name may be a patient's.
        taken[number] += 1
        key = f"{image_key}-{number}" if taken[number] == 1 else f"{image_key}-{number}-{taken[number]}"
        if part.lines_the_edge and len(lesions) > 1:
            yield Skipped(where, "it lines the image's edge, as the breast does", fault=False)
            continue
        try:
            yield Record(
                where,
                key,
                image=image.path,
                outline=part.contour(),
                frame=frame,
                labels=Labels(diagnosis_in(segment.name)),
                table=table_key(path),
            )
        except MammoviewError as error:
            yield Skipped(where, str(error))


def _words(name: str) -> list[str]:
    return re.findall(r"[^\W_]+", name.lower())


def _spaced(name: str) -> str:
    """So that one name is found in another only as whole words."""
    return f" {' '.join(_words(name))} "


def _lesions_on(laid: Laid, frame: int, segments: list[Segment]) -> list[Part]:
    parts = []
    for layer in sorted({segment.layer for segment in segments}):
        values = laid.slice_at(frame)[..., layer]
        values = np.where(np.isin(values, [one.value for one in segments if one.layer == layer]), values, 0)
        check_not_inverted(values != 0, laid.start[:2], laid.size[:2])
        parts += parts_of(values, laid.start[:2], laid.size[:2], layer)
        check_effort(len(parts))
    by_segment = defaultdict(list)
    for part in outermost(parts):
        by_segment[part.layer, part.value].append(part)
    return [part for key in sorted(by_segment) for part in without_specks(by_segment[key])]


def _largest_slices(on_slices: dict[int, list[Part]]) -> list[tuple[int, Part]]:
    """Parts that overlap on neighbouring slices are one lesion."""
    from scipy.cluster.hierarchy import DisjointSet

    lesions = DisjointSet([(frame, part) for frame, parts in on_slices.items() for part in parts])
    for frame, parts in on_slices.items():
        for part in parts:
            for above in on_slices.get(frame - 1, []):
                if part.shared_area(above):
                    lesions.merge((frame, part), (frame - 1, above))
    largest = []
    for sections in lesions.subsets():
        most = max(part.area for _, part in sections)
        equals = sorted((one for one in sections if one[1].area == most), key=lambda one: (one[0], one[1].position))
        largest.append(equals[len(equals) // 2])
    return largest


def _image_beside(path: Path, volume: Volume) -> tuple[Header, Laid]:
    """The image whose name the file's name holds. Failing that, the only one that it fits."""
    with blaming(path.parent, "cannot be listed"):
        files = sorted(file for file in path.parent.iterdir() if file.is_file() and not file.name.startswith("."))
    own_name = _spaced(path.name.lower().removesuffix(".nrrd").removesuffix(".seg"))
    named = [file for file in files if _spaced(file.stem) in own_name]
    images = _headers(named)
    if images:
        longest = max(len(image.path.stem) for image in images)
        images = [image for image in images if len(image.path.stem) == longest]

    fitting = []
    cause = "there is no image beside it; put it in the folder of its DICOM file or picture"
    for image in images or _headers(files):
        try:
            laid = lay(volume, image)
        except MammoviewError as error:
            cause = f"it fits no image beside it ({image.path.name}: {error})"
            continue
        if laid.size == (image.columns, image.rows, image.frames):
            fitting.append((image, laid))
        else:
            cause = f"it fits no image beside it ({image.path.name} has another size)"
    if not fitting:
        raise FileError(path, cause)
    if len(fitting) > 1 and images:  # A DICOM file and a picture of it.
        fitting = [(image, laid) for image, laid in fitting if image.is_dicom] or fitting
    if len(fitting) > 1:
        first = fitting[0][0].path
        raise FileError(
            path, f"it fits {len(fitting)} images beside it; name it after its own, as {first.stem}.seg.nrrd"
        )
    return fitting[0]


def _headers(files: list[Path]) -> list[Header]:
    headers = []
    for file in files:
        with suppress(MammoviewError):
            headers.append(ImageFile(file).header)
    return headers
