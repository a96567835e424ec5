// Where a billboard's quad lies and what it shows, for the camera or for the sun (CASTER).

#include "gpu/noise.wgsl"
#include "render/shading/image_cells.wgsl"
#include "render/shading/quad.wgsl"
#include "render/shading/surface.wgsl"
#include <BillboardConstants>
#include <Billboard>
#include <BatchUniforms>
#include <Style>

@group(1) @binding(0) var<uniform> batch: BatchUniforms;
@group(1) @binding(1) var<uniform> camera: View;
@group(1) @binding(2) var<storage> styles: array<Style>;
@group(1) @binding(3) var<storage> positions: array<f32>;
@group(1) @binding(4) var<storage> billboards: array<Billboard>;
@group(1) @binding(5) var<storage> cells: array<ImageCell>;
#if WIND
#include "render/shading/wind_maths.wgsl"
// Its origin is the anchor.
@group(1) @binding(9) var<uniform> wind: Wind;
#endif

struct BillboardQuad {
    // The pivot, the bottom left corner, and the bottom and left sides.
    centre: vec3f,
    corner: vec3f,
    sides: mat2x3f,
    lean: vec3f,
    // With straight alpha, which is 0 if there is nothing to draw.
    color: vec4f,
    flipbook: FlipbookState,
}

// The current picture, the next one, and the progress of the crossfade between them.
struct FlipbookState {
    picture: u32,
    next: u32,
    progress: f32,
    is_on: bool,
}

fn style_of(billboard: Billboard) -> Style {
#if SEVERAL_STYLES
    return styles[billboard.style];
#else
    return styles[0];
#endif
}

fn quad_of(slot: u32, billboard: Billboard, style: Style) -> BillboardQuad {
    let anchored = vec3f(positions[3u * slot], positions[3u * slot + 1u], positions[3u * slot + 2u]);
    var quad: BillboardQuad;
    quad.centre = anchored + batch.anchor;
    quad.flipbook = flipbook_state(billboard, style);
    quad.color = unpacked_color(billboard.color);

    // Sizes follow the camera, even in a shadow map.
    let ahead = dot(camera.position - quad.centre, camera.back);
    let pixel = select(1.0, max(ahead, 0.0), camera.perspective > 0.0) / camera.focal_length;
    var scale = select(1.0, style.pixels_per_unit * pixel, style.pixels_per_unit > 0.0);
#if BY_DISTANCE
    let range = range_of(quad.centre - camera.position, camera);
    scale *= mix(style.scaling.z, style.scaling.w, ramp(range, style.scaling.xy));
    quad.color.a *= distance_fade(range, style.fade);
#endif
    let shape = cells[quad.flipbook.picture].size;
    let width = select(billboard.size.x, billboard.size.y * shape.x / shape.y, billboard.size.x < 0.0);
    var size = vec2f(width, billboard.size.y) * scale;

    var is_drawn = size.x > 0.0 && size.y > 0.0 && style.shown > 0u && quad.flipbook.is_on;
#if CASTER
    is_drawn &= style.casts_shadow > 0u;
#endif
    quad.color.a *= f32(is_drawn);

    var axes = mat2x3f(view.right, view.up);
#if OWN_AXES
    axes = quad_axes(style.facing, quad.centre, billboard.axis);
    size.y += billboard.length;
#endif
    axes = rolled(axes, vec2f(cos(billboard.roll), sin(billboard.roll)));
#if SWAYING
    quad.lean = style.wind * gust(anchored, billboard.id);
#endif
#if WIND
    let lean = wind_lean(wind, anchored.xz, billboard.size.y, style.sway);
    quad.lean += vec3f(lean.x, 0.0, lean.y);
#endif
#if SWAYING || WIND
    axes = mat2x3f(leaning(axes[0], quad.lean), leaning(axes[1], quad.lean));
#endif
    quad.sides = mat2x3f(axes[0] * size.x, axes[1] * size.y);
    quad.corner = quad.centre - quad.sides * billboard.pivot;
    return quad;
}

