// Splats: instances of a few pixels, rasterized by a kernel instead of as triangles.
//
// The kernel (RASTERIZE) leaves in each sample the nearest card that covers it. A full-screen pass then reads
// and lights that card, as if it had been drawn.

#include "impostors/drawing/atlas.wgsl"
#include "render/shading/hits.wgsl"
#const WIND

// A sample holds nearness above the card's slot, so that the greatest is the nearest. Zero is empty.
const SLOT_BITS = 20u;
const NEARNESS_STEPS = 4094.0;

fn splat_index(sample: vec2u) -> u32 {
    return sample.y * u32(view.size.x) * SAMPLES_A_SIDE + sample.x;
}

// A splat is too small for perspective to matter within it, so its cell maps evenly onto the screen.
struct Splat {
    // In pixels: the middle of its cell, and how far it extends from there.
    middle: vec2f,
    extent: vec2f,
    // How far one pixel across, and one down, go in the cell.
    steps: mat2x2f,
    baked: BakedView,
    mip: MipSelection,
    // How far the wind has moved its top: in pixels, and in the cell.
    bend: vec2f,
    shift: vec2f,
    // The rise at the top of the cell, and at its bottom.
    rises: vec2f,
}

// `card.presence` is how many instances it stands for, and so how much wider it is drawn.
fn splat_of(card: Card) -> Splat {
    let transform = transform_of(card);
    let kind = species[card.views.y >> 16u];
    let baked = baked_views[card.views.x & 0xffffu];
    let eye = normalize(ray_eye_of(transform, kind).xyz);
    // A ring's card faces the eye, and is foreshortened only from above.
    let across = select(baked.right, cross(baked.up, eye), kind.is_ring == 1u);
    let widen = vec2f(card.presence, 1.0);
    let right = pixel_step(transform.centre, world_vector(transform, across)) * widen;
    let up = pixel_step(transform.centre, world_vector(transform, baked.up)) * widen;
    let middle = (baked.low.xy + baked.high.xy) / 2.0;
    let size = baked.high.xy - baked.low.xy;
    let per_area = 1.0 / (size * wedge(right, up));
    let level = ideal_level_of(transform, baked) - f32(SAMPLES_A_SIDE - 1u);
    let bend = world_bend(card);
    let heights = vec2f(baked.high.y, baked.low.y) * baked.up.y + eye.y * USUAL_T * kind.radius;
    return Splat(
        pixel_of(transform.centre) + right * middle.x + up * middle.y,
        (abs(right) * size.x + abs(up) * size.y) / 2.0,
        mat2x2f(vec2f(up.y, right.y) * per_area, -vec2f(up.x, right.x) * per_area),
        baked,
        select_mip(kind.cell_size, biased_level(level, PARALLAX), kind.coarsest_level),
        pixel_step(transform.centre, bend),
        bend_shift(baked, bend_across(model_vector(transform, bend), eye)) / widen,
        vec2f(rise_at(heights.x, kind.floor), rise_at(heights.y, kind.floor)),
    );
}

// How far a small step from `position` moves on the screen.
fn pixel_step(position: vec3f, step: vec3f) -> vec2f {
    let level = step - toward_eye(position) * dot(step, view.back);
    return across_picture(level) * pixels_per_metre(view_distance(position));
}

// The point of the splat's cell at a pixel, as a ray that stands still there.
fn splat_ray(splat: Splat, pixel: vec2f) -> BoxRay {
    let in_cell = 0.5 + splat.steps * (pixel - splat.middle);
    let depth = 1.0 / (splat.baked.high.z - splat.baked.low.z);
    let ray = BoxRay(vec3f(in_cell, -splat.baked.low.z * depth), vec3f(0.0, 0.0, depth), splat.baked.corner);
#if WIND
    return unbent_ray(ray, splat.shift, mix(splat.rises.x, splat.rises.y, in_cell.y));
#else
    return ray;
#endif
}

fn wedge(a: vec2f, b: vec2f) -> f32 {
    return a.x * b.y - a.y * b.x;
}

fn sample_position(sample: vec2u) -> vec2f {
    return (vec2f(sample) + 0.5) / f32(SAMPLES_A_SIDE);
}

#if RASTERIZE
#include "impostors/drawing/chunks.wgsl"

@group(3) @binding(0) var<storage, read_write> splats: array<atomic<u32>>;
@group(3) @binding(1) var unfiltered: sampler;

