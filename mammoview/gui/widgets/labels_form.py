"""A lesion's labels, to read and to set."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QComboBox, QWidget

from mammoview.gui.commands import Commands
from mammoview.gui.widgets.basic import choice
from mammoview.gui.widgets.dialogs import form
from mammoview.model.labels import CATEGORIES, DIAGNOSES, MARGINS, PROOFS, SHAPES, Labels, descriptor_words

_FIELDS = {
    "diagnosis": ("Diagnosis", DIAGNOSES),
    "proof": ("Proven by", PROOFS),
    "shape": ("Shape", SHAPES),
    "margin": ("Margin", MARGINS),
    "birads": ("BI-RADS", CATEGORIES),
}


class LabelsForm(QWidget):
    changed = Signal(dict)

    def __init__(self, commands: Commands) -> None:
        super().__init__()
        self._labels = Labels()
        self.boxes: dict[str, QComboBox] = {}
        for name, (_, words) in _FIELDS.items():
            keys = " ".join(commands.key_of(f"label.{key}") for key in (words if name == "diagnosis" else [name]))
            self.boxes[name] = choice(("", *words), partial(self._chosen, name), f"Key {keys}")
            self.boxes[name].setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.rows = form({_FIELDS[name][0]: box for name, box in self.boxes.items()})
        self.rows.setContentsMargins(0, 0, 0, 0)
        self.setLayout(self.rows)

    @property
    def handlers(self) -> dict[str, Callable[[], object]]:
        diagnoses = {f"label.{word}": partial(self._diagnose, word) for word in DIAGNOSES}
        return {**diagnoses, **{f"label.{name}": partial(self._step, name) for name in _FIELDS if name != "diagnosis"}}

    def show_labels(self, labels: Labels) -> None:
        self._labels = labels
        for name, box in self.boxes.items():
            word, usual = self._word(name), len(_FIELDS[name][1]) + 1
            box.removeItem(usual)
            if box.findData(word) < 0:  # A data set's own wording.
                box.addItem(word, word)
            box.setCurrentIndex(box.findData(word))

    def _word(self, name: str) -> str:
        word = getattr(self._labels, name)
        return ", ".join(descriptor_words(word)) if name in ("shape", "margin") else word

    def _chosen(self, name: str) -> None:
        self.changed.emit({name: self.boxes[name].currentData()})

    def _diagnose(self, word: str) -> None:
        self.changed.emit({"diagnosis": word})

    def _step(self, name: str) -> None:
        words, word = ("", *_FIELDS[name][1]), self._word(name)
        self.changed.emit({name: words[(words.index(word) + 1) % len(words)] if word in words else words[1]})