// A quad's right and up, of unit length. With FACE_AXIS it rotates about `axis`; with FACE_EYE, `axis` points
// up on the screen. Where that is undefined, as when the eye is on the axis, it follows the view.
fn quad_axes(facing: u32, centre: vec3f, axis: vec3f) -> mat2x3f {
    if facing == FACE_VIEW {
        return mat2x3f(view.right, view.up);
    }
    let to_eye = direction_or(eye_offset(centre), 1e-30, view.back);
    let up = select(axis, to_eye, facing == FACE_EYE);
    let fallback = direction_or(view.right - up * dot(view.right, up), 1e-8, view.up);
    let right = direction_or(cross(axis, to_eye), 1e-8, fallback);
    return mat2x3f(right, select(axis, cross(to_eye, right), facing == FACE_EYE));
}

fn direction_or(vector: vec3f, least_squared: f32, fallback: vec3f) -> vec3f {
    return select(fallback, unit(vector), dot(vector, vector) > least_squared);
}

// A quad narrower than a sample would flicker as it fell between them, so it is drawn wider and fainter.
fn widen_to(sample: f32, quad: ptr<function, BillboardQuad>) {
    let sides = (*quad).sides;
    let growth = max(sample / max(vec2f(length(sides[0]), length(sides[1])), vec2f(1e-20)), vec2f(1.0));
    (*quad).corner -= sides * (growth - 1.0) / 2.0;
    (*quad).sides = mat2x3f(sides[0] * growth.x, sides[1] * growth.y);
    (*quad).color.a /= growth.x * growth.y;
}

// The top and left sides, in pixels, of a quad that faces the view.
fn sides_on_screen(quad: BillboardQuad) -> mat2x2f {
    let sides = mat2x2f(across_picture(quad.sides[0]), -across_picture(quad.sides[1]));
    return sides * pixels_per_metre(view_distance(quad.centre));
}

// The change in uv for one pixel to the right, and for one pixel down.
fn uv_steps(sides: mat2x2f) -> mat2x2f {
    return mat2x2f(sides[1].y, -sides[0].y, -sides[1].x, sides[0].x) * (1.0 / max(determinant(sides), 1e-20));
}

fn flipbook_state(billboard: Billboard, style: Style) -> FlipbookState {
    var flipbook = FlipbookState(style.first_picture + billboard.picture, style.first_picture + billboard.picture, 0.0, true);
#if FLIPBOOK
    if style.flipbook_length > 0u {
        let start = billboard.picture % style.flipbook_length;
        // Without the 1e-4, rounding would show picture 2 at 0.3 s and 10 pictures a second.
        let age = f32(style.clock - billboard.born) + (style.clock_rest - billboard.born_rest) + 1e-4;
        let played = f32(start) + age + f32(style.loops * style.flipbook_length);
        let index = u32(clamp(played, 0.0, 4.0 * f32(style.flipbook_length)));
        let next = select(min(index + 1u, style.flipbook_length - 1u), index + 1u, style.loops > 0u);
        let pictures = flipbook.picture - start + vec2u(index, next) % style.flipbook_length;
        let is_on = style.loops > 0u || (age >= 0.0 && index < style.flipbook_length);
        flipbook = FlipbookState(pictures.x, pictures.y, fract(played) * style.crossfade, is_on);
    }
#endif
    return flipbook;
}

// The strength of a collection's own wind, from about -0.2 to 1: waves over the ground, and each item's flutter.
// Every wave repeats exactly over ANCHOR_SPACING and over GUST_PERIOD, so nothing jumps when those wrap.
fn gust(anchored: vec3f, id: u32) -> f32 {
    let place = vec3f(anchored.xz / ANCHOR_SPACING, -batch.gust_phase);
    let cycles = mat3x3f(53.0, 17.0, 131.0, 109.0, -61.0, 239.0, 23.0, 37.0, 47.0);
    let waves = sin(radians(360.0) * fract(place * cycles));
    let seed = hash(id);
    let flutter = sin(radians(360.0) * fract(batch.gust_phase * f32(420u + (seed & 255u)) + f32(seed >> 16u) / 65536.0));
    return 0.4 + dot(waves, vec3f(0.26, 0.12, 0.12)) + 0.1 * flutter;
}

// A direction sheared by the wind. A vertical one keeps its length.
fn leaning(direction: vec3f, lean: vec3f) -> vec3f {
    return direction + (unit(vec3f(0.0, 1.0, 0.0) + lean) - vec3f(0.0, 1.0, 0.0)) * direction.y;
}
