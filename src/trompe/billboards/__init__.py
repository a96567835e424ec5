"""Flat pictures that face the camera."""
