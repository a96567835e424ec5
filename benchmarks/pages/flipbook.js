// The peer for crowds: unlit upright cards from 16 sides and 16 frames, alpha-tested and sorted once.

import * as THREE from "three";
import { GLTFLoader } from "three/addons/loaders/GLTFLoader.js";
import { aim, createLights, createRenderer, loadBytes, picture, timeFrame } from "./harness.js";

const SIDES = 16;
const FRAMES = 16;
const CELL = 64;
const FLOATS_PER_FIGURE = 5;

const vertexShader = /* glsl */ `
  uniform float progress;
  attribute vec3 root;
  attribute vec2 yawAndPhase;
  varying vec2 atlasUv;

  void main() {
    vec2 toEye = normalize(cameraPosition.xz - root.xz);
    float turn = (atan(toEye.x, toEye.y) - yawAndPhase.x) / radians(360.0);
    vec2 cells = vec2(${SIDES}, ${FRAMES});
    atlasUv = (mod(floor(vec2(turn, progress + yawAndPhase.y) * cells + 0.5), cells) + uv) / cells;
    vec3 corner = vec3(toEye.y * position.x, position.y, -toEye.x * position.x);
    gl_Position = projectionMatrix * (viewMatrix * vec4(root + corner, 1.0));
  }`;

const fragmentShader = /* glsl */ `
  uniform sampler2D atlas;
  varying vec2 atlasUv;

  void main() {
    vec4 color = texture2D(atlas, atlasUv);
    if (color.a < 0.5) discard;
    gl_FragColor = vec4(color.rgb / color.a, 1.0);
  }`;

/** figures.bin has x, y, z, yaw in radians and phase, from near to far. `bounds` are round every pose. */
export async function start({ size, fov, near, far, eye, target, clip: name, bounds, scale }) {
  const renderer = createRenderer(size);
  const gltf = await new GLTFLoader().loadAsync("model.glb");
  const clip = THREE.AnimationClip.findByName(gltf.animations, name);
  const [low, high] = bounds;
  const halfWidth = Math.max(-low[0], -low[2], high[0], high[2]);
  const atlas = await bake(renderer, gltf.scene, clip, halfWidth, low[1], high[1]);
  renderer.setSize(...size, false);

  const card = new THREE.PlaneGeometry(2 * halfWidth, high[1] - low[1])
    .translate(0, (low[1] + high[1]) / 2, 0)
    .scale(scale, scale, 1)
    .deleteAttribute("normal");
  const figures = new Float32Array(await loadBytes("figures.bin"));
  const records = new THREE.InstancedInterleavedBuffer(figures, FLOATS_PER_FIGURE);
  const geometry = new THREE.InstancedBufferGeometry().copy(card);
  geometry.setAttribute("root", new THREE.InterleavedBufferAttribute(records, 3, 0));
  geometry.setAttribute("yawAndPhase", new THREE.InterleavedBufferAttribute(records, 2, 3));
  geometry.instanceCount = records.count;

  const uniforms = { atlas: { value: atlas }, progress: { value: 0 } };
  const cards = new THREE.Mesh(
    geometry,
    new THREE.ShaderMaterial({ uniforms, vertexShader, fragmentShader }),
  );
  cards.frustumCulled = false;
  const camera = new THREE.PerspectiveCamera(fov, size[0] / size[1], near, far);
  aim(camera, eye, target);
  return {
    frameTime(seconds) {
      uniforms.progress.value = seconds / clip.duration;
      return timeFrame(renderer, cards, camera).whole;
    },
    picture: () => picture(renderer, cards, camera),
  };
}

/** A column for each side, and a row for each frame, with the light baked in. */
async function bake(renderer, model, clip, halfWidth, bottom, top) {
  const camera = new THREE.OrthographicCamera(
    -halfWidth,
    halfWidth,
    top,
    bottom,
    -2 * halfWidth,
    2 * halfWidth,
  );
  const scene = new THREE.Scene().add(model, ...createLights());
  const mixer = new THREE.AnimationMixer(model);
  mixer.clipAction(clip).play();
  renderer.setSize(SIDES * CELL, FRAMES * CELL, false);
  renderer.setScissorTest(true);
  for (let frame = 0; frame < FRAMES; frame++) {
    mixer.setTime((clip.duration * frame) / FRAMES);
    for (let side = 0; side < SIDES; side++) {
      camera.rotation.y = (2 * Math.PI * side) / SIDES;
      renderer.setViewport(side * CELL, frame * CELL, CELL, CELL);
      renderer.setScissor(side * CELL, frame * CELL, CELL, CELL);
      renderer.render(scene, camera);
    }
  }
  renderer.setScissorTest(false);
  const options = { premultiplyAlpha: "premultiply", imageOrientation: "flipY" };
  const atlas = new THREE.Texture(await createImageBitmap(renderer.domElement, options));
  atlas.needsUpdate = true;
  return atlas;
}
