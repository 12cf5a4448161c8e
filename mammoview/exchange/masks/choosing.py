"""Which of a mask's lesions a row means, by its `label`."""

import re
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
from PIL import ImageColor

from mammoview.exchange.masks.label_maps import PAINTED, LabelMap
from mammoview.exchange.masks.parts import Part, check_effort, outermost, parts_of, without_specks
from mammoview.exchange.masks.volume_files import Segment
from mammoview.model.errors import MammoviewError

_MOST_LISTED = 12
_WHITE = (255, 65535, PAINTED + 0xFFFFFF)
_SAME_COLOUR = 24
_PART = re.compile(r"(?P<label>.*?)[\s,]*\bpart[\s_]*(?P<number>\d{1,9})", re.IGNORECASE)
_NUMBER = re.compile(r"[+-]?\d+([.,]\d*)?")
_RGB = re.compile(r"(?:rgb)?[(\[]?\s*(\d{1,3})[\s,;]+(\d{1,3})[\s,;]+(\d{1,3})\s*[)\]]?", re.IGNORECASE)


@dataclass(frozen=True)
class Label:
    layer: int
    value: float


class Lesions:
    """All that one slice of a mask marks. It is worked out once, so that many rows can each choose from it."""

    def __init__(self, layers: dict[int, LabelMap], size: tuple[int, ...], segments: list[Segment]) -> None:
        self._layers = layers
        self._segments = segments
        parts = []
        for index, layer in layers.items():
            parts += parts_of(layer.values, layer.start, size, index)
            check_effort(len(parts))
        self.all = without_specks(outermost(parts))
        """Nested labels count as one."""
        self._parts: dict[Label, list[Part]] = defaultdict(list)
        for part in parts:
            self._parts[Label(part.layer, part.value)].append(part)
        for lesion in set(self.all).difference(parts):  # A rim, with a core that reaches its edge.
            self._parts[Label(lesion.layer, lesion.value)].insert(0, lesion)
        self._lesions: dict[Label, list[Part]] = {}
        self._named: dict[str, list[Label]] = defaultdict(list)
        for label in self._parts:
            for name in {name.casefold() for name in self._names(label)}:
                self._named[name].append(label)

    def chosen(self, text: str) -> Part:
        """The only lesion that `text` can mean."""
        with_part = None if text.casefold() in self._named else _PART.fullmatch(text)
        name = with_part["label"] if with_part else text
        number = int(with_part["number"]) if with_part else None

        lesions = self._called(name) if name else self.all
        if not lesions and not with_part:
            if self._is_a_class(name):
                return self.all[0]
            if self._is_black_and_white() and name.isdecimal():  # There is nothing else to count.
                lesions = self.all
                number = int(name[:9])
        if number is not None:
            lesions = lesions[number - 1 : number]
        if not lesions:
            raise MammoviewError(f"the mask has no label {text!r} on this slice; it has {self._choices(self.all)}")
        if len(lesions) > 1:
            subject = f"label {text!r} marks" if text else "the mask has"
            raise MammoviewError(
                f"{subject} {len(lesions)} separate lesions; give each a row, and choose it in the `label` column: "
                + self._choices(lesions)
            )
        return lesions[0]

    def _called(self, name: str) -> list[Part]:
        if _NUMBER.fullmatch(name) and name.casefold() not in self._named:
            name = _number_text(float(name.replace(",", ".")))
        labels = self._named.get(name.casefold()) or self._of_colour(name)
        if len(labels) == 1:
            return self._of(labels[0])
        return without_specks(outermost([part for label in labels for part in self._parts[label]]))

    def _of(self, label: Label) -> list[Part]:
        if label not in self._lesions:
            self._lesions[label] = without_specks(outermost(self._parts[label]))
        return self._lesions[label]

    def _of_colour(self, name: str) -> list[Label]:
        wanted = _colour(name)
        if wanted is None:
            return []
        distances = {}
        for label in self._parts:
            if self._layers[label.layer].is_colour:
                colour = list((int(label.value) - PAINTED).to_bytes(3))
                distances[label] = np.abs(np.subtract(colour, wanted)).max()
        exact = [label for label, distance in distances.items() if not distance]
        # JPEG shifts colours a little, and the web's "green" is half as bright as a paint program's.
        near = [label for label, distance in distances.items() if distance <= _SAME_COLOUR]
        return exact or near or (self._of_colour("lime") if name.casefold() == "green" else [])

    def _is_black_and_white(self) -> bool:
        return all(label.value in _WHITE for label in self._parts)

    def _is_a_class(self, name: str) -> bool:
        """Many tables have a `label` that is the diagnosis. It chooses nothing where there is nothing to choose."""
        if len(self.all) != 1 or self._segments or _colour(name):
            return False
        return not _NUMBER.fullmatch(name) or name == "0" or self._is_black_and_white()

    def _names(self, label: Label) -> list[str]:
        """All that a label may be called, the best first."""
        layer = self._layers[label.layer]
        names = [one.name for one in self._segments if Label(one.layer, one.value) == label]
        if len(self._layers) > 1 and not self._segments:
            names.append(f"layer {label.layer + 1}")
        if label.value in layer.indices:
            names.append(str(layer.indices[int(label.value)]))
        if layer.is_colour:
            names.append(f"#{int(label.value) - PAINTED:06x}")
        elif label.value not in layer.indices.values():
            names.append(_number_text(label.value))
        return names

    def _choices(self, lesions: list[Part]) -> str:
        choices = []
        for lesion in lesions[:_MOST_LISTED]:
            x = (lesion.left + lesion.right) // 2
            y = (lesion.top + lesion.bottom) // 2
            choices.append(f"'{self._name(lesion)}' ({lesion.area:,} px at x {x}, y {y})")
        if len(lesions) > _MOST_LISTED:
            choices.append(f"and {len(lesions) - _MOST_LISTED:,} more")
        return ", ".join(choices)

    def _name(self, lesion: Part) -> str:
        """What a row must say to get this lesion."""
        label = Label(lesion.layer, lesion.value)
        name = self._names(label)[0]
        namesakes = self._called(name)
        if len(namesakes) == 1:
            return name
        if lesion in self.all and (len(self._parts) == 1 or len(namesakes) == len(self.all)):
            return f"part {self.all.index(lesion) + 1}"
        return f"{name} part {np.argmax([lesion.shared_area(one) for one in namesakes]) + 1}"


def _number_text(value: float) -> str:
    return str(int(value)) if value % 1 == 0 else f"{value:.6g}"


def _colour(text: str) -> tuple[int, ...] | None:
    if found := _RGB.fullmatch(text):
        return tuple(map(int, found.groups()))
    with suppress(ValueError):
        return ImageColor.getrgb(text)[:3]
    return None
