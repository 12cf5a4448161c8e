"""Reading images, the grey pipeline and resampling."""
