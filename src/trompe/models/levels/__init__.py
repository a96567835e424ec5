"""Levels of detail: cheaper meshes that pass for a model when it is small on screen."""
