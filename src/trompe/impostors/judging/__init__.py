"""Measuring an impostor against its mesh, and searching for the bake that measures best."""
