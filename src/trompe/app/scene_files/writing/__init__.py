"""What is written besides a picture: animations, depth and instance ids."""
