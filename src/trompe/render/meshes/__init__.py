"""Drawing triangles: actors, and the meshes that techniques draw or bake."""
