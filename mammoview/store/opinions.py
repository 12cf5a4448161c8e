"""Which outlines are a reader's own opinion. A consensus, a copy and a row that names no author are nobody's."""

import unicodedata
from collections.abc import Iterable
from dataclasses import asdict, dataclass, replace
from typing import Any

from mammoview.model.cached import cached_property
from mammoview.model.contour import Contour
from mammoview.model.edits import Records
from mammoview.model.findings import CONSENSUS, TABLE_AUTHOR, Outline
from mammoview.model.ids import id_from
from mammoview.model.labels import WORDS, Labels
from mammoview.store.record_fields import fingerprint


@dataclass(frozen=True, eq=False)
class Opinion:
    """What one reader says of one lesion on one image."""

    reader: str
    source: str
    """Its outline or row, by a name that is the same on every machine."""
    kind: str
    labels: Labels
    contour: Contour | None = None
    frame: int = 0
    name: str = ""
    """Its row's `id`."""
    lesion: str = ""
    outline: Outline | None = None
    """None for a row with no image or no contour."""
    given_row: str = ""
    """The key of the row that it corrects, if that names no author: every reader was given the same."""
    drew_it: bool = True
    """False if the contour is still the given row's."""

    @cached_property
    def seal(self) -> str:
        """Changes with its contour, its kind or any label but the notes."""
        shape = fingerprint(self.contour) if self.contour else ""
        row = self.outline.row if self.outline else None
        if row and row.prompt and row.contour == self.contour:  # Machines differ in the last digits of a click's.
            shape = repr(row.prompt)
        words = sorted((name, word) for name, word in asdict(self.labels).items() if word and name != "notes")
        return id_from(shape, self.frame, self.kind, words)


def is_a_reader(author: str) -> bool:
    return reader_key(author) not in ("", TABLE_AUTHOR, CONSENSUS)


def reader_key(name: str) -> str:
    """The same for Ann Lee, ann lee and Ann  Lee., as one reader may type it from row to row."""
    return " ".join(unicodedata.normalize("NFKC", name).casefold().replace(".", " ").split())


def opinions_in(outlines: Iterable[Outline], records: Records) -> list[Opinion]:
    """Those that stand. One that is only hidden from this reader still counts."""
    return [opinion for opinion in _all_opinions(outlines, records) if not _is_withdrawn(opinion, records)]


def withdrawn_in(outlines: Iterable[Outline], records: Records) -> list[Opinion]:
    """Those that were deleted."""
    return [opinion for opinion in _all_opinions(outlines, records) if _is_withdrawn(opinion, records)]


def sources_of_corrections(records: Records, image: str) -> set[str]:
    """Of all corrections of given rows that were ever begun. One that has no opinion now was undone."""
    made = [value for record in records.on(image) if (value := records.value(record, "made")) and value.get("row")]
    return {id_from(one["row"]["key"], one["reader"]) for one in made if _first_author(one) == TABLE_AUTHOR}


def may_be_one(first_kind: str, second_kind: str) -> bool:
    """One reader's mass may be another's asymmetry. But calcifications in a mass are another finding."""
    return first_kind == second_kind or "calcifications" not in (first_kind, second_kind)


def _all_opinions(outlines: Iterable[Outline], records: Records) -> list[Opinion]:
    """An author's own correction of their row comes after that row, and takes its place."""
    opinions = (_opinion_of(outline, records) for outline in outlines)
    return list({(opinion.source, opinion.frame): opinion for opinion in opinions if opinion}.values())


def _is_withdrawn(opinion: Opinion, records: Records) -> bool:
    outline = opinion.outline
    return bool(outline and outline.deleted and (outline.row or records.value(outline.id, "deleted")))


def _opinion_of(outline: Outline, records: Records) -> Opinion | None:
    if outline.copy_of or outline.is_consensus:
        return None
    drawn = Opinion(
        outline.reader,
        outline.id,
        outline.kind,
        outline.labels,
        outline.contour,
        outline.frame,
        lesion=outline.mass,
        outline=outline,
    )
    if not outline.is_inherited:
        return drawn

    if outline.row:
        row_key = outline.row.key
        author = outline.row.author
    else:
        row_key = outline.row_key
        author = _first_author(records.value(outline.id, "made"))
    if author == TABLE_AUTHOR:
        return _own_part(replace(drawn, source=id_from(row_key, outline.reader), given_row=row_key), outline, records)
    if is_a_reader(author) and (outline.row or author == outline.reader):
        return replace(
            drawn, reader=author, source=id_from(row_key, author), name=outline.row.name if outline.row else ""
        )
    return None


def _first_author(made: dict[str, Any]) -> str:
    """Of the row that a record corrects. Format 1 did not keep that."""
    return made["row"].get("contour", {}).get("author", TABLE_AUTHOR)


def _own_part(opinion: Opinion, outline: Outline, records: Records) -> Opinion | None:
    """Readers who leave a given row as it is have not agreed on anything, so only what they have set counts."""
    own = records.values(outline.finding) | records.values(outline.id)
    words = {name: getattr(outline.labels, name) for name in WORDS if name in own}
    if not (words or own.keys() & {"contour", "kind", "deleted"}):
        return None
    return replace(opinion, labels=Labels(**words), drew_it="contour" in own)
