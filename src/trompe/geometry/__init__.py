"""Transforms, boxes and polygons: plain functions over NumPy arrays."""
