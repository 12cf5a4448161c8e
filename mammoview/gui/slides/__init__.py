"""The Slides window."""
