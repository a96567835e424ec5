// Changes to a mesh's shaders that make three.js's instancing read the scatter's tables.

import { dither, pose, rewritten } from "./common.js";

/** @param {string} source */
export function nearVertex(source) {
  const before = /* glsl */ `
    #define USE_INSTANCING
    ${pose}
    uniform mat4 centredFromPart;
    uniform float mirror;
    uniform float modelRadius;
    flat out vec4 vTintPresence;
    mat4 instanceMatrix;

    void placeInstance() {
      Pose pose = poseAt(gl_InstanceID);
      mat4 placement = mat4(scaled(pose.rotation, pose.scale));
      placement[3].xyz = pose.centre;
      instanceMatrix = mat4(scaled(mat3(1.0), vec3(mirror, 1.0, 1.0))) * placement * centredFromPart;
      vTintPresence = vec4(pose.tint, meshPresence(pose, modelRadius));
    }
  `;
  return before + rewritten(source, { "void main() {": "$& placeInstance();" });
}

/** @param {string} source */
export function nearFragment(source) {
  const faded = /* glsl */ `$&
    if (vTintPresence.w <= fadeThreshold()) discard;
    diffuseColor.rgb *= vTintPresence.rgb;
  `;
  const before = `flat in vec4 vTintPresence; ${dither}`;
  return before + rewritten(source, { "#include <clipping_planes_fragment>": faded });
}
