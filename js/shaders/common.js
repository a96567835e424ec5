// What cards and near meshes share: reading an instance, their cross-fade, and editing three.js's shaders.

import { REVISION } from "three";
import { TrompeError } from "../errors.js";
import { SWAY_STEPS } from "../options.js";
import { FADE_END, GAIN_STEPS, ROW_BITS } from "../selection.js";
import { TABLE_WIDTH } from "../tables.js";

/** At "fast", what a rough highlight adds on average, as if it were albedo. */
export const EVEN_SHEEN = 0.016;

/** For both stages. */
export const model = /* glsl */ `
// Half the size of the model's box, and its radius.
uniform vec4 modelExtent;
#ifdef WITH_OCCLUSION
  uniform mediump sampler3D occlusionVolume;
  uniform float occlusionStrength;

  // The share of the sky's light that reaches a point, which is measured from the model's centre.
  float opennessAt(vec3 point) {
    float open = textureLod(occlusionVolume, 0.5 + 0.5 * point / max(modelExtent.xyz, 1e-20), 0.0).r;
    return mix(1.0, open, occlusionStrength);
  }
#endif
`;

export const pose = /* glsl */ `
${model}
uniform highp usampler2D instances;
uniform highp usampler2D drawList;
// Where this draw's instances start in the list, and how many they are.
uniform ivec2 drawRange;
uniform vec4 lodEye;
uniform vec2 meshDistances;
#ifdef WITH_WIND
  uniform Wind sceneWind;
  uniform mat3 worldFromScatter;
#endif
#ifdef CLIPS
  // The first pose, the number of poses, 1 if it loops, and the plays in a tick at a speed of 1, times 2^32.
  uniform vec4 clips[CLIPS];
  uniform int sceneTicks;
#endif

struct Pose {
  vec3 centre;
  mat3 rotation;
  vec3 scale;
  // A byte for the square root of each channel.
  uint packedTint;
  // From 0 to 1. It gives each instance a dither pattern of its own.
  float seed;
  // Multiplies its coverage.
  float gain;
  // How far the wind has moved its top.
  vec3 bend;
  vec4 clip;
  // From 0 to 1.
  float progress;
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

// options.js packs an instance's record.
Pose poseAt(int order) {
  uint listed = uint(drawRange.x + order);
  uint entry = texelFetch(drawList, tableTexel(listed / 4u), 0)[listed & 3u];
  uint row = entry % (1u << ${ROW_BITS});
#ifdef CLIPS
  uint first = 3u * row;
#else
  uint first = 2u * row;
#endif
  uvec4 place = texelFetch(instances, tableTexel(first), 0);
  uvec4 shape = texelFetch(instances, tableTexel(first + 1u), 0);
  Pose pose = Pose(
    uintBitsToFloat(place.xyz),
    rotationOf(normalize(vec4(unpackSnorm2x16(shape.x), unpackSnorm2x16(shape.y)))),
    uintBitsToFloat(shape.z) * vec3(1.0, unpackHalf2x16(shape.w)),
    place.w & 0xffffffu,
    // Not the hash that thinning goes by, or the points that it keeps would share their dither.
    float((row * 3242174889u) >> 16) / 65536.0,
    1.0 + float(entry >> ${ROW_BITS}) / ${GAIN_STEPS}.0,
    vec3(0.0), vec4(0.0), 0.0
  );
#ifdef WITH_WIND
  float root = float(place.w >> 24) / ${SWAY_STEPS}.0;
  float metres = length(worldFromScatter[1]), height = 2.0 * modelExtent.y * pose.scale.y;
  vec2 lean = wind_lean(sceneWind, (worldFromScatter * pose.centre).xz, height * metres, root * root);
  pose.bend = vec3(lean.x, 0.0, lean.y) * worldFromScatter * (height / metres);
#endif
#ifdef CLIPS
  uvec4 play = texelFetch(instances, tableTexel(first + 2u), 0);
  pose.clip = clips[play.w];
  // Whole plays overflow out of this product, so a loop is as smooth after a year as at the start.
  int ticks = sceneTicks - int(play.z), rate = int(round(uintBitsToFloat(play.y) * pose.clip.w));
  float played = pose.clip.z > 0.0 ? float(uint(rate) * uint(ticks)) : float(rate) * float(ticks);
  float progress = uintBitsToFloat(play.x) + played * exp2(-32.0);
  pose.progress = pose.clip.z > 0.0 ? fract(progress) : clamp(progress, 0.0, 1.0);
#endif
  return pose;
}

// How far the next finer level has faded in, and how far this one has.
vec2 meshPresences(Pose pose) {
  float away = lodEye.w > 0.0 ? max(distance(pose.centre, lodEye.xyz), 1e-5) : 1.0;
  float radius = modelExtent.w * max(pose.scale.x, max(pose.scale.y, pose.scale.z));
  return clamp((meshDistances * (radius / away) - 1.0) / (${FADE_END} - 1.0), 0.0, 1.0);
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

export const MAIN = /void\s+main\s*\(\s*(?:void)?\s*\)\s*\{/;

/** With code before its `main`, and at the start of it. @param {string} source @param {string} before @param {string} first */
export function withMain(source, before, first) {
  return source.replace(MAIN, (main) => `${before}\n${main}\n${first}\n`);
}
