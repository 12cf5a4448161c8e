"""Scripts that rebuild the fitted resources. See docs/training.md."""
