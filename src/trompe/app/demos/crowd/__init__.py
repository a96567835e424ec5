"""A stadium."""
