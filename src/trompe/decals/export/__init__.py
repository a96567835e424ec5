"""Decals written into a model's file, as triangles of their own or as paint in its textures."""
