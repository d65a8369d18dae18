"""Scoring scene models, as the integer simulator runs them, on unseen recordings."""
