"""The window: it gathers input, calls a workflow and shows the result."""

import builtins

import PySide6.QtCore  # noqa: F401

# PySide wraps every later import and reads the module's source, for its `__feature__` option. That is not used here,
# and costs a tenth of the launch.
builtins.__import__ = getattr(builtins, "__orig_import__", builtins.__import__)
