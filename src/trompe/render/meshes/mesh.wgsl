// Meshes in the picture, or in a shadow map (CASTER).
//
// A blended mesh is drawn twice: its nearly opaque texels with the opaque meshes (SOLID_PART), and the rest
// afterwards (CLEAR_PART). With neither flag it is dithered, except in a SHELTER map, where glass is solid.
// GLASS_HITS draws only where the clear part lies: see blending.py.
// G_BUFFER leaves the lighting to a later pass: see g_buffer.py.
// HITS draws the part that is more than half opaque into `Frame.ids`.

#include "render/shading/blending.wgsl"
#include "render/meshes/material.wgsl"

const SOLID_ALPHA = 0.98;
#const FINER_LEVEL

#if CASTER
@fragment
fn fragment(varyings: Varyings, @builtin(front_facing) front_facing: bool) {
    let in = mesh_point(varyings);
    cut_out(in, material_surface(in, front_facing));
}
#elif GLASS_HITS || HITS
@fragment
fn fragment(varyings: Varyings, @builtin(front_facing) front_facing: bool) -> @location(0) vec2u {
    let in = mesh_point(varyings);
    let alpha = material_surface(in, front_facing).alpha;
    let distance = view_distance(in.position);
#if HITS
    // What lies on an opaque surface is blended over it, so rounding must not put it behind.
    if alpha * share_showing(in.pixel.xy, distance - 1e-5 * abs(distance), 0.0) <= 0.5 { discard; }
#else
    if alpha < 1.0 - SOLID_ALPHA { discard; }
#endif
    return make_hit(hit_id_of(in), distance);
}
#else
#include "render/shading/point.wgsl"

#if CLEAR_PART
@fragment
fn fragment(varyings: Varyings, @builtin(front_facing) front_facing: bool) -> @location(0) vec4f {
    let in = mesh_point(varyings);
    let surface = material_surface(in, front_facing);
    let color = lit_color(in, surface, front_facing);
    let showing = share_showing(in.pixel.xy, view_distance(in.position), 0.0);
    let alpha = select(0.0, color.a * showing, surface.alpha < SOLID_ALPHA);
    return vec4f(color.rgb, 1.0) * alpha;
}
#elif G_BUFFER
#include "render/meshes/g_buffer.wgsl"

struct GBufferOutput {
    @location(0) surface: vec4u,
    @location(1) hit: vec2u,
#if G_BUFFER_EXTRAS
    @location(2) extras: vec2u,
#endif
}

@fragment
fn fragment(varyings: Varyings, @builtin(front_facing) front_facing: bool) -> GBufferOutput {
    let in = mesh_point(varyings);
    let plain = material_surface(in, front_facing);
    let point = shading_point(in, front_facing);
    let surface = modified(in, plain, point);
    var out: GBufferOutput;
    out.surface = pack_surface(surface, point.normal);
    out.hit = make_hit(hit_id_of(in), view_distance(in.position));
#if G_BUFFER_EXTRAS
    out.extras = pack_extras(surface);
#endif
    cut_out(in, plain);
    return out;
}
#else
@fragment
fn fragment(varyings: Varyings, @builtin(front_facing) front_facing: bool) -> FragmentOutput {
    let in = mesh_point(varyings);
    let surface = material_surface(in, front_facing);
    let color = lit_color(in, surface, front_facing);
    cut_out(in, surface);
    return FragmentOutput(vec4f(color.rgb, 1.0), make_hit(hit_id_of(in), view_distance(in.position)));
}
#endif

// With straight alpha, which a modifier may have raised.
fn lit_color(in: MeshPoint, plain: Surface, front_facing: bool) -> vec4f {
    var point = shading_point(in, front_facing);
    let surface = modified(in, plain, point);
#if TERRAIN && !SHADOWS
    // With no modifier either, nothing then reads the true ground, which is slow on a large grid.
    point.position = in.position;
#elif TERRAIN
    // Where the sun grazes, flat triangles would shadow each other in blocks that the smooth shading belies.
    // The lookup is lifted by a part of a cell. Much more would let light into the shadows of hills.
    let smoothed = shape_normal(in, front_facing);
    let bend = 1.5 * length(point.normal - smoothed);
    let dip = clamp(bend - dot(smoothed, light.to_sun), 0.0, bend);
    point.position_error = 0.3 * dip * length(terrain_grid.cell_size * vec2f(length(in.east), length(in.south)));
    point.normal = select(point.normal, smoothed, dip > 0.0);
#endif
    return vec4f(shown_color(surface, point), surface.alpha);
}

fn shading_point(in: MeshPoint, front_facing: bool) -> ShadingPoint {
    let at = in.position;
    let normal = shape_normal(in, front_facing);
    var point = ShadingPoint(at, face_normal(at), in.pixel.xy, 0.0, object_id_of(in), normal, dpdx(at), dpdy(at), 0.0);
#if TERRAIN
    let ground = true_ground(in);
    point.position = ground.position;
    point.normal = ground.normal * select(-1.0, 1.0, front_facing);
#endif
    return point;
}

fn modified(in: MeshPoint, plain: Surface, shown: ShadingPoint) -> Surface {
    // Snow and decals stay on a tree as it bends.
    var point = shown;
    point.position -= vec3f(in.bend.x, 0.0, in.bend.y);
    var surface = plain;
    #call MODIFY_MESH(&surface, point);
    return surface;
}
#endif

fn cut_out(in: MeshPoint, surface: Surface) {
#if HOLES
    if !has_ground(in) { discard; }
#endif
#if SOLID_PART
    if surface.alpha < SOLID_ALPHA { discard; }
#elif BLEND && SHELTER
    if surface.alpha < 1.0 - SOLID_ALPHA { discard; }
#elif MASK || BLEND
    if is_hole(in, surface) { discard; }
#endif
#if FADING
    // An impostor fades by pixel. Two levels fade by sample, which supersampling makes smooth.
    let by_pixel = !FINER_LEVEL && in.presence >= 0.0;
    let threshold = fade_threshold(in.pixel.xy * select(1.0, 1.0 / f32(SAMPLES_A_SIDE), by_pixel));
    // A negative presence takes the samples that the same positive one leaves.
    let is_above = abs(in.presence) >= threshold;
    if is_above == (in.presence < 0.0) { discard; }
#endif
}
