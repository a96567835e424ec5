// The vertex stage of a card: its corners, and the rays that its fragments read the atlas along.
// A card is an octagon cut to the heaviest view's outline, or one point with POINTS.

import { MAX_TRANSPARENT } from "../transparent.js";
import { TEXELS_PER_VIEW, VIEWS_A_LINE } from "../views.js";
import { pose } from "./common.js";
import { maths } from "./maths.js";

/** What both stages of a card know. @param {"in" | "out"} way */
export const cardCommon = (way) => /* glsl */ `
${maths}
${["HIGH", "PARALLAX", "RING"].map(asConstant).join("")}
// A point is too small to show a curve, so the wind moves it whole.
#if defined(WITH_WIND) && !defined(POINTS)
  #define BENDS
#endif
struct Species {
  vec2 cellSize, uvPerTexel;
  // The base is the height of its lowest point, from its centre.
  float coarsestLevel, radius, base, bakedSize;
  vec4 material;
  float emissionScale, edge, softness, leafiness, reversal;
};
uniform Species species;

// In view space: the point on the card, and one unit of t.
${way} vec3 vOnCard, vStride;
// The BoxRay of each view.
${way} vec3 vOrigin0, vDirection0;
flat ${way} vec4 vCorners;
#ifdef POINTS
  // How the origin and the place in view space change over the point's square.
  flat ${way} vec4 vOriginSteps;
  flat ${way} vec3 vOnCardAcross, vOnCardDown;
#else
  ${way} vec3 vOrigin1, vDirection1, vOrigin2, vDirection2;
  flat ${way} vec2 vCorner2;
#endif
flat ${way} mat3 vViewFromNormal;
flat ${way} vec3 vTint;
#if defined(WITH_OCCLUSION) || defined(BENDS)
  // The model's centre in view space, and what turns vViewFromNormal into the way back from there.
  flat ${way} vec4 vModelFromView;
#endif
#ifdef BENDS
  // How far its top has moved: in the cell, and along the ray.
  flat ${way} vec2 vBendShift;
  flat ${way} float vBendAlong;
#endif
// Single numbers pack in beside the vectors, which keeps within the 15 rows that WebGL promises.
// vSide is -1 if the opposite views are shown. The last ray is then the near side's, and vWeight2 its weight.
flat ${way} float vWeight1, vWeight2, vSide, vLevel, vSeed, vPresence, vAlphaGain, vAlphaOffset;
`;

/** @param {string} flag */
function asConstant(flag) {
  return `#ifdef ${flag}\nconst bool IS_${flag} = true;\n#else\nconst bool IS_${flag} = false;\n#endif\n`;
}

