// Reading what texel_array.py holds.

#include <TexelArrayConstants>

fn texel_at(texels: texture_2d<u32>, index: u32) -> vec4u {
    return textureLoad(texels, vec2u(index % ROW_TEXELS, index / ROW_TEXELS), 0);
}
