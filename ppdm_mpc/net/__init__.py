"""The link that protocols talk through: in memory, and over gRPC."""
