// Reading the sun's shadow maps: see shadows.py.

#include "gpu/depths.wgsl"
#include "gpu/noise.wgsl"
#include <Cascades>
#include <ShadowConstants>

@group(0) @binding(2) var<uniform> cascades: Cascades;
@group(0) @binding(3) var shadow_maps: DepthLayers;

// Texels. Only so far round the view are the maps sure to be drawn.
const MOST_LIFT = 12.0;
// Texels. It covers a surface that curves, or that was drawn in the map with less detail.
const LIFT = 0.35;
// Metres. Little that is lower than this casts a shadow worth seeing from afar.
const HARMLESS_LIFT = 0.15;
// Texels. A coarse map has the mean depth of a crown's leaves, and half of those lie nearer the sun than that.
// So leaves are looked up from this much further back, but at most a quarter of an impostor's radius.
const LEAF_SINK = 0.3;
// The cosine of the sun's angle to a surface's normal, below which its plane is too steep to follow.
const GRAZING = 0.08;

// The share of the sun that reaches `position`, which must be in view, on a surface whose shape has the given
// `normal`. `position_error` is how many metres the position may be out by.
//
// Each texel is compared with the surface's own plane there (Isidoro, "Shadow Mapping: GPU-based Tips and
// Techniques", 2006). So the point needs hardly any lift, which far away would raise it above the trees.
fn shadowed_sunlight(position: vec3f, normal: vec3f, position_error: f32, pixel: vec2f) -> f32 {
    let layer = shadow_layer(position, dither(pixel, 0u));
    let map = cascades.maps[layer];
    let texel = cascades.texel / map.w;

    // A short normal is the mean of many leaves. They form no surface that could shadow itself by mistake.
    let solidity = smoothstep(0.6, 0.95, dot(normal, normal));
    let direction = normal * inverseSqrt(max(dot(normal, normal), 1e-12));
    let facing = dot(direction, light.to_sun);
    let sunny_side = direction * select(-1.0, 1.0, facing >= 0.0);
    let steepness = saturate(1.0 - abs(facing) / GRAZING);
    // The plane is wrong beyond a corner, and through an uncertain position. So where a lift of the filter's
    // whole width does no harm, that takes its place.
    let lifting = saturate(max(position_error, HARMLESS_LIFT) / (2.0 * texel));
    let lift = position_error + solidity * texel * mix(LIFT + 2.0 * steepness, 2.0, lifting);
    let height = sqrt(saturate(1.0 - facing * facing)) * min(lift, MOST_LIFT * texel);
    let sink = min(LEAF_SINK * texel, 25.0 * position_error);
    let rise = position_error + mix(-sink, mix(0.5, 1.5, lifting) * texel, solidity);
    let lifted = position + sunny_side * height + light.to_sun * rise;
    let at = vec4f(lifted, 0.0) * cascades.map_from_world * map.w + map.xyz;
    let across = (vec4f(sunny_side, 0.0) * cascades.map_from_world).xy;
    let slope = across * ((lifting - 1.0) * solidity * cascades.texel / (DEPTH_IN_WIDTHS * max(abs(facing), GRAZING)));

    let lit = filtered(at, layer, slope);
    let distance = view_distance(position) - view.near;
    return mix(lit, 1.0, smoothstep(0.7, 1.0, distance / cascades.shadow_distance));
}

// The lit share of the 3x3 texels round `at`, for a plane whose depth changes by `slope` from one to the next.
fn filtered(at: vec3f, layer: u32, slope: vec2f) -> f32 {
    let side = 1.0 / cascades.texel;
    let within = fract(at.xy * side);
    let first = vec2i(floor(at.xy * side)) - 1;
    let columns = (first.x + vec3i(0, 1, 2)) & vec3i(i32(side) - 1);
    let rows = (first.y + vec3i(0, 1, 2)) & vec3i(i32(side) - 1);
    let across = at.z + slope.x * (vec3f(-0.5, 0.5, 1.5) - within.x);
    let down = slope.y * (vec3f(-0.5, 0.5, 1.5) - within.y);
    let lit = lit_in_row(columns, rows.x, layer, across + down.x) * (1.0 - within.y)
        + lit_in_row(columns, rows.y, layer, across + down.y)
        + lit_in_row(columns, rows.z, layer, across + down.z) * within.y;
    return dot(lit, vec3f(1.0 - within.x, 1.0, within.x)) / 4.0;
}

fn lit_in_row(columns: vec3i, row: i32, layer: u32, depths: vec3f) -> vec3f {
    let casters = vec3f(
        textureLoad(shadow_maps, vec2i(columns.x, row), layer, 0).x,
        textureLoad(shadow_maps, vec2i(columns.y, row), layer, 0).x,
        textureLoad(shadow_maps, vec2i(columns.z, row), layer, 0).x,
    );
    return step(casters, depths);
}

// The layer of a point's cascade. With `handover` at 1, the next cascade takes over as early as it may.
fn shadow_layer(position: vec3f, handover: f32) -> u32 {
    let distance = select(view_distance(position) - cascades.start, length(position), view.perspective > 0.0);
    let ends = max(distance / (cascades.first_end * (1.0 - HANDOVER * handover)), 1.0);
    let layer = cascades.first_layer + min(ceil(log2(ends) / log2(CASCADE_RATIO)), cascades.last);
    return u32(layer - cascades.layers * step(cascades.layers, layer));
}

// The widest that a texel may be at a point, in metres.
fn shadow_texel(position: vec3f) -> f32 {
    return cascades.texel / cascades.maps[shadow_layer(position, 1.0)].w;
}
