"""Feedback cancellation: its table, feedback paths, the closed loop and its measures."""
