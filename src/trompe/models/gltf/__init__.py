"""glTF 2.0. `schema` types the JSON, `buffers` gives it arrays, and `reader` flattens the scene."""
