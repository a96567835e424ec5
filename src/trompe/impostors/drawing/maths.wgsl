// The impostor's maths, for every renderer. docs/format.md explains each step.
//
// scripts/generate_glsl.py translates this file to GLSL; run it after each change. So everything here is a
// pure function. There are no bindings and no `#if`. Callers read the textures, and pass switches as
// constants, which compilers fold. Points are in the model's space, measured from its centre.
//
// An `eye` is a point if its w is 1, and the direction to an orthographic camera if its w is 0.

#include "render/shading/wind_maths.wgsl"
#include <BakedView>
#include <Grid>
#include <OppositeView>

// ---- Choosing views ----

// Indices within the impostor, the heaviest first.
struct ViewBlend {
    views: vec3u,
    weights: vec3f,
}

// One row of the grid.
struct GridRow {
    first_view: u32,
    // A quarter of its views; 0 at a pole.
    quarter: u32,
}

fn heaviest_first(blend: ViewBlend) -> ViewBlend {
    var sorted = blend;
    if blend.weights.y > blend.weights.x && blend.weights.y >= blend.weights.z {
        sorted = ViewBlend(blend.views.yzx, blend.weights.yzx);
    } else if blend.weights.z > blend.weights.x {
        sorted = ViewBlend(blend.views.zxy, blend.weights.zxy);
    }
    if sorted.weights.z > sorted.weights.y { sorted = ViewBlend(sorted.views.xzy, sorted.weights.xzy); }
    return sorted;
}

fn views_in_narrower_rows(quarter: u32) -> u32 {
    return select(1u + 2u * quarter * (quarter - 1u), 0u, quarter == 0u);
}

fn grid_row(grid: Grid, row: u32) -> GridRow {
    let widest = grid.widest >> 2u;
    let quarter = widest - (max(row, grid.widest_row) - min(row, grid.widest_row));
    let widening = views_in_narrower_rows(quarter);
    let narrowing = views_in_narrower_rows(widest + 1u) + views_in_narrower_rows(widest)
        - views_in_narrower_rows(quarter + 1u);
    let skipped = views_in_narrower_rows(widest - grid.widest_row);
    return GridRow(select(narrowing, widening, row <= grid.widest_row) - skipped, quarter);
}

fn view_in_row(row: GridRow, face: u32, place: u32) -> u32 {
    let along = face * row.quarter + place;
    return row.first_view + select(along, 0u, along >= 4u * row.quarter);
}

// The views that surround a unit direction. Their weights add up to 1.
fn views_around(grid: Grid, direction: vec3f, is_ring: bool) -> ViewBlend {
    let is_vertical = abs(direction.x) + abs(direction.z) < 1e-7;
    let azimuth = fract(atan2(direction.x, select(direction.z, 1.0, is_vertical)) / radians(360.0));
    var blend: ViewBlend;
    if is_ring {
        let along = azimuth * f32(grid.widest);
        let sides = u32(along) + vec3u(0u, 1u, 0u);
        let wrapped = sides - grid.widest * vec3u(sides >= vec3u(grid.widest));
        blend = ViewBlend(wrapped, vec3f(1.0 - fract(along), fract(along), 0.0));
    } else {
        let elevation = asin(clamp(direction.y, -1.0, 1.0));
        let down = saturate((grid.high - elevation) / (grid.high - grid.low)) * f32(grid.rows - 1u);
        let upper = min(u32(down), grid.rows - 2u);
        let widens = upper < grid.widest_row;
        let narrow = grid_row(grid, upper + u32(!widens));
        let wide = grid_row(grid, upper + u32(widens));
        let to_wide = select(1.0 - (down - f32(upper)), down - f32(upper), widens);

        // On a face of the octahedron, the views form a triangular lattice.
        let face = min(u32(azimuth * 4.0), 3u);
        let along = (azimuth * 4.0 - f32(face)) * (f32(narrow.quarter) + to_wide);
        let place = min(u32(along), narrow.quarter);
        let past = along - f32(place);
        let next_narrow = view_in_row(narrow, face, place + 1u);
        let third = select(next_narrow, view_in_row(wide, face, place), past <= to_wide);
        blend = ViewBlend(
            vec3u(view_in_row(narrow, face, place), view_in_row(wide, face, place + 1u), third),
            vec3f(1.0 - max(to_wide, past), min(to_wide, past), abs(to_wide - past)),
        );
    }
    return heaviest_first(blend);
}

