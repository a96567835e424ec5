"""Decals on the GPU: see painter.py."""
