"""What the program has to say to its user. Whoever shows messages listens here."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

from psygnal import Signal

from mammoview.model.errors import MammoviewError


@dataclass(frozen=True)
class Message:
    text: str
    is_trouble: bool = False
    details: Sequence[object] = ()
    must_be_read: bool = False
    """It stays until the user dismisses it."""


class Messages:
    posted = Signal(Message)
    failed = Signal(BaseException, Sequence)
    """Errors are passed on whole, because their file names may have to be hidden."""

    def tell(self, text: str, details: Sequence[object] = ()) -> None:
        self.posted.emit(Message(text, details=details))

    def warn(self, text: str, details: Sequence[object] = ()) -> None:
        self.posted.emit(Message(text, is_trouble=True, details=details))

    def alert(self, text: str) -> None:
        self.posted.emit(Message(text, is_trouble=True, must_be_read=True))

    def report(self, error: BaseException, details: Sequence[object] = ()) -> None:
        self.failed.emit(error, details)

    @contextmanager
    def reporting(self) -> Iterator[None]:
        """Report a refusal instead of raising it."""
        try:
            yield
        except MammoviewError as error:
            self.report(error)
