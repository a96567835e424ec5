"""Models, materials and images, and the files they come from. No GPU."""
