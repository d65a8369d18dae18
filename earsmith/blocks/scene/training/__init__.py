"""Making scene models from recordings, with features read from the integer simulator."""
