"""Reading cases: the worklist, the open case, its findings, what may be shown, and the answer for the selection."""
