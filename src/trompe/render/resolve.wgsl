// Combines the opaque, soft and transparent targets into the finished pixels.

#include "gpu/screen.wgsl"
#include "render/shading/hits.wgsl"

@group(0) @binding(0) var<uniform> clear_color: vec4f;
#if OPAQUE_TARGET
@group(0) @binding(1) var color: texture_2d<f32>;
@group(0) @binding(2) var hits: texture_2d<u32>;
#endif
#if SOFT_TARGET
@group(0) @binding(3) var soft_color: texture_2d<f32>;
@group(0) @binding(4) var soft_hits: texture_2d<u32>;
#endif
#if TRANSPARENT
@group(0) @binding(5) var transparent: texture_2d<f32>;
#endif

#if OPAQUE_TARGET || TRANSPARENT
const SAMPLES = SAMPLES_A_SIDE * SAMPLES_A_SIDE;
#else
const SAMPLES = 1u;
#endif

// A hit, and which of its pixel's samples it is.
const NO_SAMPLE = vec3u(NOTHING, 0u, 0u);

@fragment
fn fragment(@builtin(position) position: vec4f) -> FragmentOutput {
    let pixel = vec2u(position.xy);
    var soft = FragmentOutput(vec4f(0.0), vec2u(NOTHING));
#if SOFT_TARGET
    soft = FragmentOutput(textureLoad(soft_color, pixel, 0), textureLoad(soft_hits, pixel, 0).xy);
#endif

    var sum = vec4f(0.0);
    var covered = 0.0;
    var soft_share = 0.0;
    var nearest = NO_SAMPLE;
    var second = NO_SAMPLE;
    for (var i = 0u; i < SAMPLES; i++) {
        let at = pixel * SAMPLES_A_SIDE + vec2u(i & 1u, i >> 1u);
        var sample = FragmentOutput(clear_color, vec2u(NOTHING));
#if OPAQUE_TARGET
        sample = FragmentOutput(textureLoad(color, at, 0), textureLoad(hits, at, 0).xy);
#endif
        let front = soft.color * f32(hit_distance(soft.hit) <= hit_distance(sample.hit));
        var blended = over(front, sample.color);
#if TRANSPARENT
        blended = over(textureLoad(transparent, at, 0), blended);
#endif
        sum += blended;
        soft_share += front.a;
        covered += max(front.a, f32(sample.hit.x != NOTHING));
        let numbered = vec3u(sample.hit, i);
        second = nearer(second, select(numbered, nearest, is_nearer(numbered, nearest)));
        nearest = nearer(nearest, numbered);
    }

    // What covers only one sample does not reach the pixel's centre.
    let chosen = select(second, nearest, second.x == NOTHING);
    // If half the pixel is covered, it belongs to the soft target or the opaque one, whichever has more of it.
    let hit = select(hit_at_centre(pixel, chosen), soft.hit, 2.0 * soft_share > covered);
    return FragmentOutput(sum / f32(SAMPLES), select(vec2u(NOTHING), hit, 2.0 * covered >= f32(SAMPLES)));
}

fn is_nearer(a: vec3u, b: vec3u) -> bool {
    return hit_distance(a.xy) < hit_distance(b.xy);
}

fn nearer(a: vec3u, b: vec3u) -> vec3u {
    return select(a, b, is_nearer(b, a));
}

// No sample lies at the pixel's centre, so the sample's surface is followed half a diagonal step inwards.
// A slope is trusted only if the next step along the diagonal agrees with it, as it does not across an edge.
fn hit_at_centre(pixel: vec2u, sample: vec3u) -> vec2u {
#if OPAQUE_TARGET && SUPERSAMPLED
    let corner = vec2i(vec2u(sample.z & 1u, sample.z >> 1u));
    let at = 2 * vec2i(pixel) + corner;
    let inwards = 1 - 2 * corner;
    let before = height_of(at - inwards, sample.xy);
    let after = height_of(at + inwards, sample.xy);
    let earlier_slope = before - height_of(at - 2 * inwards, sample.xy);
    let later_slope = height_of(at + 2 * inwards, sample.xy) - after;

    let is_joined = slopes_agree(after, -before) || slopes_agree(after, later_slope);
    let slope = select(select(0.0, -before, slopes_agree(-before, earlier_slope)), after, is_joined);
#if PERSPECTIVE
    return make_hit(sample.x, hit_distance(sample.xy) / max(1.0 + slope / 2.0, 0.5));
#else
    return make_hit(sample.x, hit_distance(sample.xy) + slope / 2.0);
#endif
#else
    return sample.xy;
#endif
}

#if OPAQUE_TARGET
// Stands for the height of another thing, or of what is outside the picture.
const ELSEWHERE = 1e30;

// A sample's depth against `base`, in a measure that is linear across the picture on a flat surface.
fn height_of(at: vec2i, base: vec2u) -> f32 {
    let inside = clamp(at, vec2i(0), vec2i(textureDimensions(hits)) - 1);
    let hit = textureLoad(hits, inside, 0).xy;
#if PERSPECTIVE
    let height = (hit_distance(base) - hit_distance(hit)) / hit_distance(hit);
#else
    let height = hit_distance(hit) - hit_distance(base);
#endif
    return select(ELSEWHERE, height, hit.x == base.x && all(at == inside));
}

fn slopes_agree(a: f32, b: f32) -> bool {
    return abs(a - b) <= 0.5 * min(abs(a), abs(b)) && abs(a) < ELSEWHERE / 2.0;
}
#endif

fn over(front: vec4f, back: vec4f) -> vec4f {
    return front + back * (1.0 - front.a);
}
