"""From a few takes of a word to a keyword model."""
