"""The Compare workspace: film against FFDM."""
