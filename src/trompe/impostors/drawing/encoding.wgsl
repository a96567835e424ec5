// Normals in the GPU's atlas. Zero is exact, so that empty texels add nothing when filtered.

fn encode_normal(normal: vec3f) -> vec3f {
    return (normal * 127.0 + 128.0) / 255.0;
}

fn decode_normal(encoded: vec3f) -> vec3f {
    return (encoded * 255.0 - 128.0) / 127.0;
}