@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) thread: vec3u) {
    let share = share_of(thread.x);
    var drawn = 0u;
    for (var slot = share.first; slot < share.chunk.kept; slot += THREADS_PER_CHUNK) {
        var card = card_in(share.chunk, slot);
        let distance = view_distance(card.centre);
        if card.presence == 0.0 || distance < view.near || distance > view.far { continue; }
        card = with_views(card, 0.0);
        card.presence = f32(CHUNK) / f32(share.chunk.kept);
        let nearness = 1u + u32((1.0 - rank_of(distance)) * NEARNESS_STEPS);
        if rasterize(card, (nearness << SLOT_BITS) | (share.chunk.first_slot + slot), share.showing) {
            cards[share.chunk.first_slot + slot] = card;
        }
        drawn++;
    }
    if drawn > 0u { atomicAdd(&counters[SPLATS], drawn); }
}

// Of the nearest texel alone, since dithering blurs it anyway.
fn nearest_coverage(ray: BoxRay, mip: MipSelection) -> f32 {
    let coverage = textureSampleLevel(albedo_atlas, unfiltered, atlas_uv(ray, 0.0, mip), mip.level).a;
    return coverage * f32(all(abs(ray.origin.xy - 0.5) <= vec2f(0.5)));
}

// Returns whether the card was the nearest so far in any sample.
fn rasterize(card: Card, claim: u32, showing: Showing) -> bool {
    let splat = splat_of(card);
    let bend = select(vec2f(0.0), splat.bend, WIND);
    let low = splat.middle - splat.extent;
    let high = splat.middle + splat.extent;
    let first = max(nearest_sample(low + min(bend, vec2f(0.0))), showing.low * SAMPLES_A_SIDE);
    let end = min(nearest_sample(high + max(bend, vec2f(0.0))), showing.end * SAMPLES_A_SIDE);
    // The dither stays where it is while the wind blows, and may start before the corner.
    let corner = nearest_sample(low) - select(0u, 256u, WIND);

    var shows = false;
    var sample = select(end, first, first.x < end.x);
    while sample.y < end.y {
        let ray = splat_ray(splat, sample_position(sample));
        if nearest_coverage(ray, splat.mip) > dither(vec2f(sample - corner), seed_of(card)) {
            shows |= atomicMax(&splats[splat_index(sample)], claim) < claim;
        }
        sample = select(sample + vec2u(1u, 0u), vec2u(first.x, sample.y + 1u), sample.x + 1u == end.x);
    }
    return shows;
}

fn nearest_sample(pixel: vec2f) -> vec2u {
    return vec2u(round(clamp(pixel, vec2f(0.0), view.size) * f32(SAMPLES_A_SIDE)));
}

#else
#include "gpu/screen.wgsl"
#include "impostors/drawing/shading.wgsl"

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
    let transform = transform_of(card);
    let texels = read_view(ray, 0.0, splat.mip);
    var sum = accumulate_view(AtlasSample(), texels, ray, 0.0, splat.mip, 1.0, 0.0, false);
    sum.normal *= select(1.0, -1.0, is_behind(splat.baked, ray_eye_of(transform, kind)));
    let mean = resolve_views(sum, read_material(ray, 0.0, splat.mip, kind.material), vec2f(1.0, 0.0));

    let transmission = read_transmission(ray, 0.0, splat.mip);
    let surface = impostor_surface(mean, transmission, transform, card.tint, kind.emission_scale, kind.reversal);
    let axes = view_axes(splat.baked);
    let radius = kind.radius * largest(card.scale);
    let flat = mix(splat.baked.low.xy, splat.baked.high.xy, vec2f(ray.origin.x, 1.0 - ray.origin.y));
    let in_model = axes * vec3f(flat, mean.t);
    let bend = world_bend(card) * bend_share(rise_at(in_model.y, kind.floor));
    let position = card.centre + world_vector(transform, in_model) + bend;
    let distance = max(view_distance(position), view.near);
    var point = impostor_point(surface, position, radius, pixel);
#if MODIFIED
    point = modifiable(point, surface, receiver_of(card), kind.cut_out_share, view_lag(transform, axes[2]));
#endif
    var color = vec4f(impostor_color(surface, point, bend, radius, kind.unshaded_share), 1.0);
#if SHOW_CARDS
    color = mix(color, PINK / PINK.a, 0.25 * f32(card.tint >> 31u));
#endif
    return ShadedSplat(color, make_hit(card.hit_id, distance), max(distance - 0.1 * radius, view.near));
}
#endif
