// What share of the sky's light each cell gets: on a level surface, on a wall that faces any way, and how
// much more on one that faces +x or +z. The layers lie side by side.

#include "render/sky_maps.wgsl"

@group(0) @binding(2) var columns: texture_2d<f32>;

// How far the first layer is above the ground, which may curve within a cell.
const CLEARANCE = 0.1;
// Below this cosine, a direction runs along the ground or into it.
const GRAZING = 0.15;
const STEEPEST = 3.0;

@fragment
fn fragment(@builtin(position) pixel: vec4f) -> @location(0) vec4f {
    let cell = vec2i(pixel.xy) % i32(SKY_CELLS);
    let column = textureLoad(columns, cell, 0);
    let height = column.x + CLEARANCE + column.y * height_of_layer(floor(pixel.x / f32(SKY_CELLS)));
    let centre = vec3f(centre_of(cell).x, height, centre_of(cell).y);
    let slope = slope_at(cell, column.x) * (1.0 - column.z);
    let ground_normal = normalize(vec3f(-slope.x, 1.0, -slope.y));
    let across = 0.25 * vec3f(1.0, slope.x, 0.0);
    let along = 0.25 * vec3f(0.0, slope.y, 1.0);

    var sum = vec4f(0.0);
    for (var map = 0u; map < u32(SKY_DIRECTIONS); map++) {
        let direction = maps.axes[map][2].xyz;
        // A blocker must be above the plane through the cell that is parallel to the ground. So open ground
        // never hides itself, however large the texels are.
        let is_grazing = dot(direction, ground_normal) < GRAZING;
        let plane = select(vec4f(ground_normal, 0.0), vec4f(direction, -1.0), is_grazing);
        // The directions take turns at the two diagonals of the cell.
        let step = across + along * select(1.0, -1.0, map % 2u == 0u);
        let open = (is_open(map, centre + step, plane) + is_open(map, centre - step, plane)) / 2.0;
        let on_walls = maps.depths_weights[map].y;
        // With this factor, a wall that hides half of the sky leaves all of it to its own face.
        let bearing = direction.xz * inverseSqrt(max(dot(direction.xz, direction.xz), 1e-6)) * 1.5708;
        sum += open * vec4f(1.0 / f32(SKY_DIRECTIONS), on_walls, on_walls * bearing);
    }
    return sum;
}

fn slope_at(cell: vec2i, ground: f32) -> vec2f {
    let before = ground - vec2f(ground_at(cell - vec2i(1, 0)), ground_at(cell - vec2i(0, 1)));
    let after = vec2f(ground_at(cell + vec2i(1, 0)), ground_at(cell + vec2i(0, 1))) - ground;
    // A step is no slope.
    let slope = select(vec2f(0.0), (before + after) / 2.0, abs(after - before) < vec2f(1.0));
    return clamp(slope, vec2f(-STEEPEST), vec2f(STEEPEST));
}

fn ground_at(cell: vec2i) -> f32 {
    return textureLoad(columns, clamp(cell, vec2i(0), vec2i(i32(SKY_CELLS) - 1)), 0).x;
}

fn is_open(map: u32, point: vec3f, plane: vec4f) -> f32 {
    let offset = offset_to_nearest(map, point);
    return f32(dot(offset, plane) <= 0.0 || offset.w == 0.0);
}
