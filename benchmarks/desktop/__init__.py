"""The desktop build's size, and a run of it through every feature, so that leaving out too much is seen."""
