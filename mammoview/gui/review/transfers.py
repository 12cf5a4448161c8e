"""Lesions leaving and entering Review: into the library, into files, and from colleagues."""

import time
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QCheckBox, QWidget

from mammoview.batch.outcome import Outcome
from mammoview.gui.review.findings import Findings
from mammoview.gui.review.intake import Intake
from mammoview.gui.review.links import Links
from mammoview.gui.review.marking import Marking
from mammoview.gui.review.reading import Reading
from mammoview.gui.widgets import dialogs
from mammoview.gui.widgets.basic import choice
from mammoview.library.curation import Curator
from mammoview.model.lesion import Lesion
from mammoview.retrieval.measured import no_mass_remark
from mammoview.review import exports, sharing
from mammoview.review.worklist import View
from mammoview.store.library import Entry

_BURNT_IN = "Text that is part of the picture, such as a film's label, is not removed."


class Transfers:
    def __init__(
        self, parent: QWidget, intake: Intake, reading: Reading, marking: Marking, links: Links, findings: Findings
    ) -> None:
        self._parent, self._intake, self._reading = parent, intake, reading
        self._marking, self._links, self._findings, self._session = marking, links, findings, marking.session
        self._lane = self._session.lane(owner=parent)

    @property
    def handlers(self) -> dict[str, Callable[[], object]]:
        merge = partial(
            dialogs.choose_files,
            self._parent,
            "Merge",
            "Annotations and SEG (*.mvann *.dcm);;All files (*)",
            self.merge,
        )
        return {
            "library.add": self.add_to_library,
            "export": self._ask_export,
            "pdf": self._ask_pdf,
            "share": self._ask_share,
            "merge": merge,
        }

    def add_to_library(self) -> None:
        session, selected = self._session, self._marking.lesion
        if not selected:
            session.tell("Select a lesion first.")
            return
        lesions = [self._links.approved(one) for one in (selected, *self._marking.other_views(selected))]
        work = [(self._findings.measurer(one), one) for one in lesions]

        def examine(curator: Curator) -> tuple[list[tuple[Entry, list[str] | None]], bool]:
            measured = [(measure(), one) for measure, one in work]
            no_mass = any(
                no_mass_remark(view.mass_likeness) and one.labels.diagnosis != "normal" for view, one in measured
            )
            return [curator.proposal(view, one) for view, one in measured], no_mass

        def propose(curator: Curator) -> None:
            self._lane.add(partial(examine, curator), lambda found: self._confirm(curator, *found))

        if session.curator:
            propose(session.curator)
        else:
            start = partial(
                session.open_library, create=True, then=lambda: propose(session.curator) if session.curator else None
            )
            dialogs.choose_new_file(self._parent, "Start a library", "library.mvlib", start, replaces=False)

    def merge(self, paths: Sequence[Path]) -> None:
        def take(found: tuple[list[Lesion], list[object]]) -> None:
            added, updated = self._session.desk.merge(found[0])
            report = self._session.warn if found[1] else self._session.tell
            report(
                f"Merged: {added} lesions added, {updated} updated, {len(found[1])} skipped. They show when their "
                "images are open.",
                found[1],
            )
            self._session.edited()

        self._session.jobs.start(
            "Reading annotations", partial(sharing.read_lesions, paths, self._views(everything=True)), take
        )

    def _confirm(self, curator: Curator, proposals: list[tuple[Entry, list[str] | None]], no_mass: bool) -> None:
        def stored(_: None) -> None:
            proven = all(entry.labels.proven for entry, _ in proposals)
            text = f"{'Updated in' if changes else 'Added to'} {curator.library.path.name}."
            if not proven:
                text += " Without a proven diagnosis it will not vote."
            if no_mass:
                text += " Check it: no mass was found in its outline."
            self._session.tell(text)
            self._session.reload_library()

        store = partial(
            self._lane.add, partial(curator.store, "Add to library", [entry for entry, _ in proposals]), stored
        )
        changes = [change for _, differences in proposals for change in differences or []]
        if changes:
            listed = "\n".join(f"• {change}" for change in dict.fromkeys(changes))
            dialogs.ask(
                self._parent,
                "Update the library?",
                f"The library has this lesion already. This would change its\n{listed}",
                "Update",
                store,
            )
        elif all(differences is not None for _, differences in proposals):
            self._session.tell("The library has this lesion already, just as it is.")
        else:
            store()

    def _views(self, *, everything: bool) -> list[View]:
        cases = self._intake.worklist.cases if everything else filter(None, [self._reading.case])
        return [view for case in cases for view in case.views]

    def _ask_export(self) -> None:
        kind, scope = (
            choice(exports.FORMATS, lambda: None),
            choice({"": "This case", "all": "Every open case"}, lambda: None),
        )
        identity = QCheckBox("Keep patient ids, UIDs and notes")

        def choose() -> None:
            start = partial(
                self._export,
                kind.currentData(),
                self._views(everything=bool(scope.currentData())),
                not identity.isChecked(),
            )
            dialogs.choose_folder(self._parent, "Export into a new folder inside", start)

        text = f"The export is de-identified unless you say otherwise. {_BURNT_IN}"
        dialogs.ask(
            self._parent,
            "Export lesions",
            text,
            "Choose folder…",
            choose,
            {"Format": kind, "Lesions of": scope, "": identity},
        )

    def _export(self, kind: str, views: list[View], anonymous: bool, parent: Path) -> None:
        folder, desk, shelf = (
            parent / f"mammoview-{kind}-{time.strftime('%Y%m%d-%H%M%S')}",
            self._session.desk.snapshot(),
            self._session.shelf,
        )
        desk.only_author = desk.author if self._session.commands.on("blind") else ""

        def done(outcome: Outcome) -> None:
            report = self._session.warn if outcome.skipped else self._session.tell
            report(
                f"{outcome.done} images exported to {folder}"
                + f", {len(outcome.skipped)} skipped" * bool(outcome.skipped),
                outcome.skipped,
            )

        self._session.jobs.start(
            "Exporting",
            lambda progress: exports.export(
                exports.marked_images(views, desk, progress), kind, folder, anonymous=anonymous, shelf=shelf
            ),
            done,
        )

    def _ask_pdf(self) -> None:
        found, options, lesion = self._findings.measurements, self._findings.options, self._marking.lesion
        if not (found and lesion):
            self._session.tell("Select a lesion first.")
            return
        shelf = None if self._session.commands.on("blind") or self._marking.concealed(lesion) else self._session.shelf

        def write(path: Path) -> None:
            work = partial(exports.write_pdf, path, found.views, shelf, options, anonymous=True)
            self._session.jobs.start("Writing the PDF", lambda _: work(), lambda _: self._session.tell(f"Saved {path}"))

        dialogs.choose_new_file(self._parent, "Save lesion as PDF", "lesion.pdf", write)

    def _ask_share(self) -> None:
        scope = choice({"open": "Every open case", "": "Everything I have marked"}, lambda: None)
        notes = QCheckBox("Include my notes, which may name a patient")

        def choose() -> None:
            views = self._views(everything=True) if scope.currentData() else None
            work = partial(sharing.write_lesions, views, self._session.desk.snapshot(), notes=notes.isChecked())

            def write(path: Path) -> None:
                self._session.jobs.start(
                    "Saving annotations",
                    partial(work, path),
                    lambda count: self._session.tell(f"{count} lesions saved to {path}"),
                )

            dialogs.choose_new_file(self._parent, "Save annotations", "annotations.mvann", write)

        text = (
            "The file holds contours and labels. It knows each image only by a hash of its pixels, so your colleague "
            "needs the same images."
        )
        dialogs.ask(self._parent, "Save annotations", text, "Choose file…", choose, {"Lesions of": scope, "": notes})
