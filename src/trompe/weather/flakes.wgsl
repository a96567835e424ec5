// Flakes, streaks and splashes: see flakes.py. Each is the ellipse inside one triangle, at half a quad's cost.

#include "render/shading/quad.wgsl"
#include "render/shading/blending.wgsl"
#include "render/shading/lighting.wgsl"
#include "weather/random.wgsl"
#include <Flakes>
#if SHELTERED
#include "weather/landing.wgsl"
#endif

@group(1) @binding(0) var<uniform> flakes: Flakes;
@group(1) @binding(1) var<storage> cells: array<vec4f>;
#if WIND
#include "render/shading/wind_maths.wgsl"
@group(1) @binding(2) var<uniform> wind: Wind;
#endif

// Eddies, in cycles for each metre and for each period of the clock. Each axis is pushed by the other two.
const EDDIES = mat3x3f(0.0, 29.0, 37.0, 41.0, 0.0, -23.0, -31.0, 43.0, 0.0) * (1.0 / PERIOD_METRES);
const EDDY_RATES = vec3u(23u, 31u, 19u);
// What is smaller than this many pixels in radius would twinkle, so it is drawn this large, and fainter.
const LEAST_RADIUS = 1.1;
// A soft disc this much wider than a hard one covers as much.
const SOFTENING = 1.41421356;
// A lower alpha rounds to zero in 8 bits.
const LEAST_ALPHA = 0.002;

struct Flake {
    position: vec3f,
    velocity: vec3f,
    // Relative to the mean size. Faster flakes are larger, as in nature.
    scale: f32,
    // Random numbers, from 0 to 1.
    existence: f32,
    splash_chance: f32,
    splash_shape: f32,
}

struct FlakePoint {
    @builtin(position) sample: vec4f,
    // The ellipse is the unit circle in this.
    @location(0) within: vec2f,
    @location(1) @interpolate(flat) color: vec4f,
    @location(2) @interpolate(flat) distance: f32,
#if SPLASHES
    @location(3) @interpolate(flat) splash: vec4f,
#endif
}

// An ellipse that faces the view. Its light and fade are those at `anchor`.
struct Ellipse {
    anchor: vec3f,
    centre: vec3f,
    axes: mat2x3f,
    alpha: f32,
    // As `splash_coverage` unpacks it, or zero for a flake.
    splash: vec4f,
}

@vertex
fn vertex(@builtin(vertex_index) index: u32, @builtin(instance_index) cell: u32) -> FlakePoint {
    let slot = index / 3u;
    let flake = flake_in(cell, slot);
    var ellipse = streak_of(flake);
#if SHELTERED
    let landing = landing_of(flakes.shelter, flake.position);
    // A flake vanishes when its rim touches, or the rim would show through a thin roof.
    ellipse.alpha *= f32(landing.gap > 0.5 * landing.position_error + 1.3 * length(ellipse.axes[0]));
#if SPLASHES
    ellipse = either(ellipse, splash_of(flake, landing), landing.gap < 0.0);
#endif
#endif
    // The last slot is only partly filled.
    let exists = flake.existence < flakes.per_cell - f32(slot);
    let alpha = flakes.color.a * ellipse.alpha * presence_at(ellipse.anchor) * f32(exists);

    var out: FlakePoint;
    let corner = index - 3u * slot;
    out.within = select(vec2f(f32(corner) * 3.46410162 - 1.73205081, -1.0), vec2f(0.0, 2.0), corner == 2u);
    out.distance = view_distance(ellipse.centre);
    out.color = vec4f(fogged(flakes.color.rgb * light_at(ellipse.anchor), out.distance), alpha);
    let position = view.clip_from_world * vec4f(ellipse.centre + ellipse.axes * out.within, 1.0);
    out.sample = select(CULLED, position, alpha > LEAST_ALPHA);
#if SPLASHES
    out.splash = ellipse.splash;
#endif
    return out;
}

@fragment
fn fragment(in: FlakePoint) -> @location(0) vec4f {
    var coverage = saturate(1.0 - dot(in.within, in.within));
#if SPLASHES
    coverage = select(coverage, splash_coverage(in.within, in.splash), is_splash(in.splash));
#endif
    return vec4f(in.color.rgb, 1.0) * (in.color.a * coverage * share_showing(in.sample.xy, in.distance, 0.0));
}

