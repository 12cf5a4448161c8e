"""Generated mammograms, for the demo, the tests and training."""
