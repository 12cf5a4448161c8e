"""Metrics, neighbours, scores and reliability."""
