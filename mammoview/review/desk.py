"""A reader's work in progress. Every edit is stored as it is made, and can be undone."""

import hashlib
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from mammoview.imaging.mammogram import Mammogram
from mammoview.model.contour import Contour
from mammoview.model.errors import FileError, MammoviewError
from mammoview.model.history import History
from mammoview.model.labels import OF_THE_MASS
from mammoview.model.lesion import Lesion, new_id
from mammoview.model.marks import Marks
from mammoview.model.spacing import Spacing
from mammoview.store.annotations import Annotations
from mammoview.store.home import home, reader_name

Work = Lesion | Marks


class Desk:
    """If the store cannot be written, work goes on in memory: `problem` says why, and `save` tries again."""

    def __init__(self, path: Path | None = None, author: str = "") -> None:
        self.store = Annotations(path or home() / "annotations.sqlite")
        self.author = author or reader_name()
        self.history: History[Work] = History(self._write)
        self.problem = ""
        self.rescued = 0
        """How many lesions another instance had changed meanwhile. Both versions were kept."""
        self.only_author = ""
        """If set, other readers' lesions are not listed."""
        self._stored: dict[str, dict[str, Lesion]] = {}
        self._given: dict[str, dict[str, Lesion]] = {}
        self._image_of: dict[str, str] = {}
        self._unsaved: dict[str, Lesion | None] = {}
        self._facts: dict[str, dict[str, Any]] = {}
        self._unsaved_facts: dict[tuple[str, str], Any] = {}

    def lesions(self, image: str, frame: int | None = None) -> list[Lesion]:
        """Oldest first."""
        given = {key: one for key, one in self._given.get(image, {}).items() if not self.fact("removed", key)}
        merged = (given | self._on(image) | self._unsaved).values()
        found = [one for one in merged if one and one.image == image and frame in (None, one.frame)]
        found = [one for one in found if self.only_author in ("", one.author)]
        return sorted(found, key=lambda lesion: (lesion.created, lesion.id))

    def lesion(self, key: str) -> Lesion | None:
        if key and key not in self._image_of:
            with suppress(FileError):
                if stored := self.store.lesion(key):
                    self._image_of[key] = stored.image
        image = self._image_of.get(key)
        return next((lesion for lesion in self.lesions(image) if lesion.id == key), None) if image else None

    def everything(self) -> list[Lesion]:
        stored: list[Lesion] = []
        with suppress(FileError):
            stored = self.store.lesions()
        return [lesion for lesion in ({lesion.id: lesion for lesion in stored} | self._unsaved).values() if lesion]

    def snapshot(self) -> "Desk":
        """A copy for another thread to read, which also has what could not be stored yet."""
        copy = Desk(self.store.path, self.author)
        copy.store, copy._unsaved = self.store, dict(self._unsaved)
        copy._facts = {topic: dict(facts) for topic, facts in self._facts.items()}
        return copy

    def refresh(self) -> None:
        """Pick up what another instance has stored."""
        if not self._unsaved:
            self._stored.clear()

    def offer(self, lesions: Iterable[Lesion]) -> None:
        """Show a table's lesions. They are only stored once the reader changes them."""
        for lesion in lesions:
            self._given.setdefault(lesion.image, {})[lesion.id] = lesion
            self._image_of[lesion.id] = lesion.image

    def put(self, name: str, *changed: Work) -> None:
        self.history.do(name, {one.id: one for one in changed})

    def add(self, image: Mammogram, contour: Contour, origin: str) -> Lesion:
        lesion = Lesion(image.identity, contour, image.frame, author=self.author, origin=origin)
        self.put("Add lesion", lesion)
        return lesion

    def correct(self, name: str, lesion: Lesion, contour: Contour) -> Lesion:
        """Another reader's contour stays as they drew it: the correction becomes a lesion of this reader's."""
        corrected = lesion.corrected(contour, self.author)
        if lesion.author != self.author and lesion.id not in self._given.get(lesion.image, {}):
            corrected = replace(corrected, id=new_id(), created=corrected.modified)
        self.put(name, corrected)
        return corrected

    def remove(self, lesion: Lesion) -> None:
        self.history.do("Delete lesion", {lesion.id: None})

    def join(self, first: Lesion, second: Lesion) -> None:
        """Say that two lesions are views of one mass. Those of one reader then share a diagnosis and its proof."""
        mass, views = first.mass or second.mass or new_id(), [first, second]
        if len({view.labels.diagnosis for view in views} - {""}) > 1:
            raise MammoviewError("these views have different diagnoses; give them the same one, then link them")
        if first.author == second.author:
            shared = {name: getattr(first.labels, name) or getattr(second.labels, name) for name in OF_THE_MASS}
            views = [replace(view, labels=replace(view.labels, **shared)) for view in views]
        self.put("Link views", *(view.changed(mass=mass) for view in views))

    def approve(self, lesion: Lesion, rivals: Iterable[Lesion]) -> None:
        """Choose one of several readers' contours for the library."""
        others = [rival.changed(approved=False) for rival in rivals if rival.approved]
        self.put("Approve contour", lesion.changed(approved=True), *others)

    def merge(self, incoming: Iterable[Lesion]) -> tuple[int, int]:
        """Take in a colleague's lesions as one edit, and return how many were added and updated.

        An author's later version replaces their earlier one. A version by someone else is kept beside it.
        """
        added, updated = [], []
        for lesion in incoming:
            own = self.lesion(lesion.id)
            if own and (own.author != lesion.author or (own.author == self.author and own != lesion)):
                digest = hashlib.sha256(f"{lesion.id}/{lesion.author}".encode()).hexdigest()[:12]
                # This reader's own lesion that comes back changed was changed by someone else, unless it is just old.
                if own.author == lesion.author and lesion.modified <= own.modified:
                    continue
                lesion, own = replace(lesion, id=digest), self.lesion(digest)
            if not own:
                added.append(lesion)
            elif own != lesion and lesion.modified > own.modified:
                updated.append(replace(lesion, approved=own.approved and own.contour == lesion.contour))
        self.put("Merge annotations", *added, *updated)
        return len(added), len(updated)

    def marks(self, image: str, frame: int = 0) -> Marks:
        added, removed = self.fact("marks", Marks(image, frame).id) or ((), ())
        return Marks(image, frame, tuple(map(tuple, added)), tuple(map(tuple, removed)))

    def supplied_spacing(self, image: Mammogram) -> Spacing | None:
        """What the user gave for this image or, if its own is unknown, for its folder."""
        sizes = self.fact("spacing", image.identity)
        if not sizes and not image.spacing.known:
            sizes = self.fact("spacing", str(image.header.path.parent))
        return sizes and Spacing(*sizes)

    def supply_spacing(self, image: Mammogram, spacing: Spacing, *, folder: bool = False) -> None:
        for key in (image.identity, *[str(image.header.path.parent)] * folder):
            self.set_fact("spacing", key, [spacing.row_mm, spacing.column_mm])

    def fact(self, topic: str, key: str) -> Any:
        return self._topic(topic).get(key)

    def set_fact(self, topic: str, key: str, value: Any) -> None:
        self._topic(topic)[key] = self._unsaved_facts[topic, key] = value
        self.save()

    @property
    def unsaved(self) -> list[Lesion]:
        return [lesion for lesion in self._unsaved.values() if lesion]

    def save(self) -> bool:
        """Whether everything is now stored."""
        try:
            if self._unsaved_facts:
                self.store.write_facts(self._unsaved_facts)
                self._unsaved_facts.clear()
            if self._unsaved:
                seen = {key: self._stored.get(self._image_of[key], {}).get(key) for key in self._unsaved}
                rescued = self.store.write(self._unsaved, seen)
                self.rescued += len(rescued)
                for key, lesion in (*self._unsaved.items(), *((lesion.id, lesion) for lesion in rescued)):
                    self._remember(key, lesion)
                self._unsaved.clear()
        except FileError as error:
            self.problem = str(error)
            return False
        self.problem = ""
        return True

    def _write(self, values: Mapping[str, Work | None]) -> dict[str, Work | None]:
        replaced: dict[str, Work | None] = {}
        for key, value in values.items():
            if isinstance(value, Marks):
                replaced[key] = self.marks(value.image, value.frame)
                self._topic("marks")[key] = self._unsaved_facts["marks", key] = [value.added, value.removed]
                continue
            replaced[key] = old = self.lesion(key)
            if lesion := value or old:
                self._image_of[key], self._unsaved[key] = lesion.image, value
                if not value and key in self._given.get(lesion.image, {}):
                    self._topic("removed")[key] = self._unsaved_facts["removed", key] = True
        self.save()
        return replaced

    def _remember(self, key: str, lesion: Lesion | None) -> None:
        image = self._image_of.setdefault(key, lesion.image if lesion else "")
        if lesion:
            self._on(image)[key] = lesion
        else:
            self._on(image).pop(key, None)

    def _on(self, image: str) -> dict[str, Lesion]:
        if image not in self._stored:
            try:
                self._stored[image] = {lesion.id: lesion for lesion in self.store.lesions(image)}
            except FileError as error:
                self.problem = str(error)
                return {}
            self._image_of |= dict.fromkeys(self._stored[image], image)
        return self._stored[image]

    def _topic(self, topic: str) -> dict[str, Any]:
        if topic not in self._facts:
            try:
                self._facts.setdefault(topic, self.store.facts(topic))
            except FileError as error:
                self.problem = str(error)
        return self._facts.setdefault(topic, {})
