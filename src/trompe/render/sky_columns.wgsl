// For each column of cells: the ground's height, how far things near it rise above that, and 1 if there
// is no true ground.

#include "render/sky_maps.wgsl"

@group(0) @binding(2) var ground_depths: Depths;

// How many cells away a thing raises a column's top. Lookups step this far from a wall, and are filtered.
const RADIUS = 3;

@fragment
fn fragment(@builtin(position) pixel: vec4f) -> @location(0) vec4f {
    let cell = vec2i(pixel.xy);
    var lowest = maps.top;
    var highest = maps.bottom;
    var tallest = 0.0;
    var has_gaps = false;
    for (var z = -RADIUS; z <= RADIUS; z++) {
        for (var x = -RADIUS; x <= RADIUS; x++) {
            let place = centre_of(cell + vec2i(x, z));
            let ground = ground_at(cell + vec2i(x, z));
            let top = offset_to_nearest(0u, vec3f(place.x, 0.0, place.y));
            lowest = min(lowest, ground);
            highest = max(highest, select(maps.bottom, top.y, top.w > 0.0));
            tallest = max(tallest, (top.y - ground) * top.w);
            has_gaps = has_gaps || ground == maps.top;
        }
    }
    // Where things float, or the ground ends, the column is level and holds all that is near.
    if has_gaps { return vec4f(lowest, max(highest - lowest, 1.0), 1.0, 0.0); }
    return vec4f(ground_at(cell), max(tallest, 1.0), 0.0, 0.0);
}

// The lowest surface, or the top of the scene where there is none. Seen from below, x runs the other way.
fn ground_at(cell: vec2i) -> f32 {
    let last = i32(SKY_CELLS) - 1;
    let depth = textureLoad(ground_depths, clamp(vec2i(last - cell.x, cell.y), vec2i(0), vec2i(last)), 0).x;
    return maps.top - depth * (maps.top - maps.bottom);
}
