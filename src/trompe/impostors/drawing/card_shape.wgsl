// The shape of a card: an octagon cut to the silhouette if BLENDED, or else the nearest view's rectangle.
//
// It is laid out in the plane of the nearest view and trimmed there to what may show. Each corner then
// slides along its ray to the plane that faces the eye, so that the card turns smoothly from view to view.

#include "impostors/drawing/atlas.wgsl"

#if BLENDED
@group(1) @binding(2) var<storage> outlines: array<vec4f>;
const CORNERS = 8u;
#else
const CORNERS = 4u;
#endif

const ROOT_TWO = 1.41421356;

struct CardPlane {
    pose: Pose,
    nearest: BakedView,
    // From `looking_eye`.
    eye: vec4f,
}

// In the nearest view's plane.
struct Rectangle {
    low: vec2f,
    high: vec2f,
}

fn onto_card(plane: CardPlane, in_view: vec3f) -> vec3f {
    let eye = plane.eye.xyz;
    let along = eye - in_view * plane.eye.w;
    return in_view - along * (dot(in_view, eye) / max(dot(along, eye), 0.2 * dot(eye, eye)));
}

#if BLENDED
// Corners run anticlockwise, two to a quadrant, each where the quadrant's diagonal meets a straight edge.
fn card_corner(corner: u32, plane: CardPlane, baked: u32, margin: f32, blend: f32, showing: vec2u) -> vec2f {
    let in_view = vec4f(plane.eye.xyz * axes_of(plane.nearest), plane.eye.w);
    // An eye behind the view is the same point with every sign reversed.
    let eye = select(in_view, -in_view, is_behind(plane.nearest, plane.eye));
    let straight = edge_distances(baked, 0u, eye, blend) + margin;
    let box = trimmed(Rectangle(-straight.zw, straight.xy), plane, showing);
    // The most that x + y, y - x, -x - y and x - y may be.
    let diagonal = (edge_distances(baked, 1u, eye, blend) + margin) * ROOT_TWO;

    // Pull in any straight edge that the others keep from touching the card, or the octagon would fold.
    let sides = vec4f(box.high, -box.low);
    let tight = min(
        min(sides, (diagonal + diagonal.wxyz) / 2.0),
        min(diagonal + sides.wxyz, diagonal.wxyz + sides.yzwx),
    );
    let bounds = Rectangle(-tight.zw, max(tight.xy, -tight.zw));

    let quadrant = corner / 2u;
    let signs = select(vec2f(1.0), vec2f(-1.0), vec2<bool>(quadrant == 1u || quadrant == 2u, quadrant >= 2u));
    let outermost = select(bounds.low, bounds.high, signs > vec2f(0.0));
    let cut = clamp(signs * (diagonal[quadrant] - (signs * outermost).yx), bounds.low, bounds.high);
    return select(vec2f(cut.x, outermost.y), vec2f(outermost.x, cut.y), (corner + 1u) % 4u < 2u);
}

// Every other edge, anticlockwise from the first.
fn edge_distances(baked: u32, first: u32, eye: vec4f, blend: f32) -> vec4f {
    return vec4f(
        edge_distance(baked, first, eye, blend),
        edge_distance(baked, first + 2u, eye, blend),
        edge_distance(baked, first + 4u, eye, blend),
        edge_distance(baked, first + 6u, eye, blend),
    );
}

// Projects an edge's two points from the eye onto the view's plane: see `fit_outlines` in framing.py.
fn edge_distance(baked: u32, edge_number: u32, eye: vec4f, blend: f32) -> f32 {
    let edge = outlines[baked * 8u + edge_number];
    let angle = f32(edge_number) * 0.78539816;
    let shifts = edge.yz * dot(vec2f(cos(angle), sin(angle)), eye.xy);
#if PARALLAX
    let moved = (edge.x * eye.z - shifts) / max(eye.z - edge.yz * eye.w, vec2f(0.25 * eye.z));
#else
    // A flat view never leaves its own outline; only the others that are blended in can.
    let moved = edge.x - shifts / max(eye.z, 1e-20) * 2.0 * blend;
#endif
    return max(edge.x, max(moved.x, moved.y));
}
#else
fn card_corner(corner: u32, plane: CardPlane, baked: u32, margin: f32, blend: f32, showing: vec2u) -> vec2f {
    let whole = Rectangle(plane.nearest.low.xy - margin / 2.0, plane.nearest.high.xy + margin / 2.0);
    let bounds = trimmed(whole, plane, showing);
    return select(bounds.low, bounds.high, vec2<bool>(corner == 1u || corner == 2u, corner >= 2u));
}
#endif

// The part of a rectangle that falls in the pixels where the card may show.
fn trimmed(whole: Rectangle, plane: CardPlane, showing: vec2u) -> Rectangle {
#if OCCLUSION
    let low = vec2f(unpack_pair(showing.x));
    let end = vec2f(unpack_pair(showing.y));
    let a = under_pixel(plane, low);
    let b = under_pixel(plane, end);
    let c = under_pixel(plane, vec2f(low.x, end.y));
    let d = under_pixel(plane, vec2f(end.x, low.y));
    // Where a ray all but misses the card, as it may a ring's from above, the card is left whole.
    if any(showing != UNTRIMMED) && min(min(a.z, b.z), min(c.z, d.z)) > 0.5 {
        let least = min(min(a.xy, b.xy), min(c.xy, d.xy));
        let most = max(max(a.xy, b.xy), max(c.xy, d.xy));
        return Rectangle(clamp(least, whole.low, whole.high), clamp(most, whole.low, whole.high));
    }
#endif
    return whole;
}

// The point of the nearest view's plane that is drawn at a pixel, then how squarely its ray meets the card.
fn under_pixel(plane: CardPlane, pixel: vec2f) -> vec3f {
    let through = position_at(pixel, view_distance(plane.pose.centre));
    let origin = model_vector(plane.pose, through - plane.pose.centre);
    let direction = normalize(model_vector(plane.pose, eye_offset(through)));
    let normal = normalize(plane.eye.xyz);
    let on_card = origin - direction * (dot(origin, normal) / dot(direction, normal));

    let back = axes_of(plane.nearest)[2];
    let along = plane.eye.xyz - on_card * plane.eye.w;
    let in_view = on_card - along * (dot(on_card, back) / dot(along, back));
    return vec3f(dot(in_view, plane.nearest.right), dot(in_view, plane.nearest.up), dot(direction, normal));
}
