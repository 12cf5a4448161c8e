"""The banner that carries messages, and the bar that shows long work."""

from PySide6.QtCore import QEvent, QObject, Qt, QTimer
from PySide6.QtWidgets import QFrame, QProgressBar, QToolButton, QWidget

from mammoview.batch.background import Jobs
from mammoview.gui.icons import icon
from mammoview.gui.widgets.basic import button, having, label, row
from mammoview.gui.widgets.dialogs import show_lines

_TOP = 78
_EDGE = 2
_BRIEF_MS = 5000
_LONG_MS = 14_000
_MS_A_LETTER = 20


class Banner(QFrame):
    """Floats over its parent, so that a message never moves the image."""

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.setProperty("role", "banner")
        self._parent = parent
        self._text = label(wrap=True)
        self.details: list[str] = []
        self._more = button("Details", lambda: show_lines(parent, "Details", self.details))
        close = having(QToolButton(), icon=icon("close"), toolTip="Dismiss", focusPolicy=Qt.FocusPolicy.NoFocus)
        close.clicked.connect(self.hide)
        self._row = row((self._text, 1), self._more, close)
        self.setLayout(self._row)
        self._timer = QTimer(self, singleShot=True)
        self._timer.timeout.connect(self.hide)
        parent.installEventFilter(self)
        self.hide()

    @property
    def text(self) -> str:
        return "" if self.isHidden() else self._text.text()

    def say(self, text: str, trouble: bool = False, details: list[str] | None = None) -> None:
        self._text.setText(text)
        self.details = details or []
        self._more.setVisible(bool(details))
        self.setProperty("trouble", trouble)
        self.style().polish(self)
        margin = 7 if trouble else 0
        self._row.setContentsMargins(7, margin, 7, margin)
        self._place()
        self.show()
        self.raise_()
        self._timer.start((_LONG_MS if trouble or details else _BRIEF_MS) + _MS_A_LETTER * len(text))

    def hide_unless_trouble(self) -> None:
        if not self.property("trouble"):
            self.hide()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Resize:
            self._place()
        return False

    def _place(self) -> None:
        wanted = self._text.fontMetrics().horizontalAdvance(self._text.text()) + (150 if self.details else 70)
        width = min(wanted, 720, self._parent.width() - 40)
        height = max(self.heightForWidth(width), self.minimumSizeHint().height())
        if self.property("trouble"):
            self.setGeometry((self._parent.width() - width) // 2, _TOP, width, height)
        else:  # Over the status bar's empty end, where it hides nothing of the images.
            self.setGeometry(_EDGE, self._parent.height() - height - _EDGE, width, height)


class JobBar(QWidget):
    def __init__(self, jobs: Jobs) -> None:
        super().__init__()
        self._jobs = jobs
        self._title = label()
        self._bar = QProgressBar(textVisible=False)
        self._bar.setFixedWidth(160)
        stop = having(QToolButton(), text="Stop", toolTip="Stop this work", focusPolicy=Qt.FocusPolicy.NoFocus)
        stop.clicked.connect(self._stop)
        self.setLayout(row(self._title, self._bar, stop))
        self._timer = QTimer(self, interval=120)
        self._timer.timeout.connect(self._show)
        jobs.changed.connect(self._show)
        self.hide()

    def _stop(self) -> None:
        for job in self._jobs.running[-1:]:
            job.cancel()

    def _show(self) -> None:
        self.setVisible(bool(self._jobs.running))
        if not self._jobs.running:
            self._timer.stop()
            return
        job = self._jobs.running[-1]
        self._title.setText(job.title + (f": {job.done:,} of {job.total:,}" if job.total else "…"))
        self._bar.setRange(0, job.total)
        self._bar.setValue(job.done)
        self._timer.start()
