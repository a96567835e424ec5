"""The `[[scatter]]` sections of a scene file."""
