// Lights the splat that each sample shows: see splat_layout.wgsl.

#include "gpu/screen.wgsl"
#include "impostors/drawing/shading.wgsl"
#include "impostors/drawing/sheet.wgsl"
#include "impostors/drawing/splat_layout.wgsl"

@group(1) @binding(0) var<storage> cards: array<Card>;
@group(1) @binding(1) var<storage> splats: array<u32>;

#if SUPERSAMPLED
@fragment
fn fragment(@builtin(position) pixel: vec4f) -> FragmentOutput {
    var sheet: FragmentOutput;
    for (var i = 0u; i < 4u; i++) {
        let painted = paint(vec2u(pixel.xy) * 2u + vec2u(i & 1u, i >> 1u));
        let distance = painted.drawn_at;
        if painted.hit.x != NOTHING && !is_behind_meshes(pixel.xy, distance) {
            sheet.color += painted.color / 4.0;
            if distance < hit_distance(sheet.hit) { sheet.hit = make_hit(painted.hit.x, distance); }
        }
    }
    return sheet;
}
#else
struct PaintedAndDepth {
    @location(0) color: vec4f,
    @location(1) hit: vec2u,
    @builtin(frag_depth) depth: f32,
}

@fragment
fn fragment(@builtin(position) pixel: vec4f) -> PaintedAndDepth {
    let painted = paint(vec2u(pixel.xy));
    if painted.hit.x == NOTHING { discard; }
    return PaintedAndDepth(painted.color, painted.hit, saturate(depth_at(painted.drawn_at)));
}
#endif

struct PaintedSplat {
    color: vec4f,
    hit: vec2u,
    // A little nearer than it is, or the ground would swallow the foot of so coarse a picture.
    drawn_at: f32,
}

fn paint(sample: vec2u) -> PaintedSplat {
    let claim = splats[splat_index(sample)];
    if claim == 0u { return PaintedSplat(); }
    let card = cards[claim & ((1u << SLOT_BITS) - 1u)];
    let kind = species[card.views.y >> 16u];
    let splat = splat_of(card);
    let pixel = sample_position(sample);
    let ray = splat_ray(splat, pixel);
    var seen: Seen;
    look(&seen, ray, 0.0, splat.lens, 1.0, kind.softness);
    seen.material = material_at(ray, 0.0, splat.lens, kind.material);

    let pose = pose_of(card);
    seen.normal *= select(1.0, -1.0, is_behind(splat.baked, looking_eye(pose, kind)));
    let surface = seen_surface(seen, pose, card.tint, kind.emission_scale, kind.reversal);
    let radius = kind.radius * largest(card.scale);
    let flat = mix(splat.baked.low.xy, splat.baked.high.xy, vec2f(ray.origin.x, 1.0 - ray.origin.y));
    let position = card.centre + world_vector(pose, axes_of(splat.baked) * vec3f(flat, mean_reach(seen)));
    let distance = max(view_distance(position), view.near);
    var point = impostor_point(surface, position, radius, pixel);
#if MODIFIED
    point = modifiable(point, surface, receiver_of(card), kind.cut_out, view_lag(pose, axes_of(splat.baked)[2]));
#endif
    var color = vec4f(impostor_color(surface, point), 1.0);
#if SHOW_CARDS
    color = mix(color, PINK / PINK.a, 0.25 * f32(card.tint >> 31u));
#endif
    return PaintedSplat(color, make_hit(card.hit_id, distance), max(distance - 0.1 * radius, view.near));
}
