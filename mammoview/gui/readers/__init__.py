"""The window for reader studies."""
