"""Text that faces the camera."""
