"""The image viewer that every workspace shares."""
