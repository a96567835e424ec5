"""Tiled sprites: a faster way to blend many small billboards on software adapters. See blender.py."""
