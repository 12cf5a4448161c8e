"""The log file. It says where the program failed and never with what, since a message may quote a name or a path."""

import logging
import traceback
from contextlib import suppress
from logging.handlers import RotatingFileHandler
from pathlib import Path

from mammoview.store.home import home


def log_path() -> Path:
    return home() / "mammoview.log"


def log_failure(error: BaseException) -> None:
    frames = traceback.extract_tb(error.__traceback__)
    places = "".join(f"\n  {'/'.join(Path(f.filename).parts[-3:])}:{f.lineno} in {f.name}" for f in frames)
    with suppress(OSError):  # A full disk must not turn one failure into two.
        log_path().parent.mkdir(parents=True, exist_ok=True)
        handler = RotatingFileHandler(log_path(), maxBytes=1 << 20, backupCount=1, encoding="utf-8")
        handler.setFormatter(logging.Formatter("%(asctime)s %(message)s"))
        handler.emit(logging.makeLogRecord({"msg": type(error).__name__ + places}))
        handler.close()
