// A splash: a ring that spreads, under a crown of droplets. The drop that made it draws it, and how far that
// has sunk below the surface tells its age.

// The droplets stand side by side, so that a fragment need only look at one.
const DROPLETS = 5.0;

fn splash_of(flake: Flake, landing: Landing) -> Ellipse {
    let speed = length(flake.velocity);
    let age = -landing.gap / (speed * SPLASH_SECONDS);
    let point = flake.position + flake.velocity * (landing.gap / speed);
    let radius = fall.splash_radius * flake.scale * (0.7 + 0.6 * flake.random.z);
    let to_eye = unit(eye_offset(point));
    let elevation = dot(landing.normal, to_eye);
    let is_seen = all(vec3f(age, 0.0, flake.random.y) < vec3f(1.0, elevation, fall.splashes));

    let up = vec2f(dot(landing.normal, view.right), dot(landing.normal, view.up));
    let turn = select(vec2f(1.0, 0.0), normalize(vec2f(up.y, -up.x)), dot(up, up) > 1e-6);
    let pixel = metres_per_pixel(point);
    let drawn = max(radius, 2.0 * pixel);
    let axes = rolled(mat2x3f(view.right, view.up), turn) * drawn;
    let alpha = f32(is_seen) * (radius * radius) / (drawn * drawn) * near_fade(point, 0.2 * radius);
    // Brought forward, or the ground would hide the near half of the ring.
    let centre = point + to_eye * (0.8 * drawn);
    // One on the very floor of a fixed volume does not fade with it.
    let anchor = point + vec3f(0.0, fall.rim.y, 0.0);
    return Ellipse(anchor, centre, axes, alpha, vec4f(age, elevation, flake.random.z, pixel / drawn));
}

// `splash` is its age from 0 to 1, the sine of the eye's elevation, a random number, and a pixel's size.
fn splash_coverage(point: vec2f, splash: vec4f) -> f32 {
    let age = splash.x;
    let spread = 0.15 + 0.65 * sqrt(saturate(age));
    let line = max(0.06, 0.8 * splash.w);

    let squashed = point / vec2f(1.0, max(splash.y, 0.1));
    let from_ring = (length(squashed) - spread) * length(point) / max(length(squashed), 1e-6);
    let ring = saturate(1.0 - abs(from_ring) / line) * (1.0 - age);

    let lane = clamp(floor((0.5 + 0.5 * point.x / spread) * DROPLETS), 0.0, DROPLETS - 1.0);
    let across = (lane + 0.5) / DROPLETS * 2.0 - 1.0;
    let energy = fract((lane + 1.0) * (0.618 + 7.0 * splash.z));
    let height = (0.3 + 0.55 * energy) * (1.0 - 0.4 * across * across) * age * (3.0 - 2.25 * age);
    let droplet = vec2f(across * spread, height * sqrt(saturate(1.0 - splash.y * splash.y)));
    let drop = saturate(1.5 - 1.5 * length(point - droplet) / (1.3 * line)) * (1.0 - age * age);

    return saturate((ring + 1.6 * drop) * sqrt(0.06 / line)) * saturate(8.0 - 8.0 * length(point));
}