// The nearest of a clip's `count` poses, from `first` on. Its views are those from `pose * views` on.
// `progress` is 1 for a whole play. A clip that does not loop has a pose at each end, and holds it.
fn pose_at(first: u32, count: u32, loops: bool, progress: f32) -> u32 {
    let looped = u32(fract(progress) * f32(count) + 0.5);
    let once = u32(saturate(progress) * f32(count - 1u) + 0.5);
    return first + select(once, select(looped, 0u, looped >= count), loops);
}

// Right, up, and back towards the view's camera.
fn view_axes(baked: BakedView) -> mat3x3f {
    return mat3x3f(baked.right, baked.up, cross(baked.right, baked.up));
}

// A view of a flat model's edge says little about other directions, whose rays leave its box sideways.
fn view_reliability(baked: BakedView, direction: vec3f) -> f32 {
    let ray = abs(direction * view_axes(baked)) / (baked.high - baked.low);
    let excess = max(max(ray.x, ray.y) / max(ray.z, 1e-20) - 0.5, 0.0);
    return 1.0 / (1.0 + 16.0 * excess * excess);
}

// For parallax, and not for a ring. `a`, `b` and `c` are the views of `blend`.
fn favor_reliable(blend: ViewBlend, a: BakedView, b: BakedView, c: BakedView, direction: vec3f) -> ViewBlend {
    let reliability = vec3f(
        view_reliability(a, direction), view_reliability(b, direction), view_reliability(c, direction),
    );
    return heaviest_first(ViewBlend(blend.views, blend.weights * reliability));
}

// Drops the views that weigh less than a share of the heaviest. That ghosts less, and saves texture reads.
// `oversize` is the instance's size on screen, over the size that it was baked for.
fn sharpen_weights(weights: vec3f, oversize: f32, parallax: bool, is_ring: bool) -> vec3f {
    // Far past the baked size, blending gains little. Without parallax, a third of the way between views blends.
    let least = select(0.5, mix(0.2, 0.75, smoothstep(1.0, 1.6, oversize)), parallax);
    // A ring's sides are too far apart for anything but a steady blend.
    let kept = max(weights - select(least, 0.0, is_ring) * weights.x, vec3f(0.0));
    return kept / (kept.x + kept.y + kept.z);
}

// From far outside the baked elevations, as from below, the nearest views would tear. The views of the
// opposite direction have the right outline, so two of them are shown from behind. The third view is then
// the nearest one on the eye's own side: see `add_near_side`.
struct Opposite {
    is_shown: bool,
    near_side_weight: f32,
}

// Not for a ring. A card that cannot add the near side takes the opposite views later.
fn opposite_views(grid: Grid, eye: vec4f, radius: f32, adds_near_side: bool) -> Opposite {
    let elevations = asin(clamp(normalize(eye.xyz).y, -1.0, 1.0)) * vec2f(1.0, -1.0);
    let outside = max(max(grid.low - elevations, elevations - grid.high), vec2f(0.0));
    // A near eye sees part of the model from an angle that is nearer to the baked ones.
    let excess = outside.x - 0.5 * eye.w * radius / length(eye.xyz);
    let least = select(3.0, 1.0, adds_near_side) * OPPOSITE_FROM + outside.y;
    return Opposite(excess > least, 1.0 - smoothstep(0.4, 1.3, excess));
}

// ---- The card and its outline ----
//
// A card is laid out in the plane of the heaviest view. Each corner then slides along its ray to the plane
// that faces the eye, so that the card rotates smoothly from view to view.

