"""Known ways to learn from a view. Each reads any protocol's messages, by their shape alone."""
