"""Flat pictures and text that turn to the camera."""