// The eye that rays come from. Without parallax they are parallel, and for a ring they are level too.
fn ray_eye(eye: vec4f, radius: f32, parallax: bool, is_ring: bool) -> vec4f {
    let is_overhead = abs(eye.x) + abs(eye.z) < 1e-7 * abs(eye.y);
    let level = select(vec3f(eye.x, 0.0, eye.z), vec3f(0.0, 0.0, 1.0), is_overhead);
    let parallel = vec4f(normalize(select(eye.xyz, level, is_ring)) * radius, 0.0);
    return select(parallel, eye, parallax && !is_ring && eye.w > 0.0);
}

// Not of unit length.
fn ray_direction(point: vec3f, eye: vec4f) -> vec3f {
    return eye.xyz - point * eye.w;
}

fn onto_card(baked: BakedView, in_view: vec2f, eye: vec4f) -> vec3f {
    let point = baked.right * in_view.x + baked.up * in_view.y;
    let along = ray_direction(point, eye);
    return point - along * (dot(point, eye.xyz) / max(dot(along, eye.xyz), 0.2 * dot(eye.xyz, eye.xyz)));
}

// The eye in a view's coordinates. An eye behind the view is the same point with every sign reversed.
fn eye_in_view(baked: BakedView, eye: vec4f, is_behind: bool) -> vec4f {
    return vec4f(eye.xyz * view_axes(baked), eye.w) * select(1.0, -1.0, is_behind);
}

// How far texture filtering spreads a silhouette.
fn filter_margin(baked: BakedView, level: f32) -> f32 {
    return baked.texel_size * max(exp2(level), 1.0) * 0.6;
}

// The distance to one of the outline's eight edges, moved out as far as the model overhangs it.
// `edge` is from the file, `eye` from `eye_in_view`, and `blend` is the second view's weight.
fn outline_distance(edge: vec3f, index: u32, eye: vec4f, blend: f32, parallax: bool) -> f32 {
    let angle = f32(index) * radians(45.0);
    let shifts = edge.yz * dot(vec2f(cos(angle), sin(angle)), eye.xy);
    let projected = (edge.x * eye.z - shifts) / max(eye.z - edge.yz * eye.w, vec2f(0.25 * eye.z));
    // A flat view never leaves its own outline. Only the views that are blended in can.
    let blended = edge.x - shifts / max(eye.z, 1e-20) * 2.0 * blend;
    let moved = select(blended, projected, parallax);
    return max(edge.x, max(moved.x, moved.y));
}

// Corner `index` joins edges `index` and `index + 1`. The even one is straight, and the odd one diagonal.
fn outline_corner(index: u32, straight: f32, diagonal: f32) -> vec2f {
    let signs = vec2f(select(1.0, -1.0, index >= 2u && index < 6u), select(1.0, -1.0, index >= 4u));
    let corner = vec2f(straight, diagonal * sqrt(2.0) - straight);
    return signs * select(corner.yx, corner, ((index + 1u) & 3u) < 2u);
}

// An upright card would cast no shadow under a high sun. For the sun, a ring's card leans back until it looks
// as tall as the model is deep. This is how far it moves for each unit of height.
fn ring_lean(baked: BakedView, sun: vec4f) -> vec3f {
    let to_sun = normalize(sun.xyz);
    let size = baked.high - baked.low;
    let most = size.z / size.y;
    let lean = min(max(most - length(to_sun.xz), 0.0) / max(abs(to_sun.y), 1e-3), most);
    return ray_eye(sun, 1.0, false, true).xyz * (-lean * sign(to_sun.y));
}

// Without parallax, one step of `t` goes along `back`, towards the views' cameras. That leads to the very
// point that a texel shows. A point beside it could be under the surface, and so in shadow.
fn flat_stride(direction: vec3f, back: vec3f) -> vec3f {
    return back * (dot(direction, back) / dot(back, back));
}

// ---- Reading a view along a ray ----
//
// A ray is carried into the box that a view shows, where x and y address its cell and z is the baked depth.
// Without parallax the view is read at t = 0, on the card. With it, the depth found there moves t along the
// ray, and the view is read again.

// The box runs from 0 to 1 each way. The ray points at the eye.
struct BoxRay {
    origin: vec3f,
    direction: vec3f,
    // Of the view's cell in the atlas, in texels.
    corner: vec2f,
}

