// Reading the depth maps from the sky. Lengths are in cells, from the centre of the level being made.

#include "gpu/screen.wgsl"
#include "render/shading/sky_layers.wgsl"
#include <SkyMaps>

#include "gpu/depths.wgsl"

@group(0) @binding(0) var<uniform> maps: SkyMaps;
@group(0) @binding(1) var depths: DepthLayers;

// From `point` to what the map sees in the texel that holds it. The last value is 0 if it sees nothing.
fn offset_to_nearest(map: u32, point: vec3f) -> vec4f {
    let axes = maps.axes[map];
    let on_map = vec4f(point, -1.0) * axes;
    let at = vec2f(on_map.x, -on_map.y) / maps.texel + f32(SKY_MAP_SIDE) / 2.0;
    let texel = clamp(floor(at), vec2f(0.0), vec2f(f32(SKY_MAP_SIDE - 1)));
    let depth = textureLoad(depths, vec2u(texel), map, 0).x;
    let across = (0.5 - fract(at)) * maps.texel;
    let offset = axes * vec3f(across.x, -across.y, depth * maps.depths_weights[map].x - on_map.z);
    return vec4f(offset.xyz, f32(depth > 0.0));
}

fn centre_of(cell: vec2i) -> vec2f {
    return vec2f(cell) + 0.5 - f32(SKY_CELLS) / 2.0;
}
