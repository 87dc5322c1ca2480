"""Sanitised copies of a file, or of a result, in which chosen patterns cannot be found."""
