"""The estimators that the blocks share, on features from the integer simulator."""
