"""The Library workspace: browse and look after a reference library."""
