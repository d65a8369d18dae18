"""Hearing and its measurement: audiograms, speech levels and transducers, and their files."""
