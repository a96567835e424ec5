// The wind's maths, for every renderer. docs/format.md explains it, and scene/wind.py has its numbers.
//
// It is translated with impostors/drawing/maths.wgsl, and keeps the same rules: only pure functions.
// A `position` is an X and a Z in metres, measured from the point that `wind.origin` stands for.

#include <Wind>
#include <WindConstants>

// Where a position lies in the pattern of gusts, along the wind and across it. The pattern repeats after 1.
fn wind_place(wind: Wind, position: vec2f) -> vec2f {
    let across = vec2f(-wind.direction.y, wind.direction.x);
    return wind.origin + vec2f(dot(position, wind.direction), dot(position, across)) / wind.span;
}

// In radians, for each of the pattern's waves.
fn gust_phases(wind: Wind, place: vec2f) -> vec4f {
    return radians(360.0) * fract(WAVES_ALONG * (place.x - wind.travel) + WAVES_ACROSS * place.y);
}

// The speed there over the mean speed, from 0 to 2.
fn gust_factor(wind: Wind, place: vec2f) -> f32 {
    return 1.0 + wind.gustiness * dot(sin(gust_phases(wind, place)), WAVE_WEIGHTS);
}

// How far the top of a plant has moved along X and Z, for each metre of its height.
fn wind_lean(wind: Wind, position: vec2f, height: f32, sway: f32) -> vec2f {
    let place = wind_place(wind, position);
    let root = sqrt(max(height, 0.1));
    let push = sway * wind.speed * gust_factor(wind, place);
    let lean = MOST_LEAN * push / (push + HALF_LEAN_SPEED * root * sqrt(root));

    // It swings as a pendulum does, more slowly if it is tall. Whole numbers of cycles let the clock wrap.
    let cycles = floor(CLOCK_SECONDS / root * vec2f(1.0, 0.79) + 0.5);
    // Its phase comes from its place, so that it is the same in every renderer and at every level of detail.
    let ripples = sin(radians(360.0) * fract(place.x * vec2f(89.0, -53.0) + place.y * vec2f(61.0, 97.0)));
    let swings = sin(radians(360.0) * fract(cycles * wind.clock + ripples + 0.7 * ripples.yx));
    let own = lean * (vec2f(1.0, 0.0) + SWINGS * wind.gustiness * swings);
    return wind.direction * own.x + vec2f(-wind.direction.y, wind.direction.x) * own.y;
}

// The share of the top's movement that a point has, at a `rise` from 0 at the foot to 1 at the top.
fn bend_share(rise: f32) -> f32 {
    return saturate(rise) * saturate(rise);
}
