"""Film against FFDM: one pair, a study of many, and simulated pairs."""
