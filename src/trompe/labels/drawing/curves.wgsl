// The exact distance to a glyph's outline: see curves.py.

// Three control points to a curve, in texels from the bottom left corner of the glyph's cell.
@group(2) @binding(0) var<storage> curves: array<mat3x2f>;

// Positive inside. `range` is the glyph's first curve, and the one after its last.
fn signed_distance(point: vec2f, range: vec2u) -> f32 {
    var nearest = 1e9;
    var winding = 0.0;
    for (var i = range.x; i < range.y; i++) {
        let controls = curves[i];
        let start = controls[0] - point;
        let leg = controls[1] - controls[0];
        let bend = controls[2] - controls[1] - leg;
        let curve = Curve(start, leg, bend, controls[2] - point);
        nearest = min(nearest, squared_distance(curve));
        winding += crossing(curve);
    }
    return select(-1.0, 1.0, winding != 0.0) * sqrt(nearest);
}

// As seen from the point.
struct Curve {
    start: vec2f,
    leg: vec2f,
    bend: vec2f,
    end: vec2f,
}

fn point_at(curve: Curve, t: f32) -> vec2f {
    return curve.start + t * (2.0 * curve.leg + t * curve.bend);
}

fn squared_distance(curve: Curve) -> f32 {
    let chord = curve.end - curve.start;
    let on_chord = saturate(-dot(curve.start, chord) / max(dot(chord, chord), 1e-12));
    let nearest = point_at(curve, nearer(curve, nearer(curve, nearer(curve, on_chord))));
    return min(dot(nearest, nearest), dot(curve.start, curve.start));
}

// One of Newton's steps towards the nearest point.
fn nearer(curve: Curve, t: f32) -> f32 {
    let here = point_at(curve, t);
    let heading = curve.leg + t * curve.bend;
    let slope = 2.0 * dot(heading, heading) + dot(here, curve.bend);
    return saturate(t - dot(here, heading) / max(slope, 1e-12));
}

// 1 if the curve goes up through the ray from the point to the right, -1 if down, and otherwise 0.
fn crossing(curve: Curve) -> f32 {
    let way = f32(curve.end.y > 0.0) - f32(curve.start.y > 0.0);
    let root = sqrt(max(curve.leg.y * curve.leg.y - curve.bend.y * curve.start.y, 0.0));
    let t = abs(curve.start.y) / max(abs(curve.leg.y) + root, 1e-12);
    return way * f32(point_at(curve, saturate(t)).x > 0.0);
}
