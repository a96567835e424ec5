// Reading a TextureTable: see tables.py.

#include <TextureTableConstants>

fn texel_at(texels: texture_2d<u32>, index: u32) -> vec4u {
    return textureLoad(texels, vec2u(index % TABLE_WIDTH, index / TABLE_WIDTH), 0);
}
