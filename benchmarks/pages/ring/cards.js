// A forest in one draw: upright instanced cards, each blending the two sides nearest to the eye.

import * as THREE from "three";
import { SIDES } from "./bake.js";

const FLOATS_PER_TREE = 5;

const vertexShader = /* glsl */ `
  attribute vec3 root;
  attribute vec2 yawAndScale;
  varying vec2 atlasUv;
  varying float nextSideShare;

  void main() {
    vec2 toEye = normalize(cameraPosition.xz - root.xz);
    float side = (atan(toEye.x, toEye.y) - yawAndScale.x) * SIDES / radians(360.0);
    atlasUv = vec2((mod(floor(side), SIDES) + uv.x) / SIDES, uv.y);
    nextSideShare = fract(side);

    vec3 corner = vec3(toEye.y * position.x, position.y, -toEye.x * position.x);
    #ifdef NEAREST
      if (distance(cameraPosition.xz, root.xz) < NEAREST) corner = vec3(0.0);
    #endif
    gl_Position = projectionMatrix * (viewMatrix * vec4(root + corner * yawAndScale.y, 1.0));
  }`;

const fragmentShader = /* glsl */ `
  uniform sampler2D atlas;
  varying vec2 atlasUv;
  varying float nextSideShare;

  void main() {
    vec4 color = mix(texture2D(atlas, atlasUv), texture2D(atlas, atlasUv + vec2(1.0 / SIDES, 0.0)), nextSideShare);
    if (color.a < 0.5) discard;
    gl_FragColor = vec4(color.rgb / color.a, 1.0);
  }`;

/** Cards within `nearest` metres of the eye are left out. */
export function cardMaterial(ring, nearest) {
  return new THREE.ShaderMaterial({
    defines: { SIDES: SIDES.toFixed(1), NEAREST: nearest?.toFixed(1) ?? false },
    uniforms: { atlas: { value: ring.atlas } },
    vertexShader,
    fragmentShader,
  });
}

/** trees: a Float32Array of x, y, z, yaw in radians and scale, in the order to draw them. */
export function cardGeometry(ring, treeHeight, trees) {
  const height = ring.top - ring.bottom;
  const metresPerUnit = treeHeight / height;
  const card = new THREE.PlaneGeometry(2 * ring.halfWidth, height)
    .translate(0, (ring.top + ring.bottom) / 2, 0)
    .scale(metresPerUnit, metresPerUnit, 1)
    .deleteAttribute("normal");

  const records = new THREE.InstancedInterleavedBuffer(trees, FLOATS_PER_TREE);
  const geometry = new THREE.InstancedBufferGeometry().copy(card);
  geometry.setAttribute("root", new THREE.InterleavedBufferAttribute(records, 3, 0));
  geometry.setAttribute("yawAndScale", new THREE.InterleavedBufferAttribute(records, 2, 3));
  geometry.instanceCount = records.count;
  return geometry;
}
