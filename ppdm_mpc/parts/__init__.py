"""Data sets that are too large for memory, or for one machine: read and counted part by part."""
