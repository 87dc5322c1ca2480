"""Files, frames and SQL become transactions."""
