"""Candidates, the level-wise loop, and what it finds."""
