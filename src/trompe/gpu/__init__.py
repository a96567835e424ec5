"""The device, buffers, textures and shader assembly. Knows nothing of scenes."""
