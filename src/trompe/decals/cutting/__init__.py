"""How `clip_decals` and `export_decals` find the polygons that each decal paints: see cut.py."""
