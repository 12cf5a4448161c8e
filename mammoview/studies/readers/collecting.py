"""Merging the sessions that come back from readers, and writing their ratings beside the truth."""

import json
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from mammoview.exchange.lesion_table import Skipped
from mammoview.exchange.outputs import refuse_to_overwrite, replacing
from mammoview.exchange.tables import write_table
from mammoview.model.errors import FileError, blaming
from mammoview.review.rating_steps import CONDITIONS, RatingStep
from mammoview.studies.readers.plan import HANDOUT_FOLDER, PLAN_FILE, SESSION_SUFFIX, Plan, session_path
from mammoview.studies.readers.session_file import Rating, SessionFile

RATINGS_FILE = "ratings.csv"
_COLUMNS = (
    "reader",
    "case",
    "condition",
    "truth",
    "rating",
    "seconds",
    "patient",
    "place",
    "at",
    "verdict",
    "study",
    "dropped",
)
_SETTLED_FILE = "kept-first.json"


@dataclass
class Collected:
    table: Path
    cases: int
    finished: dict[str, int] = field(default_factory=dict)
    """By reader, how many cases have both ratings."""
    conflicts: list[Skipped] = field(default_factory=list)
    """Steps that two copies of a session rated differently. One that is still open is a fault."""
    skipped: list[Skipped] = field(default_factory=list)
    """Files that could not be merged."""
    rows: list[list[object]] = field(default_factory=list, repr=False)

    @property
    def is_settled(self) -> bool:
        return not any(conflict.fault for conflict in self.conflicts)


def collect_ratings(
    study: Path | str, sessions: Sequence[Path | str] = (), out: Path | str | None = None, *, keep_first: bool = False
) -> Collected:
    """Merge `sessions`, files or folders of them, into the study's own, and write every rating so far.

    Of two different ratings of one step, the table gets both, which the analysis refuses. With `keep_first` it gets
    the earlier: the reader had not seen the case before that one. That choice lasts, for those steps.
    """
    study = Path(study)
    table = Path(out) if out else study / RATINGS_FILE
    refuse_to_overwrite(
        table, study / PLAN_FILE, *_session_paths(map(Path, sessions)), *study.glob(f"{HANDOUT_FOLDER}/*")
    )
    collected = merge_sessions(study, sessions, keep_first=keep_first)
    write_table(table, _COLUMNS, collected.rows)
    return replace(collected, table=table)


def merge_sessions(study: Path, sessions: Sequence[Path | str] = (), *, keep_first: bool = False) -> Collected:
    """As `collect_ratings`, but it writes no table."""
    plan = Plan.read(study)
    collected = Collected(study / RATINGS_FILE, len(plan.cases))
    own = {reader: _own_session(study, plan, reader) for reader in plan.orders}
    # A returned file may have been put in the handout under another name.
    for given in (study / HANDOUT_FOLDER, *map(Path, sessions)):
        paths = list(_session_paths([given]))
        if not paths:
            collected.skipped.append(Skipped(str(given), f"holds no {SESSION_SUFFIX} file"))
        for path in paths:
            try:
                _merge(SessionFile(path), own, plan)
            except FileError as error:
                collected.skipped.append(Skipped(str(error.path), error.cause))
    settled = _settled_steps(study)
    for session in own.values():
        collected.rows += _rows_of(session, plan, collected, lambda step: keep_first or step in settled)
    if keep_first and collected.conflicts:
        with replacing(study / _SETTLED_FILE) as draft:
            draft.write_text(json.dumps([conflict.where for conflict in collected.conflicts]), "utf-8")
    return collected


def _settled_steps(study: Path) -> list[str]:
    path = study / _SETTLED_FILE
    with blaming(path, "cannot be read", ValueError):
        return json.loads(path.read_text("utf-8")) if path.exists() else []


def _session_paths(paths: Iterable[Path]) -> Iterator[Path]:
    for path in paths:
        if path.is_dir():  # macOS leaves a hidden file of the same suffix beside each on a memory stick.
            yield from sorted(path.rglob(f"[!.]*{SESSION_SUFFIX}"))
        else:
            yield path


def _own_session(study: Path, plan: Plan, reader: str) -> SessionFile:
    """It is made again if it was moved, and not copied, to its reader."""
    path = session_path(study, reader)
    if not path.exists():
        return SessionFile.create(path, plan.id, reader, plan.orders[reader])
    session = SessionFile(path)
    if (session.study_id, session.reader) != (plan.id, reader):
        raise FileError(path, f"is not {reader}'s session of this study; move it out of the handout")
    return session


def _merge(returned: SessionFile, own: dict[str, SessionFile], plan: Plan) -> None:
    if returned.study_id != plan.id or returned.reader not in own:
        raise FileError(returned.path, "is a session of another study")
    own[returned.reader].merge(returned.ratings())


def _rows_of(
    session: SessionFile, plan: Plan, collected: Collected, keeps_first: Callable[[str], bool]
) -> Iterator[list[object]]:
    by_step: dict[tuple[int, str], dict[int, Rating]] = defaultdict(dict)
    for one in session.ratings():
        by_step[one.case, one.condition].setdefault(one.rating, one)
    collected.finished[session.reader] = sum(condition == RatingStep.AIDED for _, condition in by_step)

    cases = {case.number: case for case in plan.cases}
    for place, number in enumerate(plan.orders[session.reader], 1):
        case = cases[number]
        for condition in CONDITIONS:
            given = list(by_step[number, condition].values())
            step = f"{session.reader}, {case.name}, {condition}"
            if len(given) > 1:
                collected.conflicts.append(_conflict(step, given, keeps_first(step)))
            kept = given[:1] if keeps_first(step) else given
            dropped = " ".join(str(one.rating) for one in given[len(kept) :])
            for one in kept:
                row = [session.reader, case.name, condition, case.truth, one.rating, one.seconds, case.patient]
                yield [*row, place, one.at, case.verdict, plan.id, dropped]


def _conflict(where: str, given: Sequence[Rating], keep_first: bool) -> Skipped:
    ratings = " and ".join(f"{one.rating} at {one.at[:19].replace('T', ' ')} UTC" for one in given)
    if keep_first:
        return Skipped(where, f"rated {ratings}; the first is kept", fault=False)
    return Skipped(where, f"rated {ratings}; the table has both, so delete one there or collect with --keep-first")
