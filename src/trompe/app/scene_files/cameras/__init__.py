"""The `[camera]` of a scene file."""
