"""Annotation projects: how far readers agree, and their consensus."""
