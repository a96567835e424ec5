// Reading the instance that a vertex belongs to, and the cross-fade between its card and its mesh.

import { FADE_END, GAIN_STEPS, SLOT_BITS } from "../selection.js";
import { TABLE_WIDTH } from "../tables.js";

export const pose = /* glsl */ `
uniform highp usampler2D instances;
uniform highp usampler2D drawList;
uniform int drawLength;
uniform vec4 audience;
uniform float meshReach;

struct Pose {
  vec3 centre;
  mat3 rotation;
  vec3 scale;
  vec3 tint;
  // From 0 to 1. It gives each instance a dither pattern of its own.
  float seed;
  // Multiplies its coverage.
  float gain;
};

ivec2 tableTexel(uint index) {
  return ivec2(index % ${TABLE_WIDTH}u, index / ${TABLE_WIDTH}u);
}

mat3 rotationOf(vec4 q) {
  vec3 twice = 2.0 * q.xyz;
  vec3 spin = twice * q.w;
  return mat3(1.0 - dot(twice, q.xyz)) + outerProduct(twice, q.xyz)
    + mat3(0.0, spin.z, -spin.y, -spin.z, 0.0, spin.x, spin.y, -spin.x, 0.0);
}

mat3 scaled(mat3 axes, vec3 scale) {
  return mat3(axes[0] * scale.x, axes[1] * scale.y, axes[2] * scale.z);
}

Pose poseAt(int turn) {
  uint entry = texelFetch(drawList, tableTexel(uint(turn) / 4u), 0)[turn & 3];
  uint slot = entry % (1u << ${SLOT_BITS});
  uvec4 place = texelFetch(instances, tableTexel(2u * slot), 0);
  uvec4 shape = texelFetch(instances, tableTexel(2u * slot + 1u), 0);
  return Pose(
    uintBitsToFloat(place.xyz),
    rotationOf(normalize(vec4(unpackSnorm2x16(shape.x), unpackSnorm2x16(shape.y)))),
    uintBitsToFloat(shape.z) * vec3(1.0, unpackHalf2x16(shape.w)),
    vec3((uvec3(place.w) >> uvec3(0, 10, 20)) & 1023u) / 1023.0,
    float((slot * 2654435761u) >> 16) / 65536.0,
    1.0 + float(entry >> ${SLOT_BITS}) / ${GAIN_STEPS}.0
  );
}

float meshPresence(Pose pose, float radius) {
  float away = audience.w > 0.0 ? max(distance(pose.centre, audience.xyz), 1e-20) : 1.0;
  float nearness = meshReach * radius * max(pose.scale.x, max(pose.scale.y, pose.scale.z)) / away;
  return clamp((nearness - 1.0) / (${FADE_END} - 1.0), 0.0, 1.0);
}
`;

export const dither = /* glsl */ `
// In [0, 1), and evenly spread over any few neighbouring cells: Roberts's R2 sequence.
float ditherAt(vec2 cell, float seed) {
  return fract(dot(floor(cell), vec2(0.75487767, 0.56984029)) + seed);
}

// The mesh has the pixels where its presence is above this, and the card has the rest.
float fadeThreshold() {
  return ditherAt(gl_FragCoord.yx, 0.5);
}
`;
