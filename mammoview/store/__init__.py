"""SQLite files: reference libraries and a reader's annotations."""
