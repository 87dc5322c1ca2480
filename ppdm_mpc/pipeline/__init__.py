"""A job from start to end, as every party runs it."""
