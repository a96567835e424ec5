// The vertex stage of billboards: four corners for each, in the order that the host or cull.wgsl gave.

#include "billboards/drawing/pose.wgsl"
#include "billboards/drawing/sheet.wgsl"
#include "render/shading/hits.wgsl"
#include <BillboardBundle>
#if LIT
#include "render/shading/lighting.wgsl"
#endif

#if BLENDED
@group(2) @binding(0) var<storage> order: array<u32>;
#endif
#if LISTED
@group(2) @binding(0) var<storage> sorted: array<u32>;
#endif

struct QuadPoint {
    @builtin(position) pixel: vec4f,
    // The place on the sheet in texels, or with VARYING_LEVEL in the picture from 0 to 1; the view distance.
    @location(0) place: vec3f,
    @location(1) @interpolate(flat) color: vec4f,
    // See `packed_cell`. It has a seed above the level, and ends with the hit's id.
    @location(2) @interpolate(flat) cell: vec4u,
#if ADDITIVE || SOFT || FOG || HITS
    // The style's, but for the threshold in place of the light.
    @location(3) @interpolate(flat) treatment: vec4f,
#endif
#if CROSSFADE
    // As `cell`, with the progress in place of the id.
    @location(4) @interpolate(flat) next_cell: vec4u,
#endif
#if LIT
    // With how far towards the sun its shadow is looked up.
    @location(5) position: vec4f,
    // With the most that may be.
    @location(6) normal: vec4f,
    // Towards a round one's rim, where its length is 1. With the style's light.
    @location(7) outward: vec4f,
#endif
#if WEATHERED
    // From 0 at its foot to 1 at its top, or below 0 if the weather leaves it alone.
    @location(8) height: f32,
#endif
}

@vertex
fn vertex(@builtin(vertex_index) index: u32, @builtin(instance_index) bundle: u32) -> QuadPoint {
    var slot = index / 4u;
    var is_listed = true;
#if BLENDED
    slot = order[slot];
#endif
#if LISTED
    let turn = bundle * BUNDLE + slot;
    is_listed = turn < sorted[0];
    slot = sorted[min(turn + 1u, sorted[0])];
#endif
    let look = looks[slot];
    let style = style_of(look);
    var pose = pose_of(slot, look, style);
#if BLENDED
    widen_to(metres_per_pixel(pose.centre) / f32(SAMPLES_A_SIDE), &pose);
#endif
    let corner = quad_corner(index);
    let position = pose.corner + pose.sides * corner;

    var out: QuadPoint;
    out.pixel = select(CULLED, view.clip_from_world * vec4f(position, 1.0), is_listed && pose.color.a > 0.0);
    out.place = vec3f(corner.x, 1.0 - corner.y, view_distance(position));
    out.color = pose.color;
#if VARYING_LEVEL
    out.cell = packed_cell(pose.playing.picture, style.first_hit + look.id);
#else
    let cell = cells[pose.playing.picture];
    out.cell = packed_lookup(cell, pose, style.first_hit + look.id);
    out.place = vec3f(cell.corner + cell.size * out.place.xy, out.place.z);
#endif
    out.cell.z |= hash(look.id) << 12u;
#if ADDITIVE || SOFT || FOG || HITS
    out.treatment = vec4f(style.treatment.xyz, style.threshold);
#endif
#if CROSSFADE
    out.next_cell = packed_cell(pose.playing.next, bitcast<u32>(pose.playing.progress));
#endif
#if LIT
    let front = unit(cross(unit(pose.sides[0]), unit(pose.sides[1])));
    let outward = mat2x3f(unit(pose.sides[0]), unit(pose.sides[1])) * (2.0 * corner - 1.0);
    let upward = leaning(vec3f(0.0, 1.0, 0.0), pose.lean);
    let reach = length(pose.sides * (abs(look.pivot - 0.5) + 0.5));
    let lift = select(0.0, way_to_caster(position, pose, look, style), style.casts_shadow > 0u);
    out.position = vec4f(position, lift);
    out.normal = vec4f(select(front, upward, style.normals == UP_NORMALS), 2.0 * reach);
    out.outward = vec4f(outward * f32(style.normals == ROUND_NORMALS), style.treatment.w);
#endif
#if WEATHERED
    out.height = select(-1.0, corner.y, style.takes_weather > 0u);
#endif
    return out;
}

// A picture's corner and size in 16 bits a coordinate, its last level in 12, and `extra`.
fn packed_cell(picture: u32, extra: u32) -> vec4u {
    let cell = cells[picture];
    return packed(vec4f(cell.corner, cell.size), cell.last_level, extra);
}

// A quad that faces the view has one level all over, so its fragments are given that, and the least and the
// greatest half texels that they may read, in the place of its cell.
fn packed_lookup(cell: ImageCell, pose: Pose, extra: u32) -> vec4u {
    let steps = steps_for(sides_on_screen(pose)) * (1.0 / f32(SAMPLES_A_SIDE));
    let level = level_to_read(cell_level(cell, steps[0], steps[1], SHEET_BIAS));
    let bounds = vec4f(cell_texel(cell, vec2f(0.0), level), cell_texel(cell, vec2f(1.0), level));
    return packed(2.0 * bounds, level, extra);
}

fn packed(whole: vec4f, level: f32, extra: u32) -> vec4u {
    return vec4u(vec2u(whole.xz) | (vec2u(whole.yw) << vec2u(16u)), u32(level * 256.0), extra);
}

fn unpacked_numbers(cell: vec4u) -> vec4f {
    return vec4f(vec4i((cell.xxyy >> vec4u(0u, 16u, 0u, 16u)) & vec4u(0xffffu)));
}

fn unpacked_level(cell: vec4u) -> f32 {
    return f32(i32(cell.z & 0xfffu)) / 256.0;
}

#if LIT
// The quad that casts the shadow faces the sun, and so crosses this one. A point is looked up where its ray
// to the sun has come through that quad, or else it would shadow itself. This is how far along the ray.
fn way_to_caster(position: vec3f, pose: Pose, look: Look, style: Style) -> f32 {
    let axis = select(look.axis, vec3f(0.0, 1.0, 0.0), style.facing == FACE_VIEW);
    let right = direction_or(cross(axis, light.to_sun), 1e-8, vec3f(1.0, 0.0, 0.0));
    let up = select(cross(light.to_sun, right), axis, style.facing == FACE_AXIS);
    let normal = unit(cross(leaning(right, pose.lean), leaning(up, pose.lean)));
    let cosine = dot(normal, light.to_sun);
    let slant = select(-1.0, 1.0, cosine >= 0.0) * max(abs(cosine), 1e-3);
    return dot(pose.centre - position, normal) / slant + caster_slack(position, slant);
}

// A slanted caster's depth changes this much across the shadow filter's width.
fn caster_slack(position: vec3f, cosine: f32) -> f32 {
#if SHADOWS
    let starts = cascades.ends.xyz * (1.0 - HANDOVER);
    let cascade = u32(dot(step(starts, vec3f(view_distance(position))), vec3f(1.0)));
    return 2.0 * cascades.texel_sizes[cascade] / abs(cosine);
#else
    return 0.0;
#endif
}
#endif
