"""A study's plan: its cases with their truth, and each reader's order. Readers never get it."""

import json
import unicodedata
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from mammoview.exchange.outputs import file_name, replacing
from mammoview.exchange.report import Input
from mammoview.model.errors import FileError, MammoviewError, blaming

PLAN_FILE = "plan.json"
HANDOUT_FOLDER = "handout"
SESSION_SUFFIX = ".mvread"
TRUTHS = ("benign", "malignant")
_FORMAT = 1


@dataclass(frozen=True)
class PlannedCase:
    number: int
    """All that the handout knows it by. It is drawn at random."""
    name: str
    """The table's `lesion`, or else the row's id."""
    patient: str
    """A label that only says which cases are one patient's."""
    truth: str
    rows: list[str]
    """The ids of the views that are shown."""
    verdict: str
    references: list[str]
    """Their ids in the library, most similar first."""


@dataclass(frozen=True)
class Plan:
    id: str
    cases: list[PlannedCase]
    orders: dict[str, list[int]]
    """By reader, the cases' numbers."""
    inputs: list[Input]
    settings: dict[str, Any]
    datasets: list[str]
    """The public sets that its cases and references come from."""

    @classmethod
    def read(cls, study: Path | str) -> "Plan":
        path = Path(study) / PLAN_FILE
        if not path.is_file():
            raise FileError(study, f"is not a reader study: it has no {PLAN_FILE}")
        with blaming(path, "is not a reader study's plan", ValueError, KeyError, TypeError):
            stored = json.loads(path.read_text("utf-8-sig"))
            if stored["format"] > _FORMAT:
                raise MammoviewError("is from a newer mammoview; please upgrade")
            cases = [PlannedCase(**case) for case in stored["cases"]]
            inputs = [Input(**one) for one in stored["inputs"]]
            return cls(stored["id"], cases, stored["orders"], inputs, stored["settings"], stored["datasets"])

    def write(self, study: Path) -> None:
        with replacing(study / PLAN_FILE) as draft:
            draft.write_text(json.dumps({"format": _FORMAT, **asdict(self)}, indent=1), "utf-8")


def session_path(study: Path, reader: str) -> Path:
    return study / HANDOUT_FOLDER / f"{file_name(reader)}{SESSION_SUFFIX}"


def same_name(text: str) -> str:
    """Equal for names that differ only as typing makes them: in case, spaces, or the coding of accents."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())
