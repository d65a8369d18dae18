"""Scoring keyword models, as the integer simulator runs them."""
