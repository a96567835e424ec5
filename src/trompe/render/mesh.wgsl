// Meshes in the picture, or in a shadow map (CASTER).
//
// A blended mesh is drawn twice: where it is all but opaque with the opaque things (SOLID_PART), and
// the rest after them (CLEAR_PART). With neither flag it is dithered.

#include "render/hits.wgsl"
#include "render/material.wgsl"
#if !CASTER
#include "render/spot.wgsl"
#endif

#if BEHIND_LAYER
@group(3) @binding(0) var layer_color: texture_2d<f32>;
@group(3) @binding(1) var layer_hits: texture_2d<u32>;
#endif

const SOLID_ALPHA = 0.98;

#if CASTER
@fragment
fn fragment(in: MeshPoint, @builtin(front_facing) front_facing: bool) {
    cut_out(in, material_surface(in, front_facing));
}
#else
#if CLEAR_PART
@fragment
fn fragment(in: MeshPoint, @builtin(front_facing) front_facing: bool) -> @location(0) vec4f {
    let surface = material_surface(in, front_facing);
    let color = lit_color(in, surface);
    var alpha = select(0.0, color.a, surface.alpha < SOLID_ALPHA);
#if BEHIND_LAYER
    let pixel = vec2u(in.pixel.xy) / SAMPLES_A_SIDE;
    let is_behind = hit_distance(textureLoad(layer_hits, pixel, 0).xy) < view_distance(in.position);
    alpha *= 1.0 - select(0.0, textureLoad(layer_color, pixel, 0).a, is_behind);
#endif
    return vec4f(color.rgb, 1.0) * alpha;
}
#else
@fragment
fn fragment(in: MeshPoint, @builtin(front_facing) front_facing: bool) -> Painted {
    let surface = material_surface(in, front_facing);
    let color = lit_color(in, surface);
    cut_out(in, surface);
    return Painted(vec4f(color.rgb, 1.0), make_hit(in.ids.x, view_distance(in.position)));
}
#endif

// With straight alpha, which a modifier may have raised.
fn lit_color(in: MeshPoint, plain: Surface) -> vec4f {
    let at = in.position;
    let spot = Spot(at, face_normal(at), in.pixel.xy, 0.0, in.ids.y, dpdx(at), dpdy(at));
    var surface = plain;
    #call MODIFY_MESH(&surface, spot);
    return vec4f(shown_color(surface, spot), surface.alpha);
}
#endif

fn cut_out(in: MeshPoint, surface: Surface) {
#if SOLID_PART
    if surface.alpha < SOLID_ALPHA { discard; }
#else
#if MASK || BLEND
    if is_hole(in, surface) { discard; }
#endif
#endif
#if FADING
    if in.presence < fade_threshold(in.pixel.xy / f32(SAMPLES_A_SIDE)) { discard; }
#endif
}
