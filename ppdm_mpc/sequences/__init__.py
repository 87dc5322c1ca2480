"""Sequential patterns: a row holds one if it has its items in that order, gaps allowed."""
