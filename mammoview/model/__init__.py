"""Plain values: contours, spacing, lesions, labels, and edits with their undo."""
