// Changes to any mesh's shaders that place it by the scatter's tables, and fade it between its levels.

import { dither, EVEN_SHEEN, pose, withMain } from "./common.js";
import { maths } from "./maths.js";

const VARYINGS = (/** @type {"in" | "out"} */ way) => /* glsl */ `
// The tint and a seed; and the presence of the next finer level, and of this one. Every varying costs time.
flat ${way} uvec2 vPacked;
#ifdef CUT_OUT_UV
  ${way} vec2 vCutOutUv;
#endif
#if defined(WITH_OCCLUSION) && defined(KEEPS_COLOR)
  ${way} float vOpenness;
#endif
`;

const VERTEX = /* glsl */ `
#if defined(WITH_WIND) || defined(CLIPS)
${maths}
#endif
${pose}
${VARYINGS("out")}
uniform mat4 centredFromPart;
uniform mat3 cutOutTransform;
uniform float mirror;
mat4 instanceMatrix;

#ifdef CLIPS
  uniform highp usampler2D posedVertices;
  uniform int vertexCount;
  vec3 posedPosition, posedNormal;

  void poseVertex(Pose pose) {
    float along = pose.progress * (pose.clip.y - 1.0);
    float before = min(floor(along), pose.clip.y - 2.0);
    uint at = uint(int(pose.clip.x + before) * vertexCount + gl_VertexID);
    uvec4 one = texelFetch(posedVertices, tableTexel(at), 0);
    uvec4 next = texelFetch(posedVertices, tableTexel(at + uint(vertexCount)), 0);
    const uvec3 SHIFTS = uvec3(0, 10, 20);
    posedPosition = mix(uintBitsToFloat(one.xyz), uintBitsToFloat(next.xyz), along - before);
    posedNormal = mix(vec3(one.www >> SHIFTS & 1023u), vec3(next.www >> SHIFTS & 1023u), along - before) / 511.5 - 1.0;
  }
  #define position posedPosition
  #define normal posedNormal
#endif

void placeInstance() {
  Pose pose = poseAt(gl_InstanceID);
  mat4 placement = mat4(scaled(pose.rotation, pose.scale));
  placement[3].xyz = pose.centre;
#ifdef CLIPS
  poseVertex(pose);
#endif
  vec3 inModel = (centredFromPart * vec4(position, 1.0)).xyz;
#ifdef WITH_WIND
  placement[3].xyz += pose.bend * bend_share(rise_at(inModel.y, -modelExtent.y));
#endif
#if defined(WITH_OCCLUSION) && defined(KEEPS_COLOR)
  vOpenness = opennessAt(inModel);
#endif
#ifdef CUT_OUT_UV
  vCutOutUv = (cutOutTransform * vec3(CUT_OUT_UV, 1.0)).xy;
#endif
  instanceMatrix = mat4(scaled(mat3(1.0), vec3(mirror, 1.0, 1.0))) * placement * centredFromPart;
  // Leaves that overlap must not share a dither, or they would all cover the same pixels.
  uint seed = uint(256.0 * pose.seed) + (uint(gl_VertexID) * 2654435761u >> 24);
  vPacked = uvec2(pose.packedTint | seed << 24, packUnorm2x16(meshPresences(pose)));
}
`;

// For a shader that knows nothing of instances.
const MATRICES = /* glsl */ `
#define modelMatrix (modelMatrix * instanceMatrix)
#define modelViewMatrix (modelViewMatrix * instanceMatrix)
#define normalMatrix (normalMatrix * transpose(inverse(mat3(instanceMatrix))))
`;

const FRAGMENT = /* glsl */ `
${VARYINGS("in")}
${dither}
#ifdef CUT_OUT_UV
  uniform sampler2D cutOutMap;
  // The alpha at a leaf's edge; 1 if colours are premultiplied; and 1 if edges are soft however near.
  uniform vec3 cutOutRule;
#endif
vec4 instanceAlbedo;

void cutOut() {
  vec2 presences = unpackUnorm2x16(vPacked.y);
  bool isHole = presences.x > fadeThreshold() || presences.y <= fadeThreshold();
  vec3 roots = vec3(vPacked.xxx >> uvec3(0, 8, 16) & 255u) / 255.0;
  instanceAlbedo = vec4(roots * roots, 1.0);
#ifdef CUT_OUT_UV
  vec2 size = vec2(textureSize(cutOutMap, 0));
  vec2 across = dFdx(vCutOutUv) * size, down = dFdy(vCutOutUv) * size;
  float level = 0.5 * log2(max(max(dot(across, across), dot(down, down)), 1e-12));
  // Coarser levels would spread a leaf beyond the triangles that a level of detail has trimmed it to.
  vec4 texel = textureLod(cutOutMap, vCutOutUv, min(level - 0.75, log2(min(size.x, size.y)) - 4.0));
  float dithered = 0.002 + 0.996 * ditherAt(gl_FragCoord.xy, float(vPacked.x >> 24) / 256.0);
  #ifdef BLENDS
    instanceAlbedo.a = texel.a;
  #else
    isHole = isHole || texel.a < mix(cutOutRule.x, dithered, clamp(level + 1.0, cutOutRule.z, 1.0));
  #endif
  instanceAlbedo.rgb *= min(texel.rgb / mix(1.0, max(texel.a, 1e-3), cutOutRule.y), 1.0);
#endif
  if (isHole) discard;
}
`;

const TAKE_COLOR = /* glsl */ `
#ifndef CUT_OUT_UV
  $&
#endif
#ifdef KEEPS_COLOR
  diffuseColor *= instanceAlbedo;
#endif
`;

// Only to direct light, as on a card.
const ADD_SHEEN = /* glsl */ `
#ifdef EVEN_SHEEN
  material.diffuseColor = 0.96 * diffuseColor.rgb + ${EVEN_SHEEN};
  $&
  material.diffuseColor -= ${EVEN_SHEEN};
#else
  $&
#endif
`;

const OCCLUDE = /* glsl */ `$&
#if defined(WITH_OCCLUSION) && defined(KEEPS_COLOR)
  reflectedLight.indirectDiffuse *= vOpenness;
  reflectedLight.indirectSpecular *= vOpenness;
#endif
`;

/** @type {import("../materials.js").Rewrite} */
export function nearStages({ vertexShader, fragmentShader }) {
  const instancing = /<project_vertex>|instanceMatrix/.test(vertexShader)
    ? "#define USE_INSTANCING\n"
    : MATRICES;
  // A ShaderMaterial may have none of these lines.
  const body = fragmentShader
    .replace("#include <map_fragment>", TAKE_COLOR)
    .replace("#include <lights_fragment_begin>", ADD_SHEEN)
    .replace("#include <aomap_fragment>", OCCLUDE);
  return {
    vertexShader: VERTEX + instancing + withMain(vertexShader, "", "placeInstance();"),
    fragmentShader: FRAGMENT + withMain(body, "", "cutOut();"),
  };
}
