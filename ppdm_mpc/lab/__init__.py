"""A laboratory."""
