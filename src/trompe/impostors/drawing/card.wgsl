// Cards, in three ways: as depth for a shadow map (CASTER), with fractional coverage on a sheet
// (SUPERSAMPLED), or cut out and straight onto the canvas. With HITS, cut-out ones are drawn again for their
// ids and depth alone: see true_hits.py.

#include "impostors/drawing/card_vertex.wgsl"
#include "impostors/drawing/sheet.wgsl"
#if !CASTER && !HITS
#include "impostors/drawing/shading.wgsl"
#endif

#if CASTER
@fragment
fn fragment(in: CardPoint) -> @builtin(frag_depth) f32 {
    let lens = lens_of(in, 0.0);
    let ray = BoxRay(in.origin0, in.direction0, in.corners.x);
    let reach = towards_surface(ray, towards_surface(ray, 0.0, lens_of(in, 1.0)), lens);
    // Dithered by texel of the impostor, since the map's own texels move with the camera.
    let texel = saturate(ray.origin.xy + ray.direction.xy * reach) * lens.cell_size * exp2(-in.lens.z);
    let coverage = firmed(albedo_at(ray, reach, lens).a * within_cell(ray, reach, lens), in);
    if coverage < dither(texel, in.names.y) || is_faded_out(in) { discard; }
    return saturate(depth_at(view_distance(in.position + in.stride * reach)));
}
#else
#if SUPERSAMPLED
struct Soft {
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
fn fragment(in: CardPoint) -> Soft {
    let seen = look_at_views(in);
    let position = in.position + in.stride * mean_reach(seen);
    let distance = view_distance(position);
    let coverage = firmed(seen.albedo.a / seen.trust, in);
    let is_kept = coverage > FAINTEST * dither(in.pixel.xy, in.names.y);
    let color = card_color(in, seen, position, select(0.0, max(coverage, FAINTEST), is_kept));
    let is_clipped = distance < view.near || distance > view.far;
    let is_hidden = is_faded_out(in) || is_behind_meshes(in.pixel.xy, distance);
    if color.a == 0.0 || is_clipped || is_hidden { discard; }

    var out: Soft;
    out.color = color;
    out.hit = make_hit(in.names.x, distance);
#if BLENDED
    out.depth = saturate(depth_at(distance + (1.0 - color.a) * SOFT_SETBACK * in.traits.x));
#endif
    return out;
}
#else
#if HITS
@group(3) @binding(0) var opaque_hits: texture_2d<u32>;
// The first hit id that scatters have, and their end.
@group(3) @binding(1) var<uniform> scatter_ids: vec2u;

struct HitAndDepth {
    @location(0) hit: vec2u,
    @builtin(frag_depth) depth: f32,
}

@fragment
fn fragment(in: CardPoint) -> HitAndDepth {
    let seen = look_at_views(in);
    let distance = view_distance(in.position + in.stride * mean_reach(seen));
    let is_covered = firmed(seen.albedo.a / seen.trust, in) >= dither(in.pixel.xy, in.names.y);
    let is_clipped = distance < view.near || distance > view.far;

    // Outlines stay the picture's, so it takes a pixel only from an impostor, or from what hid its plane.
    let shown = textureLoad(opaque_hits, vec2u(in.pixel.xy), 0).xy;
    let was_rival = (shown.x >= scatter_ids.x && shown.x < scatter_ids.y)
        || hit_distance(shown) < view_distance(in.position);
    let wins = shown.x == in.names.x || (was_rival && distance < hit_distance(shown));
    if !is_covered || is_clipped || !wins || is_faded_out(in) { discard; }
    return HitAndDepth(make_hit(in.names.x, distance), saturate(depth_at(distance)));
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
    let painted = cut_out(in);
#if !DEPTH_KNOWN
    if painted.color.a == 0.0 { discard; }
#endif
    return painted;
}
#endif

// The card's colour where it is solid, and zero elsewhere. The hit has the surface's distance, but the depth
// buffer keeps the card's: writing depth from here would cost the early test.
fn cut_out(in: CardPoint) -> FragmentOutput {
    let seen = look_at_views(in);
    let threshold = dither(in.pixel.xy, in.names.y);
    let is_covered = firmed(seen.albedo.a, in) >= threshold;
    let position = in.position + in.stride * mean_reach(seen);
    let color = card_color(in, seen, position, f32(is_covered));
    let solid = select(vec4f(color.rgb / color.a, 1.0), vec4f(0.0), color.a < threshold || is_faded_out(in));
    return FragmentOutput(solid, make_hit(in.names.x, max(view_distance(position), view.near)));
}
#endif
#endif

fn look_at_views(in: CardPoint) -> Seen {
    var ray = BoxRay(in.origin0, in.direction0, in.corners.x);
    var start = 0.0;
#if PARALLAX
    // Dithering between two mip levels blends them, for the price of one.
    let lens = lens_of(in, dither(in.pixel.xy, 0u) - 0.5);
    // A first, blurred step gets every view near the surface.
    start = towards_surface(ray, 0.0, lens_of(in, 2.0));
#else
    let lens = lens_of(in, 0.0);
#endif
    var seen: Seen;
    seen.material = material_at(ray, start, lens, in.names.w);
#if FROM_BELOW
    let is_opposite = in.corners.w == 1u;
#else
    let is_opposite = false;
#endif
    let others = vec2f(in.weights_firming.x, select(in.weights_firming.y, 0.0, is_opposite));
    var weights = vec3f(1.0 - others.x - others.y, others);
#if BLENDED
    var next = BoxRay(in.origin1, in.direction1, in.corners.y);
    let last = BoxRay(in.origin2, in.direction2, in.corners.z);
#endif
    loop {
#if PARALLAX
        look(&seen, ray, towards_surface(ray, start, lens), lens, weights.x, in.traits.z);
#else
        look(&seen, ray, start, lens, weights.x, in.traits.z);
#endif
#if BLENDED
        if weights.y == 0.0 { break; }
        ray = next;
        next = last;
        weights = vec3f(weights.yz, 0.0);
#else
        break;
#endif
    }
    // What is seen of a surface from behind faces the other way.
    seen.normal *= select(1.0, -1.0, is_opposite);
#if BLENDED && FROM_BELOW
    if is_opposite { return with_near_side(seen, last, lens, in); }
#endif
    return seen;
}

#if BLENDED
// The opposite view gives the outline, but shows the far side. Where a view of the near side has a surface on
// the ray, as it does of a wall or a trunk, that is in front.
fn with_near_side(far: Seen, ray: BoxRay, lens: Lens, in: CardPoint) -> Seen {
    let start = towards_surface(ray, 0.0, lens_of(in, 2.0));
    let reach = towards_surface(ray, towards_surface(ray, start, lens), lens);
    var near: Seen;
    look(&near, ray, reach, lens, 1.0, 1.0);
    let trust = trust_in(ray, 0.5 * (mean_reach(near) - reach), lens, in.traits.z);
    let share = in.weights_firming.y * trust;
    let kept = 1.0 - share * near.albedo.a;
    let added = share * far.albedo.a;
    return Seen(
        far.albedo * kept + near.albedo * added,
        far.normal * kept + near.normal * added,
        far.reach * kept + near.reach * added,
        far.material,
        far.emission * kept + near.emission * added,
        far.trust,
    );
}
#endif

#if !HITS
// Premultiplied.
fn card_color(in: CardPoint, seen: Seen, position: vec3f, alpha: f32) -> vec4f {
    let pose = Pose(vec3f(0.0), in.rotation, in.scale_presence.xyz);
    let surface = seen_surface(seen, pose, in.names.z, in.traits.y, in.traits.w);
    var point = impostor_point(surface, position, in.traits.x, in.pixel.xy);
#if MODIFIED
    let lag = unpack4x8snorm(in.modifying.z).xyz;
    point = modifiable(point, surface, in.modifying.x, bitcast<f32>(in.modifying.y), lag);
#endif
    let color = vec4f(impostor_color(surface, point), 1.0) * alpha;
#if SHOW_CARDS
    return color + PINK * (1.0 - alpha) * f32(in.names.z >> 31u);
#else
    return color;
#endif
}
#endif
#endif

// `blur` is in mip levels.
fn lens_of(in: CardPoint, blur: f32) -> Lens {
    return lens_at(in.lens.xy, select(in.lens.z, max(in.lens.z, 0.0), blur >= 1.0) + blur, in.lens.w);
}

fn firmed(coverage: f32, in: CardPoint) -> f32 {
    return saturate(coverage * in.weights_firming.z + in.weights_firming.w);
}

fn is_faded_out(in: CardPoint) -> bool {
#if FADING
    return 1.0 - in.scale_presence.w >= fade_threshold(in.pixel.xy);
#else
    return false;
#endif
}
