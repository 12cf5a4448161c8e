"""The window: it gathers input, calls a workflow and shows the result."""
