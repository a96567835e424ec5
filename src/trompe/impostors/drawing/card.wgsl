// Cards, in three ways: as depth for a shadow map (CASTER), with fractional coverage on a slice's own target
// (SOFT_COVERAGE), or cut out and straight onto the frame's. With HITS, cut-out cards are drawn again, for
// their ids and depth alone.

#include "impostors/drawing/card_vertex.wgsl"
#include "render/shading/hits.wgsl"
#if !CASTER && !HITS
#include "impostors/drawing/shading.wgsl"
#endif
#const HITS

// `sample_views` sets this. It is no part of a `MeanSample`, which other renderers share.
var<private> transmission: vec4f;

#if CASTER
@fragment
fn fragment(in: CardPoint) -> @builtin(frag_depth) f32 {
    let card = values_of(in);
    let mip = mip_of(card, 0.0);
    let own = CardRay(in.origin0, in.direction0, card.corners.x);
    let t = step_along(in, own, step_along(in, own, 0.0, blurred_mip_of(card, 1.0)), mip);
    let ray = ray_at(in, own, t);
    let alpha = read_view(ray, t, mip).albedo.a * border_weight(ray, t, mip);
    // Dithered by texel of the impostor, since the map's own texels move with the camera.
    let texel = saturate(cell_point(ray, t)) * card.cell_size * exp2(-card.level);
    if sharpen_alpha(alpha, card.sharpening) < dither(texel, card.seed) || is_faded_out(in) { discard; }
    return saturate(depth_at(view_distance(position_on(in, t))));
}

#elif SOFT_COVERAGE
struct SoftOutput {
    @location(0) color: vec4f,
    @location(1) hit: vec2u,
#if BLENDED
    @builtin(frag_depth) depth: f32,
#endif
}

// A fainter fragment would claim its pixel's id and depth for next to nothing, so it is dithered up to this.
const FAINTEST = 0.04;
// A fragment of no coverage counts as this many radii further back, so a soft edge hides nothing near it.
const SOFT_SETBACK = 1.0;

@fragment
fn fragment(in: CardPoint) -> SoftOutput {
    let card = values_of(in);
    let mean = sample_views(in);
    let position = position_on(in, mean.t);
    let distance = view_distance(position);
    let is_kept = mean.coverage > FAINTEST * dither(in.pixel.xy, card.seed);
    let color = card_color(in, mean, position, select(0.0, max(mean.coverage, FAINTEST), is_kept));
    let is_clipped = distance < view.near || distance > view.far;
    let is_hidden = is_faded_out(in) || is_behind_meshes(in.pixel.xy, distance);
    if color.a == 0.0 || is_clipped || is_hidden { discard; }

    var out: SoftOutput;
    out.color = color;
    out.hit = make_hit(card.hit_id, distance);
#if BLENDED
    out.depth = saturate(depth_at(distance + (1.0 - color.a) * SOFT_SETBACK * card.radius));
#endif
    return out;
}

#elif HITS
@group(3) @binding(0) var opaque_hits: texture_2d<u32>;
// The first hit id that scatters have, and their end.
@group(3) @binding(1) var<uniform> scatter_ids: vec2u;

struct HitAndDepth {
    @location(0) hit: vec2u,
    @builtin(frag_depth) depth: f32,
}

@fragment
fn fragment(in: CardPoint) -> HitAndDepth {
    let card = values_of(in);
    let mean = sample_views(in);
    let distance = view_distance(position_on(in, mean.t));
    let is_covered = mean.coverage >= dither(in.pixel.xy, card.seed);
    let is_clipped = distance < view.near || distance > view.far;

    // Outlines must stay as in the picture. So a card takes a pixel only from another impostor, or from
    // something that hid the card's plane.
    let shown = textureLoad(opaque_hits, vec2u(in.pixel.xy), 0).xy;
    let was_rival = (shown.x >= scatter_ids.x && shown.x < scatter_ids.y)
        || hit_distance(shown) < view_distance(in.position.xyz);
    let wins = shown.x == card.hit_id || (was_rival && distance < hit_distance(shown));
    if !is_covered || is_clipped || !wins || is_faded_out(in) { discard; }
    return HitAndDepth(make_hit(card.hit_id, distance), saturate(depth_at(distance)));
}

#else
#if DEPTH_ONLY
@fragment
fn fragment(in: CardPoint) {
    if cut_out(in).color.a == 0.0 { discard; }
}
#else
@fragment
fn fragment(in: CardPoint) -> FragmentOutput {
    let out = cut_out(in);
#if !DEPTH_KNOWN
    if out.color.a == 0.0 { discard; }
#endif
    return out;
}
#endif

// The card's colour where it is solid, and zero elsewhere. The hit has the surface's distance, but the depth
// buffer keeps the card's: writing depth from here would cost the early test.
fn cut_out(in: CardPoint) -> FragmentOutput {
    let card = values_of(in);
    let mean = sample_views(in);
    let threshold = dither(in.pixel.xy, card.seed);
    let position = position_on(in, mean.t);
    let color = card_color(in, mean, position, f32(mean.coverage >= threshold));
    let solid = select(vec4f(color.rgb / color.a, 1.0), vec4f(0.0), color.a < threshold || is_faded_out(in));
    return FragmentOutput(solid, make_hit(card.hit_id, max(view_distance(position), view.near)));
}
#endif

