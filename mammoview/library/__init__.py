"""The reference library: opening, searching, importing, curating and merging."""
