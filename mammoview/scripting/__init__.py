"""The Python API: what a script or a notebook calls."""
