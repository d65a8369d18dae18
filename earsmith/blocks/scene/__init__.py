"""The scene classifier."""
