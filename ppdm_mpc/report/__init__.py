"""Pages to look at: single files that work offline."""
