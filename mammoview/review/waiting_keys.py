"""Keys that came before the open case's images did, and the move to another case that waits behind them."""

from collections.abc import Callable

from mammoview.model.messages import Messages

Command = Callable[[], object]


class WaitingKeys:
    def __init__(self, messages: Messages) -> None:
        self._messages = messages
        self._commands: list[Command] = []
        self._leave: Command | None = None
        self._is_running = False

    def __bool__(self) -> bool:
        return bool(self._commands)

    def add(self, command: Command) -> None:
        if self._leave:  # It could be meant for this patient, or for the next.
            self._messages.warn("That key was not taken: the next case is not open yet.")
        else:
            self._commands.append(command)

    def then_leave(self, leave: Command, doing: str = "Going on") -> None:
        """At once, if no key is waiting."""
        if self._commands:
            self._leave = leave
            self._messages.tell(f"{doing} once this case has loaded, so that its report takes your key.")
        else:
            leave()

    def run(self, is_ready: Callable[[], bool]) -> None:
        """In order. A command may itself lead here, and the next must not begin within it."""
        if self._is_running:
            return
        self._is_running = True
        try:
            while self._commands and is_ready():
                self._commands.pop(0)()
        finally:
            self._is_running = False

        if self._leave and not self._commands:
            leave = self._leave
            self._leave = None
            leave()

    def take_back(self) -> None:
        """The last one. The reader stays in this case."""
        self._commands.pop()
        self._leave = None
        self._messages.tell("Undone: the key that was waiting for this case to load.")

    def forget(self) -> None:
        if self._commands:
            self._messages.warn("The last case had not loaded when you left it, so its report did not take your key.")
        self._commands = []
        self._leave = None