// Sizes are in texels of the top level.
struct MipSelection {
    cell_size: vec2f,
    level: f32,
    texel_side: f32,
}

// What one view's maps hold at a point of the ray. Colours and the normal are premultiplied by coverage.
struct ViewTexels {
    albedo: vec4f,
    normal: vec3f,
    // Where the ray reaches the baked depth.
    t: f32,
    emission: vec3f,
}

// The weighted sum of views. Every value is premultiplied by coverage.
struct AtlasSample {
    albedo: vec4f,
    normal: vec3f,
    t: f32,
    emission: vec3f,
    weight_sum: f32,
}

// What a pixel shows: the means over its covered part.
struct MeanSample {
    albedo: vec3f,
    coverage: f32,
    normal: vec3f,
    t: f32,
    emission: vec3f,
    material: vec4f,
}

// Zero is exact in the GPU's atlas, so that empty texels add nothing when they are filtered.
fn encode_normal(normal: vec3f) -> vec3f {
    return (normal * 127.0 + 128.0) / 255.0;
}

fn decode_normal(encoded: vec3f) -> vec3f {
    return (encoded * 255.0 - 128.0) / 127.0;
}

fn box_ray(baked: BakedView, origin: vec3f, direction: vec3f) -> BoxRay {
    let axes = view_axes(baked);
    let scale = vec3f(1.0, -1.0, 1.0) / (baked.high - baked.low);
    let top_left = vec3f(baked.low.x, baked.high.y, baked.low.z);
    return BoxRay((origin * axes - top_left) * scale, direction * axes * scale, baked.corner);
}

// One step of parallax, given the depth that was read.
fn t_at_depth(ray: BoxRay, depth: f32) -> f32 {
    return (depth - ray.origin.z) * (1.0 / select(ray.direction.z, 1e-20, abs(ray.direction.z) < 1e-20));
}

// The mip level, not clamped, at which a view has one texel to a pixel.
fn ideal_level(baked: BakedView, pixels_per_unit: f32) -> f32 {
    return -log2(baked.texel_size * pixels_per_unit);
}

// Filtering blurs more than a pixel's own box does. A finer level makes up for that.
fn biased_level(level: f32, parallax: bool) -> f32 {
    return level - select(0.6, 0.9, parallax);
}

fn select_mip(cell_size: vec2f, level: f32, coarsest_level: f32) -> MipSelection {
    let whole = clamp(floor(level + 0.5), 0.0, coarsest_level);
    return MipSelection(cell_size, whole, exp2(whole));
}

// The material map is half as large as the others, so it has no level 0.
fn material_mip(mip: MipSelection) -> MipSelection {
    return MipSelection(mip.cell_size, max(mip.level, 1.0) - 1.0, max(mip.texel_side, 2.0));
}

// From 0 to 1 across the cell.
fn cell_point(ray: BoxRay, t: f32) -> vec2f {
    return ray.origin.xy + ray.direction.xy * t;
}

// Where to sample the atlas, in texels. It stays inside the cell, so that views never bleed into each other.
fn atlas_point(ray: BoxRay, t: f32, mip: MipSelection) -> vec2f {
    let inset = vec2f(0.5 * mip.texel_side);
    return ray.corner + clamp(cell_point(ray, t) * mip.cell_size, inset, mip.cell_size - inset);
}

// The weight that a sample would have if the cell had an empty border.
fn border_weight(ray: BoxRay, t: f32, mip: MipSelection) -> f32 {
    let inside = saturate((0.5 - abs(cell_point(ray, t) - 0.5)) * (mip.cell_size / mip.texel_side) + 0.5);
    return inside.x * inside.y;
}

// A view whose surface is `beyond` the t where it was read shows something that is not on the ray.
// A veil has no single surface to miss.
fn parallax_confidence(ray: BoxRay, beyond: f32, mip: MipSelection, softness: f32) -> f32 {
    let miss = ray.direction.xy * beyond * (mip.cell_size / mip.texel_side);
    return 1.0 / (1.0 + 4.0 * dot(miss, miss) * (1.0 - softness));
}

