// An opaque surface in six words, for late_shading.py.

#include "render/hits.wgsl"
#include "render/spot.wgsl"

struct KeptSurface {
    // Its last word is 1 more than the object's id, and so 0 where nothing was kept.
    @location(0) main: vec4u,
    @location(1) rest: vec2u,
    @location(2) hit: vec2u,
}

// Square roots of the albedo take 11, 11 and 10 bits.
const ALBEDO_STEPS = vec3f(2047.0, 2047.0, 1023.0);
const ALBEDO_SHIFTS = vec3u(0u, 11u, 22u);

fn keep_surface(surface: Surface, spot: Spot, hit: vec2u) -> KeptSurface {
    let albedo = vec3u(sqrt(saturate(surface.albedo)) * ALBEDO_STEPS + 0.5) << ALBEDO_SHIFTS;
    let finish = vec4f(folded(spot.normal) * 0.5 + 0.5, surface.roughness, surface.metalness);
    let normal = pack2x16snorm(folded(surface.normal));
    let main = vec4u(albedo.r | albedo.g | albedo.b, normal, pack4x8unorm(finish), spot.object_id + 1u);
    // The least occlusion stands for an unlit surface.
    let glow = vec4f(sqrt(surface.emission), max(surface.occlusion, 1.0 / 255.0) * surface.lit);
    return KeptSurface(main, vec2u(pack2x16snorm(folded(spot.smooth_normal)), pack4x8unorm(glow)), hit);
}

fn kept_surface(kept: KeptSurface) -> Surface {
    let albedo = vec3f((vec3u(kept.main.x) >> ALBEDO_SHIFTS) & vec3u(ALBEDO_STEPS)) / ALBEDO_STEPS;
    let finish = unpack4x8unorm(kept.main.z);
    let glow = unpack4x8unorm(kept.rest.y);
    let normal = unfolded(unpack2x16snorm(kept.main.y));
    let emission = glow.rgb * glow.rgb;
    return Surface(albedo * albedo, 1.0, normal, finish.z, finish.w, glow.a, sign(glow.a), emission, 0.0);
}

fn kept_spot(kept: KeptSurface, sample: vec2f) -> Spot {
    let distance = hit_distance(kept.hit);
    let position = position_at(sample / f32(SAMPLES_A_SIDE), distance);
    let normal = unfolded(unpack4x8unorm(kept.main.z).xy * 2.0 - 1.0);
    // The next samples' rays meet the surface's plane.
    let ray = unit(eye_offset(position));
    let slide = ray / max(dot(ray, normal), 0.01);
    let side = 1.0 / (pixels_per_metre(distance) * f32(SAMPLES_A_SIDE));
    let across = (view.right - slide * dot(view.right, normal)) * side;
    let down = (slide * dot(view.up, normal) - view.up) * side;
    let smooth_normal = unfolded(unpack2x16snorm(kept.rest.x));
    return Spot(position, normal, sample, 0.0, kept.main.w - 1u, smooth_normal, across, down);
}

// A direction as a point of the unfolded octahedron, from -1 to 1.
fn folded(direction: vec3f) -> vec2f {
    let on = direction / max(dot(abs(direction), vec3f(1.0)), 1e-30);
    return select(on.xy, (1.0 - abs(on.yx)) * sides_of(on.xy), on.z < 0.0);
}

fn unfolded(point: vec2f) -> vec3f {
    let z = 1.0 - abs(point.x) - abs(point.y);
    return normalize(vec3f(point + sides_of(point) * min(z, 0.0), z));
}

// As `sign`, but never 0.
fn sides_of(point: vec2f) -> vec2f {
    return select(vec2f(1.0), vec2f(-1.0), point < vec2f(0.0));
}
