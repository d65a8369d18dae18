"""Recordings and data sets, from any file to 16-bit samples and labelled classes."""
