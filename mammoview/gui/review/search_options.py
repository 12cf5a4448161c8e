"""The controls of a search: metric, K and filters."""

from collections.abc import Callable
from dataclasses import replace

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QSpinBox, QWidget

from mammoview.gui.review.findings import Findings
from mammoview.gui.widgets.basic import choice, having, row
from mammoview.model.labels import MARGINS, MODALITIES
from mammoview.retrieval.answer import MOST_NEIGHBOURS
from mammoview.retrieval.metrics import METRICS
from mammoview.retrieval.votes import K


class SearchOptions(QWidget):
    def __init__(self, findings: Findings) -> None:
        super().__init__()
        self._findings = findings
        changed: Callable[[], None] = self._changed
        self.measure = choice(METRICS, changed, "What makes two lesions similar")
        self.k = having(
            QSpinBox(), minimum=1, maximum=MOST_NEIGHBOURS, value=K, prefix="K = ", toolTip="How many references vote"
        )
        self.k.setKeyboardTracking(False)
        self.k.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.k.valueChanged.connect(lambda: changed())
        self.margin = choice(
            {"": "Any margin", **{word: word for word in MARGINS}}, changed, "Only references with this margin"
        )
        self.within = choice(
            {"0": "Any size", "1.25": "within 25 %", "1.5": "within 50 %"},
            changed,
            "Only references of about this size",
        )
        self.modality = choice(
            {"": "Film and digital", **{word: word for word in MODALITIES}},
            changed,
            "Only film or only digital references",
        )
        self.setLayout(row(self.measure, self.k, self.margin, self.within, self.modality, spacing=4))

    def _changed(self) -> None:
        chosen = {
            "metric": self.measure.currentData(),
            "margin": self.margin.currentData(),
            "modality": self.modality.currentData(),
        }
        self._findings.set_options(
            replace(self._findings.options, k=self.k.value(), size_within=float(self.within.currentData()), **chosen)
        )
