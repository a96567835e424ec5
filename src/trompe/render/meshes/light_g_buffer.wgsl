// Lights the samples of the G-buffer, after a pass with MARKING has found them: see g_buffer.py.

#include "render/meshes/g_buffer.wgsl"

@group(1) @binding(0) var surfaces: texture_2d<u32>;

@vertex
fn vertex(@builtin(vertex_index) corner: u32) -> @builtin(position) @invariant vec4f {
    return vec4f(f32(corner & 1u) * 4.0 - 1.0, f32(corner >> 1u) * 4.0 - 1.0, 0.5, 1.0);
}

#if MARKING
@fragment
fn fragment(@builtin(position) sample: vec4f) {
    if textureLoad(surfaces, vec2u(sample.xy), 0).x == 0u { discard; }
}
#else
#include "render/shading/hits.wgsl"
#include "render/shading/point.wgsl"

@group(1) @binding(1) var hits: texture_2d<u32>;
#if G_BUFFER_EXTRAS
@group(1) @binding(2) var extras: texture_2d<u32>;
#endif

@fragment
fn fragment(@builtin(position) sample: vec4f) -> @location(0) vec4f {
    let texel = vec2u(sample.xy);
    let packed = textureLoad(surfaces, texel, 0);
    var surface = unpack_surface(packed);
#if G_BUFFER_EXTRAS
    surface = with_extras(surface, textureLoad(extras, texel, 0).xy);
#endif
    let position = position_at(sample.xy / f32(SAMPLES_A_SIDE), bitcast<f32>(textureLoad(hits, texel, 0).y));
    var point = plain_point(position, unpack_shape_normal(packed), sample.xy, 0.0);
    point.leafiness = 0.0;
    return vec4f(shown_color(surface, point), 1.0);
}
#endif
