"""A PACS. `base.Archive` is what the program asks of one, and `web` and `classic` are the two ways to reach it."""
