"""The telephone detector."""
