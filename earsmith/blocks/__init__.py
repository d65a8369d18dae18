"""One folder for each block. Its `spec` module holds its table in the design and builds it."""
