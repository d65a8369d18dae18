"""Sounds at set levels and their mixtures, for training and for evaluation."""
