"""The Godot add-on, in the real engine."""