// Adds the texels that one view has at `t`.
fn accumulate_view(
    sum: AtlasSample, texels: ViewTexels, ray: BoxRay, t: f32, mip: MipSelection,
    view_weight: f32, softness: f32, parallax: bool,
) -> AtlasSample {
    let weight = view_weight * select(1.0, parallax_confidence(ray, texels.t - t, mip, softness), parallax);
    let share = weight * border_weight(ray, t, mip);
    return AtlasSample(
        sum.albedo + texels.albedo * share,
        sum.normal + texels.normal * share,
        sum.t + texels.t * (texels.albedo.a * share),
        sum.emission + texels.emission * share,
        sum.weight_sum + weight,
    );
}

// Opposite views give the outline, but show the far side. Where a view of the near side has a surface on the
// ray, as it does of a wall or a trunk, that is in front. `near` was read at `t`.
fn add_near_side(
    far: AtlasSample, near: ViewTexels, ray: BoxRay, t: f32, mip: MipSelection,
    view_weight: f32, softness: f32,
) -> AtlasSample {
    let confidence = parallax_confidence(ray, 0.5 * (near.t - t), mip, softness);
    let share = view_weight * confidence * border_weight(ray, t, mip);
    let kept = 1.0 - share * near.albedo.a;
    let added = share * far.albedo.a;
    return AtlasSample(
        far.albedo * kept + near.albedo * added,
        far.normal * kept + near.normal * added,
        far.t * kept + near.t * near.albedo.a * added,
        far.emission * kept + near.emission * added,
        far.weight_sum,
    );
}

// Magnifying blurs an edge over several pixels. This gain and offset for alpha narrow it again, unless the
// model is a veil. A card that is cut out needs steeper edges than one that is blended.
fn alpha_sharpening(level: f32, edge: f32, softness: f32, is_cut_out: bool) -> vec2f {
    let steepness = select(min(exp2(-level), 4.0), min(exp2(1.5 - 2.0 * level), 16.0), is_cut_out);
    let gain = mix(max(steepness, 1.0), 1.0, softness);
    return vec2f(gain, edge * (1.0 - gain));
}

fn sharpen_alpha(alpha: f32, sharpening: vec2f) -> f32 {
    return saturate(alpha * sharpening.x + sharpening.y);
}

// The material changes slowly, so callers read it from one view.
fn resolve_views(sum: AtlasSample, material: vec4f, sharpening: vec2f) -> MeanSample {
    let scale = 1.0 / max(sum.albedo.a, 1e-12);
    let coverage = sharpen_alpha(sum.albedo.a / sum.weight_sum, sharpening);
    let albedo = saturate(sum.albedo.rgb * scale);
    return MeanSample(albedo, coverage, sum.normal * scale, sum.t * scale, sum.emission * scale, material);
}

// ---- Bending in the wind ----
//
// A mesh's vertices move by `bend * bend_share(rise)`, where `bend` is how far its top has moved. A card stays
// where it is, and grows to hold the bent model. Each ray is moved back by as much as its surface has moved.

// From 0 at the model's lowest point to 1 at its highest. `floor_height` is that of the lowest.
fn rise_at(height: f32, floor_height: f32) -> f32 {
    return 0.5 + 0.5 * height / max(-floor_height, 1e-20);
}

// The part of a bend that lies along a ray, in units of its t. That part changes only the depth.
fn bend_along(bend: vec3f, direction: vec3f) -> f32 {
    return dot(bend, direction) / max(dot(direction, direction), 1e-30);
}

// The rest of it, which shows in the picture.
fn bend_across(bend: vec3f, direction: vec3f) -> vec3f {
    return bend - direction * bend_along(bend, direction);
}

// How far the outline's edge with that unit normal moves out, in the view's plane.
fn bend_margin(baked: BakedView, across: vec3f, normal: vec2f) -> f32 {
    return max(dot(across, baked.right * normal.x + baked.up * normal.y), 0.0);
}

// `across` in a view's cell.
fn bend_shift(baked: BakedView, across: vec3f) -> vec2f {
    return box_ray(baked, across, across).direction.xy;
}

