"""Measures of sound in floating point."""
