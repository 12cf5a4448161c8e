"""The bars above and below Review's images."""

from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QComboBox, QSlider, QWidget

from mammoview.gui.commands import Commands
from mammoview.gui.review.reading import Reading
from mammoview.gui.viewer.viewer import CONTOUR_TOOLS, Viewer
from mammoview.gui.widgets.basic import choice, having, label, row


class ToolRow(QWidget):
    def __init__(self, commands: Commands, reading: Reading, viewer: Viewer) -> None:
        super().__init__()
        self._reading, self._viewer = reading, viewer
        tools = [f"tool.{name}" for name in CONTOUR_TOOLS]
        bar = commands.toolbar(
            *tools[:6], "", *tools[6:], "smooth", "", "tool.ruler", "tool.magnifier", "tool.mark", "",
            "undo", "redo", "delete", "",
            "fit", "true_size", "one_to_one", "quadrant", "linked", "", "invert", "enhance", "hide_identity",
        )  # fmt: skip
        self.windows = choice(
            (), lambda: viewer.choose_window(self.windows.currentText()), commands["preset"].toolTip()
        )
        self.hangings = choice(
            (), lambda: reading.hang(self.hangings.currentIndex()), commands["next_hanging"].toolTip()
        )
        for box in (self.windows, self.hangings):
            box.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
            box.setMinimumContentsLength(13)
        self.setLayout(row((bar, 1), label("Window", "dim"), self.windows, label("Hanging", "dim"), self.hangings))
        self.layout().setContentsMargins(2, 0, 6, 0)  # type: ignore[union-attr]
        for signal in (reading.changed, viewer.activated, viewer.windowed):
            signal.connect(self._show)

    def _show(self) -> None:
        pane = self._viewer.active
        _refill(self.hangings, [step.name for step in self._reading.steps], self._reading.step)
        names = [voi.name for voi in pane.image.windows] if pane and pane.image else []
        _refill(self.windows, names, names.index(pane.voi.name) if pane and pane.voi and pane.voi.name in names else -1)


class SliceBar(QWidget):
    def __init__(self, reading: Reading, viewer: Viewer) -> None:
        super().__init__()
        self._reading = reading
        self.slider = having(QSlider(Qt.Orientation.Horizontal), focusPolicy=Qt.FocusPolicy.NoFocus, pageStep=1)
        self.slider.setToolTip("Slices: Up and Down, or Ctrl+wheel")
        self.slider.actionTriggered.connect(lambda: reading.scroll_to(self.slider.sliderPosition()))
        self.setLayout(row(label("Slice", "dim"), (self.slider, 1)))
        reading.changed.connect(self._show)
        viewer.activated.connect(self._show)
        viewer.scrolled.connect(reading.scroll_by)
        self.handlers = {"next_slice": partial(reading.scroll_by, 1), "previous_slice": partial(reading.scroll_by, -1)}
        self.hide()

    def _show(self) -> None:
        index = self._reading.volume
        self.setVisible(index is not None)
        if index is not None:
            view = self._reading.slots[index].view
            self.slider.setRange(0, view.header.frames - 1)
            self.slider.setValue(self._reading.frame_of(view))


def _refill(box: QComboBox, names: list[str], current: int) -> None:
    if names != [box.itemText(index) for index in range(box.count())]:
        box.clear()
        box.addItems(names)
    box.setCurrentIndex(current)
