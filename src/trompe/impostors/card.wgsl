// Cards, in three ways: as depth for a shadow map (CASTER), with fractional coverage on a sheet
// (SUPERSAMPLED), or cut out and straight onto the canvas.

#include "impostors/card_vertex.wgsl"
#include "impostors/sheet.wgsl"
#if !CASTER
#include "impostors/shading.wgsl"
#endif

#if CASTER
@fragment
fn fragment(in: CardPoint) -> @builtin(frag_depth) f32 {
    let lens = lens_of(in);
    let ray = BoxRay(in.origin0.xyz, in.direction0.xyz, in.corners_material.x);
    let rough = towards_surface(ray, reach_at(ray, in.origin0.w), lens, 1.0);
    let reach = towards_surface(ray, rough, lens, 0.0);
    // Dithered by texel of the impostor, since the map's own texels move with the camera.
    let texel = max((ray.origin.xy + ray.direction.xy * reach) * lens.cell_size * exp2(-in.lens.z), vec2f(0.0));
    let coverage = coverage_in_cell(ray, reach, lens) * within_cell(ray, reach, lens);
    if firmed(coverage, in) < dither(texel, in.names.z) || is_faded_out(in) { discard; }
    return saturate(depth_at(view_distance(in.position + in.stride * reach)));
}
#else
#if SUPERSAMPLED
struct SheetAndDepth {
    @location(0) color: vec4f,
    @location(1) hit: vec2u,
    @location(2) pick: vec4f,
#if BLENDED
    @builtin(frag_depth) depth: f32,
#endif
}

// Fainter fragments would not change an 8-bit picture.
const LEAST_ALPHA = 0.002;
// A fragment of no coverage counts as this many radii further back, so that a soft edge hides nothing near it.
const SOFT_SETBACK = 1.0;

@fragment
fn fragment(in: CardPoint) -> SheetAndDepth {
    let seen = look_at_views(in);
    let position = in.position + in.stride * seen.reach / max(seen.albedo.a, 1e-6);
    let distance = view_distance(position);
    let color = card_color(in, seen, position, firmed(seen.albedo.a, in));
    let is_clipped = distance < view.near || distance > view.far;
    if color.a < LEAST_ALPHA || is_clipped || is_faded_out(in) || is_behind_meshes(in.pixel.xy, distance) { discard; }

    var out: SheetAndDepth;
    out.color = color;
    out.hit = make_hit(in.names.y, distance);
    out.pick = make_pick(in.names.x, distance - in.traits.y, color.a);
#if BLENDED
    out.depth = saturate(depth_at(distance + (1.0 - color.a) * SOFT_SETBACK * in.traits.x));
#endif
    return out;
}
#else
@fragment
fn fragment(in: CardPoint) -> Painted {
    let seen = look_at_views(in);
    let is_covered = firmed(seen.albedo.a, in) > dither(in.pixel.xy, in.names.z);
    let color = card_color(in, seen, in.position, f32(is_covered));
    if color.a < dither(in.pixel.xy, in.names.z) || is_faded_out(in) { discard; }
    return Painted(vec4f(color.rgb / color.a, 1.0), make_hit(in.names.y, view_distance(in.position)));
}
#endif

fn look_at_views(in: CardPoint) -> Seen {
    let lens = lens_of(in);
    var seen: Seen;
    let ray = BoxRay(in.origin0.xyz, in.direction0.xyz, in.corners_material.x);
    let reach = find_surface(ray, in.origin0.w, lens);
    look(&seen, ray, reach, lens, in.direction0.w);
    seen.material = material_at(ray, reach, lens, in.corners_material.w);
#if BLENDED
    let second = BoxRay(in.origin1.xyz, in.direction1.xyz, in.corners_material.y);
    look(&seen, second, find_surface(second, in.origin1.w, lens), lens, in.direction1.w);
    let third = BoxRay(in.origin2.xyz, in.direction2.xyz, in.corners_material.z);
    look(&seen, third, find_surface(third, in.origin2.w, lens), lens, in.direction2.w);
#endif
    return seen;
}

fn find_surface(ray: BoxRay, middle_depth: f32, lens: Lens) -> f32 {
    var reach = reach_at(ray, middle_depth);
#if PARALLAX
    reach = towards_surface(ray, reach, lens, 2.0);
    reach = towards_surface(ray, reach, lens, 0.0);
#endif
    return reach;
}

// Premultiplied.
fn card_color(in: CardPoint, seen: Seen, position: vec3f, alpha: f32) -> vec4f {
    let pose = Pose(vec3f(0.0), in.rotation, in.scale_presence.xyz);
    let surface = seen_surface(seen, pose, in.names.w, in.traits.z);
    let color = vec4f(impostor_color(surface, position, in.traits.x, in.pixel.xy), 1.0) * alpha;
#if SHOW_CARDS
    return color + PINK * (1.0 - alpha) * f32(in.names.w >> 31u);
#else
    return color;
#endif
}
#endif

fn lens_of(in: CardPoint) -> Lens {
    return lens_at(in.lens.xy, in.lens.z, in.lens.w);
}

// Magnifying blurs an edge over several pixels. This narrows it again, unless the model really is a veil.
fn firmed(alpha: f32, in: CardPoint) -> f32 {
#if SUPERSAMPLED
    let steepness = clamp(exp2(-in.lens.z), 1.0, 4.0);
#else
    let steepness = clamp(exp2(1.5 - 2.0 * in.lens.z), 1.0, 16.0);
#endif
    return saturate((alpha - 0.5) * mix(steepness, 1.0, in.traits.w) + 0.5);
}

fn is_faded_out(in: CardPoint) -> bool {
#if FADING
    return 1.0 - in.scale_presence.w >= fade_threshold(in.pixel.xy);
#else
    return false;
#endif
}
