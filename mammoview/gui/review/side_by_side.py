"""References opened beside the query, at one scale and with linked zoom, and what makes them alike or different."""

from collections.abc import Callable, Sequence
from functools import partial

from PySide6.QtWidgets import QWidget

from mammoview.features.catalogue import BY_KEY, COLUMN, keys_of
from mammoview.gui.commands import Commands
from mammoview.gui.review.findings import Findings
from mammoview.gui.review.marking import Marking
from mammoview.gui.review.measures import MARGIN_KEYS, figure
from mammoview.gui.viewer.crops import CloseUp, CloseUps
from mammoview.gui.viewer.viewer import Viewer
from mammoview.gui.widgets.basic import button, column, label, row
from mammoview.gui.widgets.dialogs import Dialog
from mammoview.gui.widgets.table import Table
from mammoview.model.labels import descriptor_words
from mammoview.store.library import Entry

_EXPLAINED = {
    "learned": ("diameter_mm", "elongation", "far_level", "edge_evenness_medium", *MARGIN_KEYS, "fd_ruler_1d"),
    "paper": keys_of("paper"),
    "shape": keys_of("shape", "fractal"),
}
_ALIKE, _DIFFERENT = 0.5, 1.2


class SideBySide(Dialog):
    def __init__(self, parent: QWidget, marking: Marking, findings: Findings) -> None:
        super().__init__(parent, "Beside the query")
        self._marking, self._findings, self._session = marking, findings, marking.session
        self._keys: Sequence[str] = ()
        self._editor, commands = CloseUps(parent, self._session), Commands(self, self._session.settings)
        self.finished.connect(self._editor.deleteLater)
        commands["tool.ruler"].setChecked(True)
        commands["corner_text"].setChecked(False)
        self.viewer = Viewer(self._editor, commands, ("ruler", "magnifier"))
        steps: dict[str, Callable[[], object]] = {
            "next_hanging": partial(self._step, 1),
            "previous_hanging": partial(self._step, -1),
            "cancel": self.reject,
        }
        commands.route(
            {
                key: run
                for key, run in self.viewer.handlers.items()
                if key not in ("smooth", "spicules", "next_size", "previous_size")
            }
            | steps
        )
        self.description, self.table = label(wrap=True), Table()
        self.table.setFixedWidth(390)
        self._single = [
            button("Previous", steps["previous_hanging"]),
            button("Next", steps["next_hanging"]),
            button("Similar", partial(self._judge, True), "Search again for more like this"),
            button("Not similar", partial(self._judge, False), "Search again without this"),
        ]
        tools = commands.toolbar("tool.ruler", "tool.magnifier", "", "fit", "one_to_one", "linked", "invert", "enhance")
        side = column(self.description, self.table)
        self.setLayout(
            column(row(tools, None, *self._single, button("Close", self.reject)), row((self.viewer, 1), side), margin=6)
        )
        self.resize(min(parent.window().width() - 60, 1400), min(parent.window().height() - 120, 640))
        # One patient's references must never stay up over another's image.
        findings.measured.connect(self.reject)

    def show_references(self, keys: Sequence[str]) -> None:
        matches, measured, shelf, lesion = (
            self._findings.matches,
            self._findings.measurements,
            self._session.shelf,
            self._marking.lesion,
        )
        if not (matches and measured and shelf and lesion and (query := measured.views[0]).image):
            return
        self._keys, concealed = keys, self._marking.concealed(lesion)
        entries = list(shelf.library.entries(keys).values())
        if len(entries) < len(keys):  # Another instance has removed it.
            return
        titles = ["Reference" if concealed else (entry.labels.diagnosis or "unlabelled").title() for entry in entries]
        close_ups = [CloseUp.of(entry, title) for entry, title in zip(entries, titles)]
        close_ups.insert(len(keys) - 1, CloseUp(query.image, query.contour, "This lesion"))
        self._editor.close_ups = close_ups
        self.viewer.hang([one.shown() for one in close_ups])
        for one in self._single:
            one.setVisible(len(keys) == 1)

        answer = matches.answer
        similarity = {
            one.id: one.similarity
            for one in (*answer.neighbours, answer.nearest_benign, answer.nearest_malignant)
            if one
        }
        self.description.setText(
            "\n".join(
                f"{title}, similarity {similarity[e.id]:.2f}: {_described(e, concealed)}"
                for title, e in zip(titles, entries)
            )
        )
        gaps = shelf.apart(query.features, entries[0].features, _EXPLAINED[answer.metric])
        rows = [
            [
                BY_KEY[key].label,
                figure(query.measures[key]),
                *(figure(entry.features[COLUMN[key]]) for entry in entries),
            ]
            + ["alike" if gap < _ALIKE else "different" if gap > _DIFFERENT else ""] * (len(keys) == 1)
            for key, gap in gaps
        ]
        self.table.fill(
            ["Feature", "This", *(["Ref.", ""] if len(keys) == 1 else titles)],
            rows,
            [BY_KEY[key].meaning for key, _ in gaps],
        )
        self.show()
        self.raise_()

    def _step(self, step: int) -> None:
        ids = [one.id for one in self._findings.matches.answer.neighbours] if self._findings.matches else []
        if len(self._keys) == 1 and self._keys[0] in ids:
            self.show_references([ids[(ids.index(self._keys[0]) + step) % len(ids)]])

    def _judge(self, similar: bool) -> None:
        self._findings.judge(self._keys[0], similar)
        self.accept()


def _described(entry: Entry, concealed: bool) -> str:
    labels = entry.labels
    proof = () if concealed else (labels.birads and f"BI-RADS {labels.birads}", labels.proof)
    return ", ".join(
        filter(
            None, (entry.id, *descriptor_words(labels.shape), *descriptor_words(labels.margin), *proof, entry.modality)
        )
    )
