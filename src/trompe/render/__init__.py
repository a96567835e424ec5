"""Scenes, cameras, lights and the passes that turn them into a frame."""
