// The vertex stage of a card: its corners, and the rays that its fragments read the atlas along.
//
// A card is an octagon cut to the nearest view's outline, or one point with POINTS. It is laid out in that
// view's plane, and slid along its rays to the plane that faces the eye, so that it turns smoothly.

import { grid } from "./grid.js";
import { pose } from "./pose.js";
import { varyings } from "./varyings.js";

export const cardVertex = /* glsl */ `
${grid}
${pose}
${varyings("out")}
uniform Grid grid;
uniform highp sampler2D bakedViews;
uniform vec4 eye;
uniform vec4 viewport;
uniform float blending;

// Filtering blurs more than a pixel's own box does; this takes that back.
#ifdef PARALLAX
  const float LEVEL_BIAS = -0.9;
#else
  const float LEVEL_BIAS = -0.6;
#endif
// A smaller point would fall between pixels, so it is spread this wide and made fainter.
const float LEAST_POINT = 1.5;
const vec4 NOWHERE = vec4(2.0, 2.0, 2.0, 1.0);

struct BakedView {
  // Takes a point about the model's centre into the view's box.
  mat3x4 box;
  vec2 corner;
  float texelSize;
};

struct Card {
  int view;
  BakedView baked;
  mat3 axes;
  // In the model's space: the true eye, and the one that rays come from.
  vec4 eye;
  vec4 looking;
  vec3 centre;
  mat3 viewFromModel;
};

BakedView bakedView(int view) {
  vec4 cell = texelFetch(bakedViews, ivec2(3, view), 0);
  mat3x4 box = mat3x4(
    texelFetch(bakedViews, ivec2(0, view), 0),
    texelFetch(bakedViews, ivec2(1, view), 0),
    texelFetch(bakedViews, ivec2(2, view), 0)
  );
  return BakedView(box, cell.xy, cell.z);
}

// Without parallax rays are parallel, and for a ring they are level too.
vec4 lookingEye(vec4 modelEye) {
#ifdef RING
  bool isOverhead = abs(modelEye.x) + abs(modelEye.z) < 1e-7 * abs(modelEye.y);
  modelEye = vec4(isOverhead ? vec3(0.0, 0.0, 1.0) : modelEye.xyz * vec3(1.0, 0.0, 1.0), 0.0);
#endif
#ifdef PARALLAX
  if (modelEye.w > 0.0) return modelEye;
#endif
  return vec4(normalize(modelEye.xyz) * species.radius, 0.0);
}

// Drops the views that weigh less than a share of the heaviest. That ghosts less, and spares lookups.
vec3 sharpened(vec3 weights, float size) {
#if defined(RING)
  // A ring's sides are too far apart for anything but a steady blend.
  float least = 0.0;
#elif defined(PARALLAX)
  float least = mix(0.2, 0.75, smoothstep(1.0, 1.6, size / max(species.bakedSize, 1.0)));
#else
  float least = 0.75;
#endif
  vec3 kept = max(weights - least * weights.x, 0.0);
  return kept / (kept.x + kept.y + kept.z);
}

// Magnifying blurs an edge over several pixels. A gain and an offset narrow it again, unless it is a veil's.
vec2 firming(float level) {
#ifdef HIGH
  float steepness = clamp(exp2(-level), 1.0, 4.0);
#else
  float steepness = clamp(exp2(1.5 - 2.0 * level), 1.0, 16.0);
#endif
  float gain = mix(steepness, 1.0, species.softness);
  return vec2(gain, species.edge * (1.0 - gain));
}

vec3 ontoCard(Card card, vec2 inPlane) {
  vec3 point = card.axes * vec3(inPlane, 0.0);
  vec3 facing = card.looking.xyz;
  vec3 along = facing - point * card.looking.w;
  return point - along * (dot(point, facing) / max(dot(along, facing), 0.2 * dot(facing, facing)));
}

// A point of the card, in view space.
vec3 placed(Card card, vec3 point) {
#if defined(RING) && defined(CASTER)
  // An upright card would cast no shadow under a high sun. It leans until it looks as tall as it is deep.
  vec3 sun = normalize(card.eye.xyz);
  float depthOverHeight = length(card.baked.box[1].xyz) / length(card.baked.box[2].xyz);
  float lean = min(max(depthOverHeight - length(sun.xz), 0.0) / max(abs(sun.y), 1e-3), depthOverHeight);
  point -= normalize(card.looking.xyz) * (lean * sign(sun.y) * point.y);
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
  float most = min(species.radius / length(along), 0.5);
  float strides = along.y > 0.0 ? clamp(sunk / along.y, 0.0, most) : 0.0;
  vec4 lifted = projected(placed(card, corner + along * strides));
  if (gl_Position.w > 0.0 && abs(lifted.z) < lifted.w) gl_Position.z = lifted.z / lifted.w * gl_Position.w;
}

#ifdef POINTS
// Makes a square that holds the view's box, and returns the point of the card at its middle.
vec3 shapePoint(Card card) {
  mat3x4 box = card.baked.box;
  vec2 size = vec2(1.0, -1.0) / vec2(length(box[0].xyz), length(box[1].xyz));
  vec3 middle = ontoCard(card, (0.5 - vec2(box[0].w, box[1].w)) * size);
  mat2x3 sides = mat2x3(ontoCard(card, vec2(size.x, 0.0)), ontoCard(card, vec2(0.0, size.y)));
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
  vCoverageGain /= spread * spread;
  vCoverageOffset /= spread * spread;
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
// An edge of the outline, moved out as far as the model overhangs it from the eye: see docs/format.md.
vec3 outlineEdge(Card card, int number, float margin) {
  vec3 edge = texelFetch(bakedViews, ivec2(4 + number % CORNERS, card.view), 0).xyz;
  vec2 normal = vec2(cos(radians(45.0) * float(number)), sin(radians(45.0) * float(number)));
  vec3 from = card.looking.xyz * card.axes;
  vec2 shifts = edge.yz * dot(normal, from.xy);
#ifdef PARALLAX
  vec2 moved = (edge.x * from.z - shifts) / max(from.z - edge.yz * card.looking.w, 0.25 * from.z);
#else
  // A flat view never leaves its own outline; only the one that is blended in can.
  vec2 moved = edge.x - shifts / max(from.z, 1e-20) * 2.0 * vWeight1;
#endif
  return vec3(normal, max(edge.x, max(moved.x, moved.y)) + margin);
}

// Returns the corner where two edges meet.
vec3 shapeOctagon(Card card, float level) {
  float margin = card.baked.texelSize * max(exp2(level), 1.0) * 0.6;
  vec3 one = outlineEdge(card, gl_VertexID % CORNERS, margin);
  vec3 next = outlineEdge(card, gl_VertexID % CORNERS + 1, margin);
  vec3 corner = ontoCard(card, vec2(one.z, next.z) * inverse(mat2(one.xy, next.xy)));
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
  int turn = gl_VertexID;
#else
  int turn = gl_InstanceID * BUNDLE + gl_VertexID / CORNERS;
#endif
  int listed = min(turn, drawLength - 1);
#ifdef SOFT
  listed = drawLength - 1 - listed;
#endif
  Pose pose = poseAt(listed);

  Card card;
  vec3 toEye = eye.xyz - pose.centre * eye.w;
  if (toEye == vec3(0.0)) toEye.z = 1e-6;
  card.eye = vec4(toEye * pose.rotation / pose.scale, eye.w);
  card.looking = lookingEye(card.eye);
  ViewBlend blend = viewsAround(grid, normalize(card.eye.xyz));
  card.view = blend.views.x;
  card.baked = bakedView(card.view);
  mat3 scaledAxes = mat3(card.baked.box);
  card.axes = mat3(normalize(scaledAxes[0]), -normalize(scaledAxes[1]), normalize(scaledAxes[2]));
  card.centre = (modelViewMatrix * vec4(pose.centre, 1.0)).xyz;
  card.viewFromModel = mat3(modelViewMatrix) * scaled(pose.rotation, pose.scale);

  float away = eye.w > 0.0 ? max(-card.centre.z, 0.25 * length(card.centre)) : 1.0;
  float stretch = sqrt(length(card.viewFromModel * card.axes[0]) * length(card.viewFromModel * card.axes[1]));
  float pixelsPerUnit = stretch * abs(projectionMatrix[1][1]) * viewport.w / (2.0 * away);
  float level = -log2(card.baked.texelSize * pixelsPerUnit);
  vec2 firm = firming(level) * pose.gain;
  vec3 weights = sharpened(blend.weights, 2.0 * species.radius * pixelsPerUnit) * blending;
  vLevel = level + LEVEL_BIAS;
  vCoverageGain = firm.x;
  vCoverageOffset = firm.y;
  vWeight1 = weights.y;
  vWeight2 = weights.z;
  vSeed = pose.seed;
  vTint = pose.tint;
  vPresence = meshPresence(pose, species.radius);
  vViewFromNormal = normalMatrix * scaled(pose.rotation, pose.scale.x / pose.scale);
  vCorners.xy = card.baked.corner;

#ifdef POINTS
  vec4 origin = vec4(shapePoint(card), 1.0);
#else
  vec4 origin = vec4(shapeOctagon(card, level), 1.0);
#endif
  vec4 direction = vec4(card.looking.xyz - origin.xyz * card.looking.w, 0.0);
  vStride = card.viewFromModel * direction.xyz;
  vOrigin0 = origin * card.baked.box;
  vDirection0 = direction * card.baked.box;
#ifndef POINTS
  BakedView second = bakedView(blend.views.y);
  vCorners.zw = second.corner;
  vOrigin1 = origin * second.box;
  vDirection1 = direction * second.box;
  #ifdef PARALLAX
    BakedView third = bakedView(blend.views.z);
    vCorner2 = third.corner;
    vOrigin2 = origin * third.box;
    vDirection2 = direction * third.box;
  #endif
#endif
  if (turn >= drawLength) gl_Position = NOWHERE;
}
`;
