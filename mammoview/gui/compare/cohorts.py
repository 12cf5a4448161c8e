"""Asking for two cohorts, and starting their study."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QDoubleSpinBox, QWidget

from mammoview.batch.progress import Progress
from mammoview.batch.running import Batch
from mammoview.exchange.lesion_table import Skipped
from mammoview.exchange.report import Report
from mammoview.features.texture import Cooccurrence
from mammoview.gui.session import Session
from mammoview.gui.widgets import dialogs
from mammoview.gui.widgets.basic import button, column, having, label, row
from mammoview.studies.film.cohorts import compare_cohorts

_ABOUT = (
    "Compare films of some women with digital images of others. Choose the films first and then the FFDM, or one "
    "lesion table whose modality column says film or digital. Tables also say whose each image is, and their masses "
    "are compared too."
)
_Outcome = tuple[Report, list[Skipped]]


class CohortsDialog(dialogs.Dialog):
    def __init__(
        self, parent: QWidget, session: Session, setting: Cooccurrence, show: Callable[[_Outcome], object]
    ) -> None:
        super().__init__(parent, "Two cohorts")
        self._session = session
        self._setting = setting
        self._show = show
        self.film_mm = _pixel_size()
        self.ffdm_mm = _pixel_size()
        choose_table = partial(dialogs.choose_file, kinds=dialogs.TABLES)
        ways = row(
            button("Two folders…", partial(self._ask_for_two, dialogs.choose_folder)),
            button("Two tables…", partial(self._ask_for_two, choose_table)),
            button("One table…", partial(choose_table, self, "A table of both cohorts", then=self.study)),
            None,
            button("Cancel", self.reject),
        )
        sizes = dialogs.form({"Film's pixel size": self.film_mm, "FFDM's pixel size": self.ffdm_mm})
        self.setMinimumWidth(480)
        self.setLayout(column(label(_ABOUT, wrap=True), sizes, ways, margin=16, spacing=12))

    def study(self, source: Path, ffdm: Path | None = None) -> None:
        compare = partial(
            compare_cohorts,
            source,
            ffdm,
            self._setting,
            film_mm=self.film_mm.value() or None,
            ffdm_mm=self.ffdm_mm.value() or None,
        )

        def work(progress: Progress) -> _Outcome:
            return compare(Batch(progress=progress))

        self._session.jobs.start("Comparing the cohorts", work, self._show)
        self.accept()

    def _ask_for_two(self, choose: Callable[..., None]) -> None:
        def ask_for_ffdm(film: Path) -> None:
            choose(self, "The FFDM cohort", then=partial(self.study, film))

        choose(self, "The film cohort", then=ask_for_ffdm)


def _pixel_size() -> QDoubleSpinBox:
    return having(
        QDoubleSpinBox(), decimals=4, maximum=1, singleStep=0.01, suffix=" mm", specialValueText="As the files say"
    )
