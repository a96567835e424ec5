// Random numbers and noise for the weather, which repeat every PERIOD_METRES.

#include "gpu/noise.wgsl"
#include <WeatherConstants>

const TAU = 6.28318531;

// Three hashes of three numbers at once, by multiplying them into each other.
fn hash3(seed: vec3u) -> vec3u {
    var mixed = seed * 1664525u + 1013904223u;
    mixed += mixed.yzx * mixed.zxy;
    mixed ^= mixed >> vec3u(16u);
    mixed.x += mixed.y * mixed.z;
    mixed.y += mixed.z * mixed.x;
    mixed.z += mixed.x * mixed.y;
    return mixed ^ (mixed >> vec3u(16u));
}

// The top bits, from 0 up to 1.
fn fractions(bits: vec3u) -> vec3f {
    return vec3f(vec3i(bits >> vec3u(8u))) / 16777216.0;
}

// A wave from -1 to 1 with a period of 1, close to a sine.
fn waves(phase: vec3f) -> vec3f {
    let zigzag = abs(fract(phase) * 2.0 - 1.0);
    return zigzag * zigzag * (6.0 - 4.0 * zigzag) - 1.0;
}

struct Noise {
    value: f32,
    // Over one step of the lattice.
    slope: vec2f,
}

// Value noise from -`amplitude` to `amplitude`, on a lattice with `steps` to a period.
fn noise(point: vec2f, steps: u32, amplitude: f32) -> Noise {
    let scaled = point * (f32(steps) / PERIOD_METRES);
    let first = vec2u(vec2i(floor(scaled)));
    let x = ((first.x + vec4u(0u, 1u, 0u, 1u)) & vec4u(steps - 1u)) * 1597334677u;
    let y = ((first.y + vec4u(0u, 0u, 1u, 1u)) & vec4u(steps - 1u)) * 3812015801u;
    var bits = x ^ y ^ vec4u(steps);
    bits = (bits ^ (bits >> vec4u(15u))) * 2246822519u;
    let corners = vec4f(bitcast<vec4i>(bits)) / 2147483648.0;

    let within = fract(scaled);
    let eased = within * within * (3.0 - 2.0 * within);
    let sides = mix(corners.xy, corners.zw, eased.y);
    let rises = corners.zw - corners.xy;
    let slope = vec2f(sides.y - sides.x, mix(rises.x, rises.y, eased.x)) * 6.0 * within * (1.0 - within);
    return Noise(mix(sides.x, sides.y, eased.x) * amplitude, slope * amplitude);
}
