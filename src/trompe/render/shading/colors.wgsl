// Colours in 16 bits a channel.

fn packed_color(color: vec4f) -> vec2u {
    return vec2u(pack2x16unorm(color.xy), pack2x16unorm(color.zw));
}

fn unpacked_color(packed: vec2u) -> vec4f {
    return vec4f(unpack2x16unorm(packed.x), unpack2x16unorm(packed.y));
}