#if !CASTER && !HITS
// Premultiplied.
fn card_color(in: CardPoint, mean: MeanSample, position: vec3f, alpha: f32) -> vec4f {
    let card = values_of(in);
    let transform = Transform(vec3f(0.0), in.rotation, card.scale);
    let surface = impostor_surface(mean, transmission, transform, card.tint, card.emission_scale, card.reversal);
    var point = impostor_point(surface, position, card.radius, in.pixel.xy);
#if MODIFIED
    let packed = in.receiver_leafiness_lag_bend;
    point = modifiable(point, surface, packed.x, bitcast<f32>(packed.y), unpack4x8snorm(packed.z).xyz);
#endif
    let bend = bend_at(in, mean.t);
    let color = vec4f(impostor_color(surface, point, bend, card.radius, card.unshaded_share), 1.0) * alpha;
#if SHOW_CARDS
    return color + PINK * (1.0 - alpha) * f32(card.tint >> 31u);
#else
    return color;
#endif
}
#endif

#if !CASTER
fn sample_views(in: CardPoint) -> MeanSample {
    let card = values_of(in);
    var own = CardRay(in.origin0, in.direction0, card.corners.x);
#if PARALLAX
    // Dithering between two mip levels blends them, for the price of one.
    let mip = mip_of(card, dither(in.pixel.xy, 0u) - 0.5);
    // A first, blurred step gets every view near the surface.
    let start = step_along(in, own, 0.0, blurred_mip_of(card, 2.0));
#else
    let mip = mip_of(card, 0.0);
    let start = 0.0;
#endif
    let material = read_material(ray_at(in, own, start), start, mip, card.material);
    let others = vec2f(card.second_weight, select(card.third_weight, 0.0, card.is_opposite));
    var weights = vec3f(1.0 - others.x - others.y, others);
#if BLENDED
    var next = CardRay(in.origin1, in.direction1, card.corners.y);
    let last = CardRay(in.origin2, in.direction2, card.corners.z);
#endif
    var sum: AtlasSample;
    loop {
#if PARALLAX
        let t = step_along(in, own, start, mip);
#else
        let t = start;
#endif
        let ray = ray_at(in, own, t);
        let covered = sum.albedo.a;
        sum = accumulate_view(sum, read_view(ray, t, mip), ray, t, mip, weights.x, card.softness, PARALLAX);
#if WITH_TRANSMISSION
        transmission += read_transmission(ray, t, mip) * (sum.albedo.a - covered);
#endif
#if BLENDED
        if weights.y == 0.0 { break; }
        own = next;
        next = last;
        weights = vec3f(weights.yz, 0.0);
#else
        break;
#endif
    }
#if WITH_TRANSMISSION
    transmission /= max(sum.albedo.a, 1e-12);
#endif
    // A surface that is seen from behind faces the other way.
    sum.normal *= select(1.0, -1.0, card.is_opposite);
#if BLENDED && FROM_BELOW
    if card.is_opposite {
        let rough = step_along(in, last, 0.0, blurred_mip_of(card, 2.0));
        let t = step_along(in, last, step_along(in, last, rough, mip), mip);
        let ray = ray_at(in, last, t);
        sum = add_near_side(sum, read_view(ray, t, mip), ray, t, mip, card.third_weight, card.softness);
    }
#endif
    return resolve_views(sum, material, card.sharpening);
}
#endif

// One view's varyings.
struct CardRay {
    origin: vec4f,
    direction: vec4f,
    corner: u32,
}

// The ray to read the view along, for a surface near `t`.
fn ray_at(in: CardPoint, own: CardRay, t: f32) -> BoxRay {
    let ray = BoxRay(own.origin.xyz, own.direction.xyz, vec2f(unpack_pair(own.corner)));
#if WIND
    let rise = in.position.w + in.stride.w * select(USUAL_T, t, PARALLAX);
    return unbent_ray(ray, vec2f(own.origin.w, own.direction.w), rise);
#else
    return ray;
#endif
}

fn step_along(in: CardPoint, own: CardRay, t: f32, mip: MipSelection) -> f32 {
    return parallax_step(ray_at(in, own, t), t, mip);
}

// How far the wind has moved the surface that was found at `t`.
fn bend_at(in: CardPoint, t: f32) -> vec3f {
#if WIND
    let bend = unpack2x16float(in.receiver_leafiness_lag_bend.w) * values_of(in).radius;
    return vec3f(bend.x, 0.0, bend.y) * bend_share(in.position.w + in.stride.w * t);
#else
    return vec3f(0.0);
#endif
}

// Where that surface is in the world.
fn position_on(in: CardPoint, t: f32) -> vec3f {
    return in.position.xyz + in.stride.xyz * (t + select(0.0, bend_along(bend_at(in, t), in.stride.xyz), WIND));
}

fn mip_of(card: CardValues, offset: f32) -> MipSelection {
    return select_mip(card.cell_size, card.level + offset, card.coarsest_level);
}

// Coarser by so many levels, even where the card is magnified.
fn blurred_mip_of(card: CardValues, levels: f32) -> MipSelection {
    return select_mip(card.cell_size, max(card.level, 0.0) + levels, card.coarsest_level);
}

fn is_faded_out(in: CardPoint) -> bool {
#if FADING
    // Cut-out cards are drawn in samples, and the mesh fades by pixel.
    let pixel = in.pixel.xy / select(f32(SAMPLES_A_SIDE), 1.0, SOFT_COVERAGE || HITS);
    return 1.0 - values_of(in).presence >= fade_threshold(pixel);
#else
    return false;
#endif
}
