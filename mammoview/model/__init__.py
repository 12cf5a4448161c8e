"""Plain values: contours, spacing, labels, findings and edits."""
