"""Two-tier retrieval of microscopy slides."""
