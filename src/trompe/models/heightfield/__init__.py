"""A terrain's grid as geometry: its triangles, its levels of detail, its skirt, and rays against it."""
