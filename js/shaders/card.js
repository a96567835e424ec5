// The vertex stage of a card: its corners, and the rays that its fragments read the atlas along.
// A card is an octagon cut to the heaviest view's outline, or one point with POINTS.

import { pose } from "./common.js";
import { maths } from "./maths.js";

/** What both stages of a card know. @param {"in" | "out"} way */
export const cardCommon = (way) => /* glsl */ `
${maths}
${["HIGH", "PARALLAX", "RING"].map(asConstant).join("")}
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
  ${way} vec3 vOrigin1, vDirection1;
#endif
#ifdef PARALLAX
  ${way} vec3 vOrigin2, vDirection2;
  flat ${way} vec2 vCorner2;
#endif
flat ${way} mat3 vViewFromNormal;
flat ${way} vec3 vTint;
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
};

vec4 viewTexel(uint view, uint column) {
  return texelFetch(bakedViews, ivec2(column, view), 0);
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
  return outline_distance(viewTexel(card.view, 4u + edge).xyz, edge, from, vWeight1, IS_PARALLAX);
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
  int listed = min(order, drawLength - 1);
#ifdef SOFT
  listed = drawLength - 1 - listed;
#endif
  Pose pose = poseAt(listed);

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
#if defined(PARALLAX) && !defined(RING)
  uvec3 views = blend.views;
  blend = favor_reliable(blend, bakedView(views.x), bakedView(views.y), bakedView(views.z), toViews);
#endif
  bool addsNearSide = isOpposite && !isPoint;
  uint nearSide = blend.views.x;
  if (addsNearSide) blend = views_around(grid, -toViews, false);
  card.view = blend.views.x;
  card.baked = bakedView(card.view);

  float away = eye.w > 0.0 ? max(-card.centre.z, 0.25 * length(card.centre)) : 1.0;
  mat2x3 axes = card.viewFromModel * mat2x3(card.baked.right, card.baked.up);
  float stretch = sqrt(length(axes[0]) * length(axes[1]));
  float pixelsPerUnit = stretch * abs(projectionMatrix[1][1]) * viewport.w / (2.0 * away);
  float oversize = 2.0 * species.radius * pixelsPerUnit / species.bakedSize;
  blend.weights = sharpen_weights(blend.weights, oversize, IS_PARALLAX, IS_RING) * blending;
  if (addsNearSide) {
    blend.views.yz = uvec2(IS_PARALLAX ? blend.views.y : nearSide, nearSide);
    blend.weights.yz = vec2(IS_PARALLAX ? blend.weights.y : 0.0, opposite.near_side_weight);
  }

  float level = ideal_level(card.baked, pixelsPerUnit);
  vec2 sharpening = alpha_sharpening(level, species.edge, species.softness, !IS_HIGH) * pose.gain;
  vLevel = biased_level(level, IS_PARALLAX);
  vAlphaGain = sharpening.x;
  vAlphaOffset = sharpening.y;
  vWeight1 = blend.weights.y;
  vWeight2 = blend.weights.z;
  vSeed = pose.seed;
  vTint = pose.tint;
  vPresence = meshPresence(pose, species.radius);
  vViewFromNormal = normalMatrix * scaled(pose.rotation, pose.scale.x / pose.scale);

  vec3 origin = shapeCard(card, level);
  vec3 direction = ray_direction(origin, card.rayEye);
  BoxRay ray = box_ray(card.baked, origin, direction);
  vOrigin0 = ray.origin, vDirection0 = ray.direction, vCorners.xy = ray.corner;
  vec3 back = view_axes(card.baked)[2];
#ifndef POINTS
  BakedView second = bakedView(blend.views.y);
  ray = box_ray(second, origin, direction);
  vOrigin1 = ray.origin, vDirection1 = ray.direction, vCorners.zw = ray.corner;
  back = mix(back, view_axes(second)[2], vWeight1);
#endif
#ifdef PARALLAX
  ray = box_ray(bakedView(blend.views.z), origin, direction);
  vOrigin2 = ray.origin, vDirection2 = ray.direction, vCorner2 = ray.corner;
#endif
  vStride = card.viewFromModel * (IS_PARALLAX ? direction : flat_stride(direction, back));
  if (order >= drawLength) gl_Position = NOWHERE;
}
`;
