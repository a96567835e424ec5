// Lights the splat that each sample shows: see splat_layout.wgsl.

#include "gpu/screen.wgsl"
#include "impostors/drawing/shading.wgsl"
#include "impostors/drawing/splat_layout.wgsl"

@group(1) @binding(0) var<storage> cards: array<Card>;
@group(1) @binding(1) var<storage> splats: array<u32>;

#if SOFT_COVERAGE
@fragment
fn fragment(@builtin(position) pixel: vec4f) -> FragmentOutput {
    var out: FragmentOutput;
    const SAMPLES = SAMPLES_A_SIDE * SAMPLES_A_SIDE;
    for (var i = 0u; i < SAMPLES; i++) {
        let shaded = shade_splat(vec2u(pixel.xy) * SAMPLES_A_SIDE + vec2u(i & 1u, i >> 1u));
        let distance = shaded.drawn_at;
        if shaded.hit.x != NOTHING && !is_behind_meshes(pixel.xy, distance) {
            out.color += shaded.color / f32(SAMPLES);
            if distance < hit_distance(out.hit) { out.hit = make_hit(shaded.hit.x, distance); }
        }
    }
    return out;
}
#else
struct SplatOutput {
    @location(0) color: vec4f,
    @location(1) hit: vec2u,
    @builtin(frag_depth) depth: f32,
}

@fragment
fn fragment(@builtin(position) pixel: vec4f) -> SplatOutput {
    let shaded = shade_splat(vec2u(pixel.xy));
    if shaded.hit.x == NOTHING { discard; }
    return SplatOutput(shaded.color, shaded.hit, saturate(depth_at(shaded.drawn_at)));
}
#endif

struct ShadedSplat {
    color: vec4f,
    hit: vec2u,
    // A little nearer than it is, or the ground would swallow the foot of so coarse a picture.
    drawn_at: f32,
}

fn shade_splat(sample: vec2u) -> ShadedSplat {
    let claim = splats[splat_index(sample)];
    if claim == 0u { return ShadedSplat(); }
    let card = cards[claim & ((1u << SLOT_BITS) - 1u)];
    let kind = species[card.views.y >> 16u];
    let splat = splat_of(card);
    let pixel = sample_position(sample);
    let ray = splat_ray(splat, pixel);
    let pose = pose_of(card);
    let texels = read_view(ray, 0.0, splat.mip);
    var sum = accumulate_view(AtlasSample(), texels, ray, 0.0, splat.mip, 1.0, 0.0, false);
    sum.normal *= select(1.0, -1.0, is_behind(splat.baked, ray_eye_of(pose, kind)));
    let mean = resolve_views(sum, read_material(ray, 0.0, splat.mip, kind.material), vec2f(1.0, 0.0));

    let surface = impostor_surface(mean, pose, card.tint, kind.emission_scale, kind.reversal);
    let axes = view_axes(splat.baked);
    let radius = kind.radius * largest(card.scale);
    let flat = mix(splat.baked.low.xy, splat.baked.high.xy, vec2f(ray.origin.x, 1.0 - ray.origin.y));
    let position = card.centre + world_vector(pose, axes * vec3f(flat, mean.t));
    let distance = max(view_distance(position), view.near);
    var point = impostor_point(surface, position, radius, pixel);
#if MODIFIED
    point = modifiable(point, surface, receiver_of(card), kind.cut_out_share, view_lag(pose, axes[2]));
#endif
    var color = vec4f(impostor_color(surface, point), 1.0);
#if SHOW_CARDS
    color = mix(color, PINK / PINK.a, 0.25 * f32(card.tint >> 31u));
#endif
    return ShadedSplat(color, make_hit(card.hit_id, distance), max(distance - 0.1 * radius, view.near));
}
