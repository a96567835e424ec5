// What cards and near meshes share: reading an instance, their cross-fade, and editing three.js's shaders.

import { REVISION } from "three";
import { TrompeError } from "../errors.js";
import { FADE_END, GAIN_STEPS, SLOT_BITS } from "../selection.js";
import { TABLE_WIDTH } from "../tables.js";

export const pose = /* glsl */ `
uniform highp usampler2D instances;
uniform highp usampler2D drawList;
uniform int drawLength;
uniform vec4 lodEye;
uniform float meshDistance;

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

Pose poseAt(int order) {
  uint entry = texelFetch(drawList, tableTexel(uint(order) / 4u), 0)[order & 3];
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
  float away = lodEye.w > 0.0 ? max(distance(pose.centre, lodEye.xyz), 1e-20) : 1.0;
  float nearness = meshDistance * radius * max(pose.scale.x, max(pose.scale.y, pose.scale.z)) / away;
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

/**
 * One of three.js's shaders, with some lines replaced. `$&` in a replacement stands for the line itself.
 * @param {string} source @param {Record<string, string>} changes
 */
export function rewritten(source, changes) {
  return Object.entries(changes).reduce((text, [line, replacement]) => {
    if (!text.includes(line)) {
      throw new TrompeError(`a shader of three.js r${REVISION} has no "${line}"; upgrade trompe`);
    }
    return text.replace(line, replacement);
  }, source);
}
