"""Noise reduction: its table, its model and its training."""
