"""Counting over the join of tables that different sites hold: by id, or as a star."""
