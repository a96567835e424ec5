// Which baked views surround a direction, and how much each counts: see grid.py.

#include <Grid>

const TAU = 6.28318531;

// Indices within the impostor, the heaviest first. The weights add up to 1.
struct ViewBlend {
    views: vec3u,
    weights: vec3f,
}

fn views_around(grid: Grid, direction: vec3f) -> ViewBlend {
    let is_vertical = abs(direction.x) + abs(direction.z) < 1e-7;
    let turn = fract(atan2(direction.x, select(direction.z, 1.0, is_vertical)) / TAU);
    if grid.rows == 1u {
        let along = turn * f32(grid.widest);
        let sides = u32(along) + vec3u(0u, 1u, 0u);
        let views = select(sides, sides - grid.widest, sides >= vec3u(grid.widest));
        return heaviest_first(ViewBlend(views, vec3f(1.0 - fract(along), fract(along), 0.0)));
    }

    let down = saturate((grid.high - asin(clamp(direction.y, -1.0, 1.0))) / (grid.high - grid.low));
    let rows_down = down * f32(grid.rows - 1u);
    let upper = min(u32(rows_down), grid.rows - 2u);
    let widening = upper < grid.widest_row;
    let narrow = row_at(grid, upper + u32(!widening));
    let wide = row_at(grid, upper + u32(widening));
    let to_wide = select(1.0 - (rows_down - f32(upper)), rows_down - f32(upper), widening);

    // On a face of the octahedron, the views form a triangular lattice.
    let face = min(u32(turn * 4.0), 3u);
    let along = (turn * 4.0 - f32(face)) * (f32(narrow.quarter) + to_wide);
    let step = min(u32(along), narrow.quarter);
    let past = along - f32(step);
    let first_narrow = view_in(narrow, face, step);
    let next_wide = view_in(wide, face, step + 1u);
    if past <= to_wide {
        let views = vec3u(first_narrow, next_wide, view_in(wide, face, step));
        return heaviest_first(ViewBlend(views, vec3f(1.0 - to_wide, past, to_wide - past)));
    }
    let views = vec3u(first_narrow, next_wide, view_in(narrow, face, step + 1u));
    return heaviest_first(ViewBlend(views, vec3f(1.0 - past, to_wide, past - to_wide)));
}

// How far a direction is above or below the baked elevations, in radians. A ring's card takes any.
fn angle_outside(grid: Grid, direction: vec3f) -> f32 {
    let elevation = asin(clamp(direction.y, -1.0, 1.0));
    return max(max(grid.low - elevation, elevation - grid.high), 0.0) * f32(grid.rows > 1u);
}

struct Row {
    first_view: u32,
    // A quarter of its views; 0 at a pole.
    quarter: u32,
}

fn row_at(grid: Grid, row: u32) -> Row {
    let widest = grid.widest / 4u;
    let skipped = views_in_narrower_rows(widest - grid.widest_row);
    if row <= grid.widest_row {
        let quarter = widest - (grid.widest_row - row);
        return Row(views_in_narrower_rows(quarter) - skipped, quarter);
    }
    let quarter = widest - (row - grid.widest_row);
    let below_widest = views_in_narrower_rows(widest) - views_in_narrower_rows(quarter + 1u);
    return Row(views_in_narrower_rows(widest + 1u) - skipped + below_widest, quarter);
}

fn views_in_narrower_rows(quarter: u32) -> u32 {
    return select(1u + 2u * quarter * (quarter - 1u), 0u, quarter == 0u);
}

fn view_in(row: Row, face: u32, step: u32) -> u32 {
    let along = face * row.quarter + step;
    return row.first_view + select(along, 0u, along >= 4u * row.quarter);
}

fn heaviest_first(blend: ViewBlend) -> ViewBlend {
    let weights = blend.weights;
    var sorted = blend;
    if weights.y > weights.x && weights.y >= weights.z {
        sorted = ViewBlend(blend.views.yzx, weights.yzx);
    } else if weights.z > weights.x {
        sorted = ViewBlend(blend.views.zxy, weights.zxy);
    }
    if sorted.weights.z > sorted.weights.y { return ViewBlend(sorted.views.xzy, sorted.weights.xzy); }
    return sorted;
}
