"""What is done with a design's firmware: run, generate, verify and budget."""
