"""How long work reports and is stopped."""

from collections.abc import Callable

from mammoview.model.errors import MammoviewError

Progress = Callable[[int, int], None]
"""Called with the steps done and the total. It may raise Cancelled."""


class Cancelled(MammoviewError):
    def __init__(self) -> None:
        super().__init__("stopped")


def silent(done: int, total: int) -> None:
    """For callers that want no progress."""
