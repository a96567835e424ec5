// For each column of cells: the ground's height, how far things near it rise above that, and 1 if there
// is no true ground.

#include "render/sky_maps.wgsl"

@group(0) @binding(2) var ground_depths: Depths;

// How many cells away a thing raises a column's top. Lookups step this far from a wall, and are filtered.
const RADIUS = 3;
// Cells. A slope may seem this thick, since its top and its underside are sampled at different points.
const BARE = 0.75;

@fragment
fn fragment(@builtin(position) pixel: vec4f) -> @location(0) vec4f {
    let cell = vec2i(pixel.xy);
    var lowest = maps.top;
    var highest = maps.bottom;
    var tallest = 0.0;
    var has_gaps = false;
    // The height of the nearest ground, and its distance.
    var nearest = vec2f(0.0, 1e9);
    for (var z = -RADIUS; z <= RADIUS; z++) {
        for (var x = -RADIUS; x <= RADIUS; x++) {
            let place = centre_of(cell + vec2i(x, z));
            let ground = ground_at(cell + vec2i(x, z));
            let top = offset_to_nearest(0u, vec3f(place.x, 0.0, place.y));
            lowest = min(lowest, ground);
            highest = max(highest, select(maps.bottom, top.y, top.w > 0.0));
            tallest = max(tallest, (top.y - ground) * top.w);
            has_gaps = has_gaps || ground == maps.top;
            let distance = select(length(vec2f(vec2i(x, z))), 1e9, ground == maps.top);
            nearest = select(nearest, vec2f(ground, distance), distance < nearest.y);
        }
    }
    // Where things float, the column is level and holds all that is near. Bare ground is followed to its edge.
    if has_gaps && (tallest > BARE || nearest.y == 1e9) { return vec4f(lowest, max(highest - lowest, 1.0), 1.0, 0.0); }
    return vec4f(nearest.x, max(tallest, 1.0), 0.0, 0.0);
}

// The lowest surface, or the top of the scene where there is none. Seen from below, x runs the other way.
fn ground_at(cell: vec2i) -> f32 {
    let last = i32(SKY_CELLS) - 1;
    let depth = textureLoad(ground_depths, clamp(vec2i(last - cell.x, cell.y), vec2i(0), vec2i(last)), 0).x;
    return maps.top - depth * (maps.top - maps.bottom);
}
