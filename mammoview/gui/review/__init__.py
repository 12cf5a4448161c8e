"""The Review workspace: read cases, outline masses, see similar ones."""
