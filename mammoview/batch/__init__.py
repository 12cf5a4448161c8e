"""Work on many rows: executors, progress, resuming, corrections and skipped rows."""