// The ray through the upright model that meets what `ray` meets in the bent one, at that rise.
fn unbent_ray(ray: BoxRay, shift: vec2f, rise: f32) -> BoxRay {
    return BoxRay(ray.origin - vec3f(shift * bend_share(rise), 0.0), ray.direction, ray.corner);
}

// ---- Lighting a mean normal ----
//
// Lighting the mean of many normals is not the mean of their lighting. The mean is short where they disagree.
// They do so in two ways: they fan out round the mean, or some are the others reversed.

// Mean cosines between the normals and the eye, the light and the direction halfway between those.
struct Facing {
    eye: f32,
    light: f32,
    halfway: f32,
    // The share of the light's irradiance that is received.
    irradiance: f32,
    // How much the normals disagree, from 0 to 1, and the share of that which is from their fanning out.
    spread: f32,
    fanning: f32,
}

// Above 0.985, a normal is short only by rounding.
fn normal_spread(normal: vec3f) -> f32 {
    return saturate(0.985 - dot(normal, normal));
}

fn mean_facing(normal: vec3f, reversal: f32, to_eye: vec3f, to_light: vec3f, halfway: vec3f) -> Facing {
    let axis = normal * inverseSqrt(max(dot(normal, normal), 1e-30));
    let cosines = axis * mat3x3f(to_eye, to_light, halfway);
    let spread = normal_spread(normal);
    let agreement = sqrt(1.0 - spread);

    // Fanned out, each cosine is spread evenly over a range round its mean, and then clamped.
    let means = cosines.xy * agreement;
    let half_range = sqrt(spread * max(0.5 * (1.0 - cosines.xy * cosines.xy) + spread, vec2f(0.0))) + 1e-5;
    let overlap = clamp(means + half_range, vec2f(0.0), 2.0 * half_range);
    let fanned = overlap * overlap / (4.0 * half_range) + max(means - half_range, vec2f(0.0));

    // Reversed, only those on the light's side are lit.
    let flipped = cosines * sign(cosines.y);
    let reversed = vec4f(max(flipped.x, 0.0), flipped.yz, (means.y + flipped.y) / 2.0);

    let mixed = mix(vec4f(fanned, cosines.z * agreement, fanned.y), reversed, reversal);
    return Facing(mixed.x, mixed.y, saturate(mixed.z), mixed.w, spread, 1.0 - reversal);
}

// GGX's distribution times height-correlated Smith visibility, times the share of the light received.
// `width` is GGX's alpha, `slant` the cosine between the eye and the halfway direction, and `strength` the
// light's after Fresnel.
fn mean_highlight(width: f32, facing: Facing, slant: f32, strength: f32) -> f32 {
    const pi = radians(180.0);
    let own = width * width;
    let widening = 0.15 * facing.spread;
    let widened = min(own + widening, 1.0);
    let falloff = facing.halfway * facing.halfway * (widened - 1.0) + 1.0;
    let masking = facing.light * sqrt(mix(facing.eye * facing.eye, 1.0, widened))
        + facing.eye * sqrt(mix(facing.light * facing.light, 1.0, widened));
    let of_mean = widened / (pi * falloff * falloff) * 0.5 * facing.irradiance / max(masking, 1e-4);

    // In a wide fan some leaves always face halfway, and shine even if their mean faces away from the light.
    // A solid's edges fan out less, and gain nothing when lit from the front. The weights are fitted.
    let squared_masking = mix(slant * slant, 1.0, own);
    let sheen = slant * slant * min(5.5 * slant, 1.0) / (2.0 * pi * squared_masking);
    let leafiness = saturate(5.0 * facing.spread - 2.0);
    let scattered = saturate(1.75 * facing.spread * facing.spread) * facing.fanning
        * (1.0 - own) * mix(1.0 - slant * slant * slant, 1.0, leafiness);
    // On the mesh each leaf's glint is clipped to white. Spreading it must not bring that light back.
    let unclipped = inverseSqrt(max(strength * inverseSqrt(squared_masking) / (4.0 * pi * own), 1.0));
    let kept = mix(1.0, unclipped * (2.0 - unclipped), widening / (0.2 * own + widening));
    return mix(of_mean, sheen, scattered) * kept;
}
