"""Godot: the add-on, and a project that shows it."""
