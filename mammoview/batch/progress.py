"""How long work reports and is stopped."""

from collections.abc import Callable

Progress = Callable[[int, int], None]
"""Called with the steps done and the total. It may raise Cancelled."""


class Cancelled(BaseException):
    """Not an Exception, so that no handler of failures takes it for one."""


def silent(done: int, total: int) -> None:
    """For callers that want no progress."""
