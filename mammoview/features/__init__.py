"""Pure functions that measure a contour and the tissue round it."""
