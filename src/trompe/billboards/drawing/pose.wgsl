// Where a billboard's quad lies and what it shows, for the camera or for the sun (CASTER).

#include "billboards/drawing/facing.wgsl"
#include "render/shading/quad.wgsl"
#include "gpu/noise.wgsl"
#include "render/shading/image_cells.wgsl"
#include <BillboardConstants>
#include <Look>
#include <Stage>
#include <Style>

@group(1) @binding(0) var<uniform> stage: Stage;
@group(1) @binding(1) var<uniform> camera: View;
@group(1) @binding(2) var<storage> styles: array<Style>;
@group(1) @binding(3) var<storage> positions: array<f32>;
@group(1) @binding(4) var<storage> looks: array<Look>;
@group(1) @binding(5) var<storage> cells: array<ImageCell>;

// In radians.
const CYCLE = 6.2831853;

struct Pose {
    // The pivot, the bottom left corner, and the bottom and left sides.
    centre: vec3f,
    corner: vec3f,
    sides: mat2x3f,
    lean: vec3f,
    // With straight alpha, which is 0 if there is nothing to draw.
    color: vec4f,
    playing: Playing,
}

// A flipbook's picture, the next one, and how far it is on the way there.
struct Playing {
    picture: u32,
    next: u32,
    progress: f32,
    is_on: bool,
}

fn style_of(look: Look) -> Style {
#if SEVERAL
    return styles[look.style];
#else
    return styles[0];
#endif
}

fn pose_of(slot: u32, look: Look, style: Style) -> Pose {
    let anchored = vec3f(positions[3u * slot], positions[3u * slot + 1u], positions[3u * slot + 2u]);
    var pose: Pose;
    pose.centre = anchored + stage.anchor;
    pose.playing = playing_now(look, style);
    pose.color = unpacked_color(look.color);

    // Sizes follow the camera, even in a shadow map.
    let ahead = dot(-pose.centre, camera.back);
    let pixel = select(1.0, max(ahead, 0.0), camera.perspective > 0.0) / camera.focal_length;
    var scale = select(1.0, style.pixels_per_unit * pixel, style.pixels_per_unit > 0.0);
#if BY_DISTANCE
    let range = range_of(pose.centre, camera);
    scale *= mix(style.scaling.z, style.scaling.w, ramp(range, style.scaling.xy));
    pose.color.a *= distance_fade(range, style.fade);
#endif
    let shape = cells[pose.playing.picture].size;
    let width = select(look.size.x, look.size.y * shape.x / shape.y, look.size.x < 0.0);
    var size = vec2f(width, look.size.y) * scale;

    var is_drawn = size.x > 0.0 && size.y > 0.0 && style.shown > 0u && pose.playing.is_on;
#if CASTER
    is_drawn &= style.casts_shadow > 0u;
#endif
    pose.color.a *= f32(is_drawn);

    var axes = mat2x3f(view.right, view.up);
#if TURNING
    axes = quad_axes(style.facing, pose.centre, look.axis);
    size.y += look.length;
#endif
    axes = rolled(axes, vec2f(cos(look.roll), sin(look.roll)));
#if SWAYING
    pose.lean = style.wind * gust(anchored, look.id);
    axes = mat2x3f(leaning(axes[0], pose.lean), leaning(axes[1], pose.lean));
#endif
    pose.sides = mat2x3f(axes[0] * size.x, axes[1] * size.y);
    pose.corner = pose.centre - pose.sides * look.pivot;
    return pose;
}

// A quad narrower than a sample would flicker as it fell between them, so it is drawn wider and fainter.
fn widen_to(sample: f32, pose: ptr<function, Pose>) {
    let sides = (*pose).sides;
    let growth = max(sample / max(vec2f(length(sides[0]), length(sides[1])), vec2f(1e-20)), vec2f(1.0));
    (*pose).corner -= sides * (growth - 1.0) / 2.0;
    (*pose).sides = mat2x3f(sides[0] * growth.x, sides[1] * growth.y);
    (*pose).color.a /= growth.x * growth.y;
}

// Of a quad that faces the view: its top and left sides in pixels, across and down.
fn sides_on_screen(pose: Pose) -> mat2x2f {
    let on_screen = mat2x3f(view.right, -view.up) * pixels_per_metre(view_distance(pose.centre));
    return mat2x2f(pose.sides[0] * on_screen, -pose.sides[1] * on_screen);
}

// How far across its picture a pixel to the right and a pixel down are.
fn steps_for(sides: mat2x2f) -> mat2x2f {
    return mat2x2f(sides[1].y, -sides[0].y, -sides[1].x, sides[0].x) * (1.0 / max(determinant(sides), 1e-20));
}

fn playing_now(look: Look, style: Style) -> Playing {
    var playing = Playing(style.first_picture + look.picture, style.first_picture + look.picture, 0.0, true);
#if FLIPBOOK
    if style.reel > 0u {
        let start = look.picture % style.reel;
        // The nudge keeps a time such as 0.3 s at 10 a second from falling short of its picture.
        let age = f32(style.clock - look.born) + (style.clock_rest - look.born_rest) + 1e-4;
        let played = f32(start) + age + f32(style.loops * style.reel);
        let turn = u32(clamp(played, 0.0, 4.0 * f32(style.reel)));
        let next = select(min(turn + 1u, style.reel - 1u), turn + 1u, style.loops > 0u);
        let pictures = playing.picture - start + vec2u(turn, next) % style.reel;
        let is_on = style.loops > 0u || (age >= 0.0 && turn < style.reel);
        playing = Playing(pictures.x, pictures.y, fract(played) * style.crossfade, is_on);
    }
#endif
    return playing;
}

// From about -0.2 to 1: waves that roll across the ground, and each item's own flutter. All are of whole
// cycles across the anchors' grid and in the gusts' period, so neither shows a seam.
fn gust(anchored: vec3f, id: u32) -> f32 {
    let place = vec3f(anchored.xz / ANCHOR_SPACING, -stage.gust_phase);
    let cycles = mat3x3f(53.0, 17.0, 131.0, 109.0, -61.0, 239.0, 23.0, 37.0, 47.0);
    let waves = sin(CYCLE * fract(place * cycles));
    let own = hash(id);
    let flutter = sin(CYCLE * fract(stage.gust_phase * f32(420u + (own & 255u)) + f32(own >> 16u) / 65536.0));
    return 0.4 + dot(waves, vec3f(0.26, 0.12, 0.12)) + 0.1 * flutter;
}

// Sheared by its height, and lowered so that what stands upright keeps its length.
fn leaning(direction: vec3f, lean: vec3f) -> vec3f {
    return direction + (unit(vec3f(0.0, 1.0, 0.0) + lean) - vec3f(0.0, 1.0, 0.0)) * direction.y;
}
