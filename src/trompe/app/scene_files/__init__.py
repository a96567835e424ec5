"""Scene files: TOML that describes a scene, and what `trompe render` writes from it."""
