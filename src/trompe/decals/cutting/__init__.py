"""The workings of `clip_decals`: which pieces of which triangles each decal paints."""
