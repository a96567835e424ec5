"""Pictures projected onto surfaces."""
