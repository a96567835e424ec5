// Converts the depth buffer of a view round a decal's volume into depths in the decal's own space.

#include "gpu/screen.wgsl"
#include <DepthTile>

#include "gpu/depths.wgsl"

@group(0) @binding(0) var<uniform> tile: DepthTile;
@group(0) @binding(1) var depths: Depths;

@fragment
fn fragment(@builtin(position) pixel: vec4f) -> @location(0) u32 {
    let side = vec2f(textureDimensions(depths));
    let at = ((pixel.xy - tile.corner) / side * 2.0 - 1.0) * vec2f(1.0, -1.0);
    let start = vec4f(at * (1.0 - tile.perspective), 0.0, 1.0) * tile.view_from_decal;
    let end = vec4f(at, 1.0, 1.0) * tile.view_from_decal;
    let in_view = 0.5 + end.xy * vec2f(0.5, -0.5) / mix(1.0, end.z, tile.perspective);
    let depth = textureLoad(depths, vec2u(clamp(in_view * side, vec2f(0.0), side - 1.0)), 0).x;

    let range = tile.far - tile.near;
    let in_perspective = tile.near * tile.far / (tile.near + depth * range);
    let distance = select(tile.far - depth * range, in_perspective, tile.perspective > 0.0);
    return bitcast<u32>((distance - start.z) / (end.z - start.z));
}
