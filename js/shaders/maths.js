// Generated from impostors/drawing/maths.wgsl by scripts/generate_glsl.py. Do not edit.

export const maths = /* glsl */ `
struct Wind {
vec2 direction;
vec2 origin;
float speed;
float gustiness;
float span;
float travel;
float clock;
};
struct BakedView {
vec3 right;
float texel_size;
vec3 up;
vec3 low;
vec3 high;
vec2 corner;
};
struct Grid {
uint rows;
uint widest_row;
uint widest;
float low;
float high;
};
struct ViewBlend {
uvec3 views;
vec3 weights;
};
struct GridRow {
uint first_view;
uint quarter;
};
struct Opposite {
bool is_shown;
float near_side_weight;
};
struct BoxRay {
vec3 origin;
vec3 direction;
vec2 corner;
};
struct MipSelection {
vec2 cell_size;
float level;
float texel_side;
};
struct ViewTexels {
vec4 albedo;
vec3 normal;
float t;
vec3 emission;
};
struct AtlasSample {
vec4 albedo;
vec3 normal;
float t;
vec3 emission;
float weight_sum;
};
struct MeanSample {
vec3 albedo;
float coverage;
vec3 normal;
float t;
vec3 emission;
vec4 material;
};
struct Facing {
float eye;
float light;
float halfway;
float irradiance;
float spread;
float fanning;
};
const vec4 WAVES_ALONG = vec4(13.0, 17.0, 29.0, 47.0);
const vec4 WAVES_ACROSS = vec4(4.0, -7.0, 13.0, -22.0);
const vec4 WAVE_WEIGHTS = vec4(0.3, 0.35, 0.2, 0.15);
const float CLOCK_SECONDS = 256.0;
const float MOST_LEAN = 0.6;
const float HALF_LEAN_SPEED = 15.0;
const vec2 SWINGS = vec2(0.33, 0.25);
const float OPPOSITE_FROM = 0.07;
vec2 wind_place(Wind wind, vec2 position) {
vec2 across_2 = vec2(-(wind.direction.y), wind.direction.x);
return (wind.origin + (vec2(dot(position, wind.direction), dot(position, across_2)) / vec2(wind.span)));
}
vec4 gust_phases(Wind wind_1, vec2 place) {
return (6.2831855 * fract(((WAVES_ALONG * (place.x - wind_1.travel)) + (WAVES_ACROSS * place.y))));
}
float gust_factor(Wind wind_2, vec2 place_1) {
vec4 _e3 = gust_phases(wind_2, place_1);
return (1.0 + (wind_2.gustiness * dot(sin(_e3), WAVE_WEIGHTS)));
}
vec2 wind_lean(Wind wind_3, vec2 position_1, float height, float sway) {
vec2 _e4 = wind_place(wind_3, position_1);
float root = sqrt(max(height, 0.1));
float _e10 = gust_factor(wind_3, _e4);
float push = ((sway * wind_3.speed) * _e10);
float lean = ((MOST_LEAN * push) / (push + ((HALF_LEAN_SPEED * root) * sqrt(root))));
vec2 cycles = floor((((CLOCK_SECONDS / root) * vec2(1.0, 0.79)) + vec2(0.5)));
vec2 ripples = sin((6.2831855 * fract(((_e4.x * vec2(89.0, -53.0)) + (_e4.y * vec2(61.0, 97.0))))));
vec2 swings = sin((6.2831855 * fract((((cycles * wind_3.clock) + ripples) + (0.7 * ripples.yx)))));
vec2 own = (lean * (vec2(1.0, 0.0) + ((SWINGS * wind_3.gustiness) * swings)));
return ((wind_3.direction * own.x) + (vec2(-(wind_3.direction.y), wind_3.direction.x) * own.y));
}
float bend_share(float rise) {
return (clamp(rise, 0.0, 1.0) * clamp(rise, 0.0, 1.0));
}
ViewBlend heaviest_first(ViewBlend blend) {
ViewBlend sorted = ViewBlend(uvec3(0u), vec3(0.0));
bool local = false;
sorted = blend;
if ((blend.weights.y > blend.weights.x)) {
local = (blend.weights.y >= blend.weights.z);
} else {
local = false;
}
bool _e15 = local;
if (_e15) {
sorted = ViewBlend(blend.views.yzx, blend.weights.yzx);
} else {
if ((blend.weights.z > blend.weights.x)) {
sorted = ViewBlend(blend.views.zxy, blend.weights.zxy);
}
}
float _e33 = sorted.weights.z;
float _e36 = sorted.weights.y;
if ((_e33 > _e36)) {
uvec3 _e39 = sorted.views;
vec3 _e42 = sorted.weights;
sorted = ViewBlend(_e39.xzy, _e42.xzy);
}
ViewBlend _e45 = sorted;
return _e45;
}
uint views_in_narrower_rows(uint quarter) {
return ((quarter == 0u) ? 0u : (1u + ((2u * quarter) * (quarter - 1u))));
}
GridRow grid_row(Grid grid, uint row) {
uint widest = (grid.widest >> 2u);
uint quarter_1 = (widest - (max(row, grid.widest_row) - min(row, grid.widest_row)));
uint _e11 = views_in_narrower_rows(quarter_1);
uint _e14 = views_in_narrower_rows((widest + 1u));
uint _e15 = views_in_narrower_rows(widest);
uint _e19 = views_in_narrower_rows((quarter_1 + 1u));
uint narrowing = ((_e14 + _e15) - _e19);
uint _e23 = views_in_narrower_rows((widest - grid.widest_row));
return GridRow((((row <= grid.widest_row) ? _e11 : narrowing) - _e23), quarter_1);
}
uint view_in_row(GridRow row_1, uint face, uint place_2) {
uint along = ((face * row_1.quarter) + place_2);
return (row_1.first_view + ((along >= (4u * row_1.quarter)) ? 0u : along));
}
ViewBlend views_around(Grid grid_1, vec3 direction, bool is_ring) {
ViewBlend blend_1 = ViewBlend(uvec3(0u), vec3(0.0));
bool is_vertical = ((abs(direction.x) + abs(direction.z)) < 1e-7);
float azimuth = fract((atan(direction.x, (is_vertical ? 1.0 : direction.z)) / 6.2831855));
if (is_ring) {
float along_1 = (azimuth * float(grid_1.widest));
uvec3 sides = (uvec3(uint(along_1)) + uvec3(0u, 1u, 0u));
uvec3 wrapped = (sides - (grid_1.widest * uvec3(greaterThanEqual(sides, uvec3(grid_1.widest)))));
blend_1 = ViewBlend(wrapped, vec3((1.0 - fract(along_1)), fract(along_1), 0.0));
} else {
float elevation = asin(clamp(direction.y, -1.0, 1.0));
float down = (clamp(((grid_1.high - elevation) / (grid_1.high - grid_1.low)), 0.0, 1.0) * float((grid_1.rows - 1u)));
uint upper = min(uint(down), (grid_1.rows - 2u));
bool widens = (upper < grid_1.widest_row);
GridRow _e70 = grid_row(grid_1, (upper + uint(!(widens))));
GridRow _e73 = grid_row(grid_1, (upper + uint(widens)));
float to_wide = (widens ? (down - float(upper)) : (1.0 - (down - float(upper))));
uint face_1 = min(uint((azimuth * 4.0)), 3u);
float along_2 = (((azimuth * 4.0) - float(face_1)) * (float(_e70.quarter) + to_wide));
uint place_3 = min(uint(along_2), _e70.quarter);
float past = (along_2 - float(place_3));
uint _e101 = view_in_row(_e70, face_1, (place_3 + 1u));
uint _e102 = view_in_row(_e73, face_1, place_3);
uint third = ((past <= to_wide) ? _e102 : _e101);
uint _e105 = view_in_row(_e70, face_1, place_3);
uint _e108 = view_in_row(_e73, face_1, (place_3 + 1u));
blend_1 = ViewBlend(uvec3(_e105, _e108, third), vec3((1.0 - max(to_wide, past)), min(to_wide, past), abs((to_wide - past))));
}
ViewBlend _e118 = blend_1;
ViewBlend _e119 = heaviest_first(_e118);
return _e119;
}
uint pose_at(uint first, uint count, bool loops, float progress) {
uint looped = uint(((fract(progress) * float(count)) + 0.5));
uint once = uint(((clamp(progress, 0.0, 1.0) * float((count - 1u))) + 0.5));
return (first + (loops ? ((looped >= count) ? 0u : looped) : once));
}
mat3 view_axes(BakedView baked) {
return mat3(baked.right, baked.up, cross(baked.right, baked.up));
}
float view_reliability(BakedView baked_1, vec3 direction_1) {
mat3 _e2 = view_axes(baked_1);
vec3 ray_8 = (abs((direction_1 * _e2)) / (baked_1.high - baked_1.low));
float excess = max(((max(ray_8.x, ray_8.y) / max(ray_8.z, 1e-20)) - 0.5), 0.0);
return (1.0 / (1.0 + ((16.0 * excess) * excess)));
}
ViewBlend favor_reliable(ViewBlend blend_2, BakedView a, BakedView b, BakedView c, vec3 direction_2) {
float _e5 = view_reliability(a, direction_2);
float _e6 = view_reliability(b, direction_2);
float _e7 = view_reliability(c, direction_2);
vec3 reliability = vec3(_e5, _e6, _e7);
ViewBlend _e13 = heaviest_first(ViewBlend(blend_2.views, (blend_2.weights * reliability)));
return _e13;
}
vec3 sharpen_weights(vec3 weights, float oversize, bool parallax, bool is_ring_1) {
float least = (parallax ? mix(0.2, 0.75, smoothstep(1.0, 1.6, oversize)) : 0.5);
vec3 kept = max((weights - vec3(((is_ring_1 ? 0.0 : least) * weights.x))), vec3(0.0));
return (kept / vec3(((kept.x + kept.y) + kept.z)));
}
Opposite opposite_views(Grid grid_2, vec4 eye, float radius, bool adds_near_side) {
vec2 elevations = (asin(clamp(normalize(eye.xyz).y, -1.0, 1.0)) * vec2(1.0, -1.0));
vec2 outside = max(max((vec2(grid_2.low) - elevations), (elevations - vec2(grid_2.high))), vec2(0.0));
float excess_1 = (outside.x - (((0.5 * eye.w) * radius) / length(eye.xyz)));
float least_1 = (((adds_near_side ? 1.0 : 3.0) * OPPOSITE_FROM) + outside.y);
return Opposite((excess_1 > least_1), (1.0 - smoothstep(0.4, 1.3, excess_1)));
}
vec4 ray_eye(vec4 eye_1, float radius_1, bool parallax_1, bool is_ring_2) {
bool local_1 = false;
bool local_2 = false;
bool is_overhead = ((abs(eye_1.x) + abs(eye_1.z)) < (1e-7 * abs(eye_1.y)));
vec3 level_4 = (is_overhead ? vec3(0.0, 0.0, 1.0) : vec3(eye_1.x, 0.0, eye_1.z));
vec4 parallel = vec4((normalize((is_ring_2 ? level_4 : eye_1.xyz)) * radius_1), 0.0);
if (parallax_1) {
local_1 = !(is_ring_2);
} else {
local_1 = false;
}
bool _e33 = local_1;
if (_e33) {
local_2 = (eye_1.w > 0.0);
} else {
local_2 = false;
}
bool _e40 = local_2;
return (_e40 ? eye_1 : parallel);
}
vec3 ray_direction(vec3 point, vec4 eye_2) {
return (eye_2.xyz - (point * eye_2.w));
}
vec3 onto_card(BakedView baked_2, vec2 in_view, vec4 eye_3) {
vec3 point_1 = ((baked_2.right * in_view.x) + (baked_2.up * in_view.y));
vec3 _e10 = ray_direction(point_1, eye_3);
return (point_1 - (_e10 * (dot(point_1, eye_3.xyz) / max(dot(_e10, eye_3.xyz), (0.2 * dot(eye_3.xyz, eye_3.xyz))))));
}
vec4 eye_in_view(BakedView baked_3, vec4 eye_4, bool is_behind) {
mat3 _e4 = view_axes(baked_3);
return (vec4((eye_4.xyz * _e4), eye_4.w) * (is_behind ? -1.0 : 1.0));
}
float filter_margin(BakedView baked_4, float level) {
return ((baked_4.texel_size * max(exp2(level), 1.0)) * 0.6);
}
float outline_distance(vec3 edge, uint index, vec4 eye_5, float blend_3, bool parallax_2) {
float angle = (float(index) * 0.7853982);
vec2 shifts = (edge.yz * dot(vec2(cos(angle), sin(angle)), eye_5.xy));
vec2 projected = ((vec2((edge.x * eye_5.z)) - shifts) / max((vec2(eye_5.z) - (edge.yz * eye_5.w)), vec2((0.25 * eye_5.z))));
vec2 blended = (vec2(edge.x) - (((shifts / vec2(max(eye_5.z, 1e-20))) * 2.0) * blend_3));
vec2 moved = (parallax_2 ? projected : blended);
return max(edge.x, max(moved.x, moved.y));
}
vec2 outline_corner(uint index_1, float straight, float diagonal) {
bool local_3 = false;
if ((index_1 >= 2u)) {
local_3 = (index_1 < 6u);
} else {
local_3 = false;
}
bool _e10 = local_3;
vec2 signs = vec2((_e10 ? -1.0 : 1.0), ((index_1 >= 4u) ? -1.0 : 1.0));
vec2 corner = vec2(straight, ((diagonal * 1.4142135) - straight));
return (signs * ((((index_1 + 1u) & 3u) < 2u) ? corner : corner.yx));
}
vec3 ring_lean(BakedView baked_5, vec4 sun) {
vec3 to_sun = normalize(sun.xyz);
vec3 size = (baked_5.high - baked_5.low);
float most = (size.z / size.y);
float lean_1 = min((max((most - length(to_sun.xz)), 0.0) / max(abs(to_sun.y), 0.001)), most);
vec4 _e24 = ray_eye(sun, 1.0, false, true);
return (_e24.xyz * (-(lean_1) * sign(to_sun.y)));
}
vec3 flat_stride(vec3 direction_3, vec3 back) {
return (back * (dot(direction_3, back) / dot(back, back)));
}
vec3 encode_normal(vec3 normal) {
return (((normal * 127.0) + vec3(128.0)) / vec3(255.0));
}
vec3 decode_normal(vec3 encoded) {
return (((encoded * 255.0) - vec3(128.0)) / vec3(127.0));
}
BoxRay box_ray(BakedView baked_6, vec3 origin, vec3 direction_4) {
mat3 _e3 = view_axes(baked_6);
vec3 scale = (vec3(1.0, -1.0, 1.0) / (baked_6.high - baked_6.low));
vec3 top_left = vec3(baked_6.low.x, baked_6.high.y, baked_6.low.z);
return BoxRay((((origin * _e3) - top_left) * scale), ((direction_4 * _e3) * scale), baked_6.corner);
}
float t_at_depth(BoxRay ray, float depth) {
return ((depth - ray.origin.z) * (1.0 / ((abs(ray.direction.z) < 1e-20) ? 1e-20 : ray.direction.z)));
}
float ideal_level(BakedView baked_7, float pixels_per_unit) {
return -(log2((baked_7.texel_size * pixels_per_unit)));
}
float biased_level(float level_1, bool parallax_3) {
return (level_1 - (parallax_3 ? 0.9 : 0.6));
}
MipSelection select_mip(vec2 cell_size, float level_2, float coarsest_level) {
float whole = clamp(floor((level_2 + 0.5)), 0.0, coarsest_level);
return MipSelection(cell_size, whole, exp2(whole));
}
MipSelection material_mip(MipSelection mip) {
return MipSelection(mip.cell_size, (max(mip.level, 1.0) - 1.0), max(mip.texel_side, 2.0));
}
vec2 cell_point(BoxRay ray_1, float t) {
return (ray_1.origin.xy + (ray_1.direction.xy * t));
}
vec2 atlas_point(BoxRay ray_2, float t_1, MipSelection mip_1) {
vec2 inset = vec2((0.5 * mip_1.texel_side));
vec2 _e8 = cell_point(ray_2, t_1);
return (ray_2.corner + clamp((_e8 * mip_1.cell_size), inset, (mip_1.cell_size - inset)));
}
float border_weight(BoxRay ray_3, float t_2, MipSelection mip_2) {
vec2 _e3 = cell_point(ray_3, t_2);
vec2 inside = clamp((((vec2(0.5) - abs((_e3 - vec2(0.5)))) * (mip_2.cell_size / vec2(mip_2.texel_side))) + vec2(0.5)), vec2(0.0), vec2(1.0));
return (inside.x * inside.y);
}
float parallax_confidence(BoxRay ray_4, float beyond, MipSelection mip_3, float softness) {
vec2 miss = ((ray_4.direction.xy * beyond) * (mip_3.cell_size / vec2(mip_3.texel_side)));
return (1.0 / (1.0 + ((4.0 * dot(miss, miss)) * (1.0 - softness))));
}
AtlasSample accumulate_view(AtlasSample sum, ViewTexels texels, BoxRay ray_5, float t_3, MipSelection mip_4, float view_weight, float softness_1, bool parallax_4) {
float _e10 = parallax_confidence(ray_5, (texels.t - t_3), mip_4, softness_1);
float weight = (view_weight * (parallax_4 ? _e10 : 1.0));
float _e14 = border_weight(ray_5, t_3, mip_4);
float share = (weight * _e14);
return AtlasSample((sum.albedo + (texels.albedo * share)), (sum.normal + (texels.normal * share)), (sum.t + (texels.t * (texels.albedo.w * share))), (sum.emission + (texels.emission * share)), (sum.weight_sum + weight));
}
AtlasSample add_near_side(AtlasSample far, ViewTexels near, BoxRay ray_6, float t_4, MipSelection mip_5, float view_weight_1, float softness_2) {
float _e11 = parallax_confidence(ray_6, (0.5 * (near.t - t_4)), mip_5, softness_2);
float _e13 = border_weight(ray_6, t_4, mip_5);
float share_1 = ((view_weight_1 * _e11) * _e13);
float kept_1 = (1.0 - (share_1 * near.albedo.w));
float added = (share_1 * far.albedo.w);
return AtlasSample(((far.albedo * kept_1) + (near.albedo * added)), ((far.normal * kept_1) + (near.normal * added)), ((far.t * kept_1) + ((near.t * near.albedo.w) * added)), ((far.emission * kept_1) + (near.emission * added)), far.weight_sum);
}
vec2 alpha_sharpening(float level_3, float edge_1, float softness_3, bool is_cut_out) {
float steepness = (is_cut_out ? min(exp2((1.5 - (2.0 * level_3))), 16.0) : min(exp2(-(level_3)), 4.0));
float gain = mix(max(steepness, 1.0), 1.0, softness_3);
return vec2(gain, (edge_1 * (1.0 - gain)));
}
float sharpen_alpha(float alpha, vec2 sharpening) {
return clamp(((alpha * sharpening.x) + sharpening.y), 0.0, 1.0);
}
MeanSample resolve_views(AtlasSample sum_1, vec4 material, vec2 sharpening_1) {
float scale_1 = (1.0 / max(sum_1.albedo.w, 1e-12));
float _e13 = sharpen_alpha((sum_1.albedo.w / sum_1.weight_sum), sharpening_1);
vec3 albedo = clamp((sum_1.albedo.xyz * scale_1), vec3(0.0), vec3(1.0));
return MeanSample(albedo, _e13, (sum_1.normal * scale_1), (sum_1.t * scale_1), (sum_1.emission * scale_1), material);
}
float rise_at(float height_1, float floor_height) {
return (0.5 + ((0.5 * height_1) / max(-(floor_height), 1e-20)));
}
float bend_along(vec3 bend, vec3 direction_5) {
return (dot(bend, direction_5) / max(dot(direction_5, direction_5), 1e-30));
}
vec3 bend_across(vec3 bend_1, vec3 direction_6) {
float _e2 = bend_along(bend_1, direction_6);
return (bend_1 - (direction_6 * _e2));
}
float bend_margin(BakedView baked_8, vec3 across, vec2 normal_1) {
return max(dot(across, ((baked_8.right * normal_1.x) + (baked_8.up * normal_1.y))), 0.0);
}
vec2 bend_shift(BakedView baked_9, vec3 across_1) {
BoxRay _e2 = box_ray(baked_9, across_1, across_1);
return _e2.direction.xy;
}
BoxRay unbent_ray(BoxRay ray_7, vec2 shift, float rise_1) {
float _e4 = bend_share(rise_1);
return BoxRay((ray_7.origin - vec3((shift * _e4), 0.0)), ray_7.direction, ray_7.corner);
}
float normal_spread(vec3 normal_2) {
return clamp((0.985 - dot(normal_2, normal_2)), 0.0, 1.0);
}
Facing mean_facing(vec3 normal_3, float reversal, vec3 to_eye, vec3 to_light, vec3 halfway) {
vec3 axis = (normal_3 * inversesqrt(max(dot(normal_3, normal_3), 1e-30)));
vec3 cosines = (axis * mat3(to_eye, to_light, halfway));
float _e12 = normal_spread(normal_3);
float agreement = sqrt((1.0 - _e12));
vec2 means = (cosines.xy * agreement);
vec2 half_range = (sqrt((_e12 * max(((0.5 * (vec2(1.0) - (cosines.xy * cosines.xy))) + vec2(_e12)), vec2(0.0)))) + vec2(1e-5));
vec2 overlap = clamp((means + half_range), vec2(0.0), (2.0 * half_range));
vec2 fanned = (((overlap * overlap) / (4.0 * half_range)) + max((means - half_range), vec2(0.0)));
vec3 flipped = (cosines * sign(cosines.y));
vec4 reversed = vec4(max(flipped.x, 0.0), flipped.yz, ((means.y + flipped.y) / 2.0));
vec4 mixed = mix(vec4(fanned, (cosines.z * agreement), fanned.y), reversed, reversal);
return Facing(mixed.x, mixed.y, clamp(mixed.z, 0.0, 1.0), mixed.w, _e12, (1.0 - reversal));
}
float mean_highlight(float width, Facing facing, float slant, float strength) {
float own_1 = (width * width);
float widening = (0.15 * facing.spread);
float widened = min((own_1 + widening), 1.0);
float falloff = (((facing.halfway * facing.halfway) * (widened - 1.0)) + 1.0);
float masking = ((facing.light * sqrt(mix((facing.eye * facing.eye), 1.0, widened))) + (facing.eye * sqrt(mix((facing.light * facing.light), 1.0, widened))));
float of_mean = ((((widened / ((3.1415927 * falloff) * falloff)) * 0.5) * facing.irradiance) / max(masking, 0.0001));
float squared_masking = mix((slant * slant), 1.0, own_1);
float sheen = (((slant * slant) * min((5.5 * slant), 1.0)) / (6.2831855 * squared_masking));
float leafiness = clamp(((5.0 * facing.spread) - 2.0), 0.0, 1.0);
float scattered = (((clamp(((1.75 * facing.spread) * facing.spread), 0.0, 1.0) * facing.fanning) * (1.0 - own_1)) * mix((1.0 - ((slant * slant) * slant)), 1.0, leafiness));
float unclipped = inversesqrt(max(((strength * inversesqrt(squared_masking)) / (12.566371 * own_1)), 1.0));
float kept_2 = mix(1.0, (unclipped * (2.0 - unclipped)), (widening / ((0.2 * own_1) + widening)));
return (mix(of_mean, sheen, scattered) * kept_2);
}
`;