fn flake_in(cell: u32, slot: u32) -> Flake {
    let start = hash3(vec3u(slot, flakes.seed, 0u));
    let speed = start.x & SPEED_STEPS;
    let travelled = start + flakes.travel[0].xyz + speed * flakes.travel[1].xyz;
    let within = fractions(travelled << vec3u(32u - FRACTION_BITS));
#if WHOLE
    let own = hash3(start);
    let path = flakes.corner + within * flakes.cell;
    let gust = gust_at(path);
    let swayed = within + (sway(path, own) + gust.offset) / flakes.cell;
    let position = flakes.corner + fract(swayed) * flakes.cell;
#else
    let steps = cells[cell].xyz;
    let first_cell = flakes.home + vec3u(vec3i(steps)) - (travelled >> vec3u(FRACTION_BITS));
    let own = hash3(start + (first_cell << vec3u(FRACTION_BITS)).yzx + (first_cell & vec3u(255u)));
    let path = flakes.corner + (steps + within + JITTER * (2.0 * fractions(own) - 1.0)) * flakes.cell;
    let gust = gust_at(path);
    let position = path + sway(path, own) + gust.offset;
#endif
    let speed_factor = 1.0 + flakes.spread * (2.0 * f32(speed) / f32(SPEED_STEPS) - 1.0);
    let random = fractions(own << vec3u(16u));
    let velocity = flakes.velocity * speed_factor + gust.velocity;
    return Flake(position, velocity, speed_factor, random.x, random.y, random.z);
}

// What the scene's gusts add to a flake's position and velocity.
struct Gust {
    offset: vec3f,
    velocity: vec3f,
}

fn gust_at(path: vec3f) -> Gust {
#if WIND
    let place = wind_place(wind, path.xz);
    let downwind = vec3f(wind.direction.x, 0.0, wind.direction.y);
    // The integral of the gusts that have passed it.
    let weights = WAVE_WEIGHTS / WAVES_ALONG;
    let ahead = dot(cos(gust_phases(wind, place)), weights) / dot(weights, vec4f(1.0));
    return Gust(downwind * (flakes.surge * ahead), downwind * (wind.speed * (gust_factor(wind, place) - 1.0)));
#else
    return Gust();
#endif
}

// Partly its own flutter, and partly eddies that it shares with its neighbours.
fn sway(path: vec3f, own: vec3u) -> vec3f {
    let rates = 32u + (own & vec3u(63u));
    let flutter = waves(fractions((own.zxy << vec3u(8u)) + rates * flakes.clock));
    let eddy = waves(EDDIES * (path + flakes.anchor) + fractions(EDDY_RATES * flakes.clock));
    return (0.45 * flutter + 0.55 * eddy) * vec3f(1.0, 0.4, 1.0) * flakes.turbulence;
}

// The flake, smeared back along where it was while the shutter was open.
fn streak_of(flake: Flake) -> Ellipse {
    let half_path = flake.velocity * (0.5 * flakes.shutter);
    let centre = flake.position - half_path;
    let flattened = half_path - toward_eye(centre) * dot(half_path, view.back);
    let seen = vec2f(dot(flattened, view.right), dot(flattened, view.up));
    let half_length = length(seen);
    let rotation = select(vec2f(1.0, 0.0), vec2f(seen.y, -seen.x) / half_length, half_length > 1e-9);
    let axes = rolled(mat2x3f(view.right, view.up), rotation);

    let radius = SOFTENING * flakes.radius * flake.scale;
    let drawn = max(radius, LEAST_RADIUS * metres_per_pixel(centre));
    let alpha = radius * (radius + half_length) / (drawn * (drawn + half_length));
    let stretched = mat2x3f(axes[0] * drawn, axes[1] * drawn + half_path);
    let bulk = radius + min(0.25 * half_length, 0.04);
    return Ellipse(centre, centre, stretched, alpha * near_fade(centre, bulk), vec4f(0.0));
}

// Not a branch, on which Mesa 22.3's Vulkan driver crashes as it looks for uniforms to inline.
fn either(first: Ellipse, second: Ellipse, is_second: bool) -> Ellipse {
    let across = select(first.axes[0], second.axes[0], is_second);
    return Ellipse(
        select(first.anchor, second.anchor, is_second),
        select(first.centre, second.centre, is_second),
        mat2x3f(across, select(first.axes[1], second.axes[1], is_second)),
        select(first.alpha, second.alpha, is_second),
        select(first.splash, second.splash, is_second),
    );
}

// What passes right by the eye would fill the picture, so it fades out first.
fn near_fade(centre: vec3f, radius: f32) -> f32 {
    let limits = vec2f(8.0, 20.0) * radius * view.perspective + view.near;
    return ramp(view_distance(centre), limits);
}

fn presence_at(position: vec3f) -> f32 {
    var presence = 1.0 - smoothstep(0.5, 1.0, length(position) / flakes.draw_distance);
#if BOXED
    let inside = saturate(min(position - flakes.low, flakes.high - position) / flakes.rim);
    presence *= inside.x * inside.y * inside.z;
#endif
    return presence;
}

// Ice and water scatter the light from every side.
fn light_at(position: vec3f) -> vec3f {
#if LIT
    // Shadow maps hold only what is in view, and a flake at the edge may have its centre outside.
    let pixel = clamp(pixel_of(position), vec2f(0.0), view.size);
    let in_view = position_at(pixel, max(view_distance(position), view.near));
    let sunlight = sunlight_at(in_view, light.to_sun, 0.0, vec2f(0.0));
    return (light.above + dot(light.below, LUMINANCE) + 0.75 * sunlight * light.sun) / PI;
#else
    return vec3f(1.0);
#endif
}
