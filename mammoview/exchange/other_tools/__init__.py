"""Annotations from labelling tools. Each format's module gives `Shape`s, and `records` makes lesions of them."""

TOOL_SUFFIXES = (".json", ".xml", ".txt", ".yaml", ".yml", ".names")
