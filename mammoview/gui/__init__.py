"""The window. It sends commands to the review, the library and the studies, and draws their state."""
