"""The window in which readers are compared, and their disagreements settled."""