export const cardVertex = /* glsl */ `
${cardCommon("out")}
${pose}
uniform Grid grid;
uniform highp sampler2D bakedViews;
uniform vec4 eye, viewport;
uniform float blending;
uniform uint viewCount;

// A smaller point would fall between pixels, so it is spread this wide and made fainter.
const float LEAST_POINT = 1.5;
const vec4 NOWHERE = vec4(2.0, 2.0, 2.0, 1.0);

struct Card {
  uint view;
  BakedView baked;
  // In the model's space.
  vec4 eye, rayEye;
  vec3 centre;
  mat3 viewFromModel;
  // The part of the bend that shows in the picture.
  vec3 across;
};

#ifdef SOFT
// See transparent.js.
uniform mat4 transparentBoxes[${MAX_TRANSPARENT}];
uniform int transparentCount;
uniform bool isLate;

// In view space.
bool isInFrontOfTransparent(vec3 centre, float radius) {
  bool isInFront = false, isBehind = false;
  for (int index = 0; index < transparentCount; index++) {
    mat4 box = transparentBoxes[index];
    vec4 extent = transpose(box)[3];
    vec3 to = (box * vec4(centre, 1.0)).xyz;
    vec3 from = (box * vec4(centre.xy * (1.0 - eye.w), 0.0, 1.0)).xyz;
    vec3 reach = (extent.xyz + radius) / (abs(to - from) + 1e-9), middle = -from / (to - from + 1e-12);
    vec3 enters = middle - reach, leaves = middle + reach;
    bool overlaps = max(max(enters.x, enters.y), max(enters.z, 0.0)) < min(min(leaves.x, leaves.y), leaves.z);
    // Nothing of the box lies between two points that are beyond the same face.
    bool isClear = extent.w > 0.0 || any(greaterThan(max(min(from, to), -max(from, to)), extent.xyz));
    isInFront = isInFront || (overlaps && isClear);
    isBehind = isBehind || (overlaps && !isClear);
  }
  return isInFront && !isBehind;
}
#endif

vec4 viewTexel(uint view, uint column) {
  return texelFetch(bakedViews, ivec2(view % ${VIEWS_A_LINE}u * ${TEXELS_PER_VIEW}u + column, view / ${VIEWS_A_LINE}u), 0);
}

BakedView bakedView(uint view) {
  vec4 right = viewTexel(view, 0u), up = viewTexel(view, 1u), low = viewTexel(view, 2u);
  return BakedView(right.xyz, low.w, up.xyz, low.xyz, viewTexel(view, 3u).xyz, vec2(right.w, up.w));
}

// A point of the card, in view space.
vec3 placed(Card card, vec3 point) {
#if defined(RING) && defined(CASTER)
  point += ring_lean(card.baked, card.eye) * point.y;
#endif
  return card.centre + card.viewFromModel * point;
}

vec4 projected(vec3 inView) {
  return projectionMatrix * vec4(inView, 1.0);
}

// Seen from above, the foot of a flat card dips below the model's base, and the ground would cut it off.
// This gives a corner the depth of the point where its ray clears the base.
void liftFromGround(Card card, vec3 corner, float sunk) {
  vec3 along = card.eye.w > 0.0 ? card.eye.xyz - corner : normalize(card.eye.xyz) * 2.0 * species.radius;
  float t = along.y > 0.0 ? clamp(sunk / along.y, 0.0, min(species.radius / length(along), 0.5)) : 0.0;
  vec4 lifted = projected(placed(card, corner + along * t));
  if (gl_Position.w > 0.0 && abs(lifted.z) < lifted.w) gl_Position.z = lifted.z / lifted.w * gl_Position.w;
}

#ifdef POINTS
// Makes a square that holds the view's box, and returns the point of the card at its middle.
vec3 shapeCard(Card card, float level) {
  BakedView baked = card.baked;
  vec3 size = baked.high - baked.low;
  vec3 middle = onto_card(baked, (baked.low.xy + baked.high.xy) / 2.0, card.rayEye);
  mat2x3 sides = mat2x3(
    onto_card(baked, vec2(size.x, 0.0), card.rayEye), onto_card(baked, vec2(0.0, -size.y), card.rayEye)
  );
  vOnCard = placed(card, middle);
  mat2x3 sidesInView = mat2x3(placed(card, sides[0]) - card.centre, placed(card, sides[1]) - card.centre);

  vec4 clip = projected(vOnCard);
  vec2 onScreen = clip.xy / clip.w;
  vec2 pixels = viewport.zw * vec2(0.5, -0.5);
  mat2x4 clipSides = mat3x4(projectionMatrix) * sidesInView;
  mat2 pixelsFromBox = mat2(
    (clipSides[0].xy - onScreen * clipSides[0].w) * pixels,
    (clipSides[1].xy - onScreen * clipSides[1].w) * pixels
  ) / clip.w;
  vec2 extent = abs(pixelsFromBox[0]) + abs(pixelsFromBox[1]);
  float spread = max(LEAST_POINT / max(extent.x, extent.y), 1.0);
  vAlphaGain /= spread * spread;
  vAlphaOffset /= spread * spread;
  gl_PointSize = max(extent.x, extent.y) * spread + 1.0;

  // A point whose middle is off the screen would be clipped whole, so it moves in and its picture moves out.
  vec2 inside = clamp(onScreen, -0.9999, 0.9999);
  mat2 boxFromPixels = inverse(pixelsFromBox * spread);
  vOriginSteps = vec4(boxFromPixels[0], boxFromPixels[1]) * gl_PointSize;
  vOnCardAcross = sidesInView * vOriginSteps.xy;
  vOnCardDown = sidesInView * vOriginSteps.zw;
  vec2 shift = boxFromPixels * ((inside - onScreen) * pixels);
  vOnCard += sidesInView * shift;
  gl_Position = clip;
#ifndef CASTER
  liftFromGround(card, middle, species.radius);
#endif
  gl_Position.xy = inside * clip.w;
  vec2 overhang = abs((inside - onScreen) * pixels);
  bool isEdgeOn = abs(determinant(pixelsFromBox)) < 1e-12;
  if (isEdgeOn || max(overhang.x, overhang.y) > gl_PointSize / 2.0) gl_Position = NOWHERE;
  return middle + sides * shift;
}
#else
float edgeDistance(Card card, uint edge) {
  vec4 from = eye_in_view(card.baked, card.rayEye, vSide < 0.0);
  float away = outline_distance(viewTexel(card.view, 4u + edge).xyz, edge, from, vWeight1, IS_PARALLAX);
#ifdef BENDS
  float angle = float(edge) * radians(45.0);
  away += bend_margin(card.baked, card.across, vec2(cos(angle), sin(angle)));
#endif
  return away;
}

// Places this vertex's corner of the octagon, and returns it.
vec3 shapeCard(Card card, float level) {
  uint index = uint(gl_VertexID % CORNERS);
  float margin = filter_margin(card.baked, level);
  float straight = edgeDistance(card, (index + 1u) & 6u) + margin;
  float diagonal = edgeDistance(card, index | 1u) + margin;
  vec3 corner = onto_card(card.baked, outline_corner(index, straight, diagonal), card.rayEye);
  vOnCard = placed(card, corner);
  gl_Position = projected(vOnCard);
#ifndef PARALLAX
  liftFromGround(card, corner, species.base - margin - corner.y);
#endif
  return corner;
}
#endif

void main() {
#ifdef POINTS
  const bool isPoint = true;
  int order = gl_VertexID;
#else
  const bool isPoint = false;
  int order = gl_InstanceID * BUNDLE + gl_VertexID / CORNERS;
#endif
  int listed = min(order, drawRange.y - 1);
#ifdef SOFT
  listed = drawRange.y - 1 - listed;
#endif
  Pose pose = poseAt(listed);
  vPresence = meshPresences(pose).x;
#if defined(WITH_WIND) && defined(POINTS)
  pose.centre += pose.bend * bend_share(0.6);
#endif
#ifdef CLIPS
  uint firstCell = viewCount * pose_at(uint(pose.clip.x), uint(pose.clip.y), pose.clip.z > 0.0, pose.progress);
#else
  const uint firstCell = 0u;
#endif

  Card card;
  vec3 toEye = eye.xyz - pose.centre * eye.w;
  if (toEye == vec3(0.0)) toEye.z = 1e-6;
  card.eye = vec4(toEye * pose.rotation / pose.scale, eye.w);
  card.rayEye = ray_eye(card.eye, species.radius, IS_PARALLAX, IS_RING);
  card.centre = (modelViewMatrix * vec4(pose.centre, 1.0)).xyz;
  card.viewFromModel = mat3(modelViewMatrix) * scaled(pose.rotation, pose.scale);

  Opposite opposite = opposite_views(grid, card.eye, species.radius, !isPoint);
  bool isOpposite = !IS_RING && opposite.is_shown;
  vSide = isOpposite ? -1.0 : 1.0;
  // A point shows no near side, so it needs no views from the eye's own side.
  vec3 toViews = normalize(card.eye.xyz) * (isPoint ? vSide : 1.0);
  ViewBlend blend = views_around(grid, toViews, IS_RING);
  blend.views += firstCell;
#if defined(PARALLAX) && !defined(RING)
  uvec3 views = blend.views;
  blend = favor_reliable(blend, bakedView(views.x), bakedView(views.y), bakedView(views.z), toViews);
#endif
  bool addsNearSide = isOpposite && !isPoint;
  uint nearSide = blend.views.x;
  if (addsNearSide) {
    blend = views_around(grid, -toViews, false);
    blend.views += firstCell;
  }
  card.view = blend.views.x;
  card.baked = bakedView(card.view);

  float away = eye.w > 0.0 ? max(-card.centre.z, 0.25 * length(card.centre)) : 1.0;
  mat2x3 axes = card.viewFromModel * mat2x3(card.baked.right, card.baked.up);
  float stretch = sqrt(length(axes[0]) * length(axes[1]));
  float pixelsPerUnit = stretch * abs(projectionMatrix[1][1]) * viewport.w / (2.0 * away);
  float oversize = 2.0 * species.radius * pixelsPerUnit / species.bakedSize;
  blend.weights = sharpen_weights(blend.weights, oversize, IS_PARALLAX, IS_RING) * blending;
  if (addsNearSide) {
    blend.views.z = nearSide;
    blend.weights.z = opposite.near_side_weight;
  }

  float level = ideal_level(card.baked, pixelsPerUnit);
  vec2 sharpening = alpha_sharpening(level, species.edge, species.softness, !IS_HIGH) * pose.gain;
  vLevel = biased_level(level, IS_PARALLAX);
  vAlphaGain = sharpening.x;
  vAlphaOffset = sharpening.y;
  vWeight1 = blend.weights.y;
  vWeight2 = blend.weights.z;
  vSeed = pose.seed;
  vTint = vec3(uvec3(pose.packedTint) >> uvec3(0, 8, 16) & 255u) / 255.0;
  vViewFromNormal = normalMatrix * scaled(pose.rotation, pose.scale.x / pose.scale);
#if defined(WITH_OCCLUSION) || defined(BENDS)
  vModelFromView = vec4(card.centre, 1.0 / pose.scale.x);
#endif
#ifdef BENDS
  vec3 bend = pose.bend * pose.rotation / pose.scale;
  card.across = bend_across(bend, card.rayEye.xyz);
  vBendShift = bend_shift(card.baked, card.across);
  vBendAlong = bend_along(bend, card.rayEye.xyz);
#endif

  vec3 origin = shapeCard(card, level);
  vec3 direction = ray_direction(origin, card.rayEye);
  BoxRay ray = box_ray(card.baked, origin, direction);
  vOrigin0 = ray.origin, vDirection0 = ray.direction, vCorners.xy = ray.corner;
  vec3 back = view_axes(card.baked)[2];
#ifndef POINTS
  BakedView second = bakedView(blend.views.y);
  ray = box_ray(second, origin, direction);
  vOrigin1 = ray.origin, vDirection1 = ray.direction, vCorners.zw = ray.corner;
  BakedView third = bakedView(blend.views.z);
  back += (view_axes(second)[2] - back) * vWeight1 + (view_axes(third)[2] - back) * (addsNearSide ? 0.0 : vWeight2);
  ray = box_ray(third, origin, direction);
  vOrigin2 = ray.origin, vDirection2 = ray.direction, vCorner2 = ray.corner;
#endif
  vStride = card.viewFromModel * (IS_PARALLAX ? direction : flat_stride(direction, back));
  if (order >= drawRange.y) gl_Position = NOWHERE;
#ifdef SOFT
  float radius = species.radius * length(card.viewFromModel[1]);
  if (isInFrontOfTransparent(card.centre, radius) != isLate) gl_Position = NOWHERE;
#endif
}
`;
