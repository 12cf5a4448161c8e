"""The workspaces and windows that are not needed for the first picture. Importing this module takes a while."""

from collections.abc import Callable

from mammoview.gui.agreement.window import AgreementWindow
from mammoview.gui.compare.workspace import CompareWorkspace
from mammoview.gui.evaluate.workspace import EvaluateWorkspace
from mammoview.gui.library.workspace import LibraryWorkspace
from mammoview.gui.readers.window import ReaderStudyWindow
from mammoview.gui.session import Session
from mammoview.gui.slides.window import SlidesWindow
from mammoview.gui.workspace import Workspace

__all__ = ["WORKSPACES", "AgreementWindow", "ReaderStudyWindow", "SlidesWindow"]

WORKSPACES: dict[str, Callable[[Session], Workspace]] = {
    "Compare": CompareWorkspace,
    "Library": LibraryWorkspace,
    "Evaluate": EvaluateWorkspace,
}
