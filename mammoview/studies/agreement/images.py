"""The images that the readers have read, each with its rows. Their pixels are read once, and not kept."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

from mammoview.batch.rows import contour_of, has_prompt, table_rows
from mammoview.batch.running import Batch
from mammoview.exchange.lesion_table import Record, Skipped, attempt
from mammoview.imaging.mammogram import Mammogram
from mammoview.model.findings import TABLE_AUTHOR, TableRow
from mammoview.model.ids import id_from
from mammoview.model.spacing import Spacing
from mammoview.review.images import file_of
from mammoview.review.worklist import View
from mammoview.store.annotations import Facts
from mammoview.store.opinions import reader_key
from mammoview.store.pixel_sizes import pixel_sizes_in, supplied_spacing

UNKNOWN_SPACING = Spacing(0.1, 0.1, "unknown", known=False)


@dataclass(frozen=True, eq=False)
class ReadImage:
    identity: str
    study: str
    patient: str
    """Images with the same are resampled together."""
    spacing: Spacing = UNKNOWN_SPACING
    size: tuple[int, ...] = ()
    """Rows and columns, if the image is at hand."""
    rows: tuple[TableRow, ...] = ()
    loose_rows: tuple[Record, ...] = ()
    """Those that have no contour, or no image."""
    is_real: bool = True
    """False if it only gathers rows whose image is not named, or not at hand."""
    knows_its_patient: bool = True
    identifiers: frozenset[str] = frozenset()
    """What its tags say of the patient, which a report must not repeat."""
    view: View | None = field(default=None, repr=False)
    spellings: Mapping[str, str] = field(default_factory=dict)
    """Of the whole project's authors, by `reader_key`."""

    def reader_named(self, author: str) -> str:
        return self.spellings.get(reader_key(author), author or TABLE_AUTHOR)


@dataclass(frozen=True)
class ImageToRead:
    image: Path
    records: tuple[Record, ...]
    view: View | None = None

    @property
    def where(self) -> str:
        return self.records[0].where if len(self.records) == 1 else str(self.image)


def of_views(views: Iterable[View]) -> list[ImageToRead]:
    return [ImageToRead(view.header.path, view.records, view) for view in views]


def of_records(records: Sequence[Record]) -> tuple[list[ImageToRead], list[Record]]:
    """Also the rows that are left: those with no image, and labels whose image is not at hand."""
    by_file: dict[Path, list[Record]] = {}
    left = []
    for record in _with_namesakes_images(records):
        if record.image and (has_prompt(record) or record.image.exists()):
            by_file.setdefault(record.image.resolve(), []).append(record)
        else:
            left.append(record)
    return [ImageToRead(file, tuple(rows)) for file, rows in by_file.items()], left


def _with_namesakes_images(records: Sequence[Record]) -> Iterator[Record]:
    """A second reader's table may only repeat the ids of the first."""
    namesakes: dict[str, list[Record]] = {}
    for record in records:
        if record.image:
            namesakes.setdefault(record.id, []).append(record)
    for record in records:
        others = [one for one in namesakes.get(record.id, ()) if record.patient in ("", one.patient)]
        if not record.image and len({one.image for one in others}) == 1:
            yield replace(record, image=others[0].image)
        else:
            yield record


def read_images(wanted: Sequence[ImageToRead], facts: Facts, batch: Batch) -> tuple[list[ReadImage], list[Skipped]]:
    """Two files with the same pixels are one image, as when each reader has sent an export."""
    images: dict[str, ReadImage] = {}
    skipped: list[Skipped] = []
    for result in batch.run(partial(_read, facts=pixel_sizes_in(facts)), wanted, len(wanted)):
        if isinstance(result, Skipped):
            skipped.append(result)
            continue
        image, bad_rows = result
        skipped += bad_rows
        if first := images.get(image.identity):
            image = replace(
                first,
                rows=first.rows + image.rows,
                loose_rows=first.loose_rows + image.loose_rows,
                spacing=first.spacing if first.spacing.known else image.spacing,
                patient=first.patient if first.knows_its_patient else image.patient,
                knows_its_patient=first.knows_its_patient or image.knows_its_patient,
                identifiers=first.identifiers | image.identifiers,
            )
        images[image.identity] = image
    return list(images.values()), skipped


def with_one_spelling(images: Sequence[ReadImage]) -> list[ReadImage]:
    """Each author's most usual one, so that a slip of typing makes no further reader."""
    authors = Counter(row.author for image in images for row in image.rows)
    authors.update(row.author for image in images for row in image.loose_rows if row.author)
    spellings = {reader_key(author): author for author, _ in reversed(authors.most_common())}
    return [replace(image, spellings=spellings) for image in images]


def without_pixels(records: Iterable[Record]) -> tuple[list[ReadImage], list[Skipped]]:
    """Rows that name no image are taken to be on one if they have the same patient, side and view."""
    rows: list[Record] = []
    skipped = []
    for record in records:
        contour = attempt(record.where, contour_of, record, None) if has_prompt(record) else None
        if isinstance(contour, Skipped):
            skipped.append(contour)
        else:
            rows.append(replace(record, outline=contour))

    # One reader's table may say whose lesion it is, and the other's only repeat its name.
    places = {row.mass or row.id: (row.patient, row.side, row.view) for row in rows if row.patient}
    gathered: dict[str, list[Record]] = {}
    for row in rows:
        name = row.mass or row.id
        place = (row.patient, row.side, row.view) if row.patient else places.get(name, (name, row.side, row.view))
        gathered.setdefault(id_from(row.image.resolve()) if row.image else id_from(*place), []).append(row)
    return [_gathered(key, on_it) for key, on_it in gathered.items()], skipped


def _gathered(identity: str, rows: Sequence[Record]) -> ReadImage:
    patient = next((row.patient for row in rows if row.patient), "")
    return ReadImage(
        identity,
        study=identity,
        patient=id_from("public", patient) if patient else id_from(rows[0].mass or identity),
        spacing=next((row.spacing for row in rows if row.spacing), UNKNOWN_SPACING),
        loose_rows=tuple(rows),
        is_real=False,
        knows_its_patient=bool(patient),
    )


def _read(wanted: ImageToRead, facts: Facts) -> tuple[ReadImage, list[Skipped]]:
    file = file_of(wanted.view) if wanted.view else _most_telling(wanted.records).open()
    middle = file.read(file.middle_frame)
    spacing = supplied_spacing(facts, middle.header, middle.identity) or middle.spacing
    header = replace(middle.header, spacing=spacing)
    middle_slice = middle.with_header(header)

    def slice_at(frame: int) -> Mammogram:
        return middle_slice if frame == middle.frame else file.read(frame).with_header(header)

    rows = table_rows(wanted.records, slice_at)
    image = ReadImage(
        middle.identity,
        study=wanted.view.study_key if wanted.view else header.study_key,
        patient=id_from(*header.person),
        spacing=spacing,
        size=(header.rows, header.columns),
        rows=tuple(row for row in rows if isinstance(row, TableRow)),
        loose_rows=tuple(record for record in wanted.records if not has_prompt(record)),
        knows_its_patient=bool(header.patient),
        identifiers=frozenset(header.identifiers),
        view=wanted.view,
    )
    return image, [row for row in rows if isinstance(row, Skipped)]


def _most_telling(records: Sequence[Record]) -> Record:
    """Only one reader's table may give the pixel size, or the patient."""
    spacing = next((record.spacing for record in records if record.spacing), None)
    patient = next((record.patient for record in records if record.patient), "")
    return replace(records[0], spacing=spacing, patient=patient)
