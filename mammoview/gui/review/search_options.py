"""The controls of a search: metric, K and filters."""

from dataclasses import replace

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QSpinBox, QWidget

from mammoview.gui.widgets.basic import choice, having, row
from mammoview.model.labels import MARGINS, MODALITIES
from mammoview.retrieval.answer import MOST_NEIGHBOURS
from mammoview.retrieval.metrics import METRICS
from mammoview.retrieval.votes import K
from mammoview.review.answers import Answers

_MARGINS = {"": "Any margin", **{word: word for word in MARGINS}}
_SIZES = {"0": "Any size", "1.25": "within 25 %", "1.5": "within 50 %"}
_MODALITIES = {"": "Film and digital", **{word: word for word in MODALITIES}}


class SearchOptions(QWidget):
    def __init__(self, answers: Answers) -> None:
        super().__init__()
        self._answers = answers
        self.measure = choice(METRICS, self._changed, "What makes two lesions similar")
        self.k = having(QSpinBox(), minimum=1, maximum=MOST_NEIGHBOURS, value=K, prefix="K = ")
        self.k.setToolTip("How many references vote")
        self.k.setKeyboardTracking(False)
        self.k.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.k.valueChanged.connect(self._changed)
        self.margin = choice(_MARGINS, self._changed, "Only references with this margin")
        self.within = choice(_SIZES, self._changed, "Only references of about this size")
        self.modality = choice(_MODALITIES, self._changed, "Only film or only digital references")
        self.setLayout(row(self.measure, self.k, self.margin, self.within, self.modality, spacing=4))

    def _changed(self) -> None:
        options = replace(
            self._answers.options,
            metric=self.measure.currentData(),
            k=self.k.value(),
            margin=self.margin.currentData(),
            size_within=float(self.within.currentData()),
            modality=self.modality.currentData(),
        )
        self._answers.set_options(options)
