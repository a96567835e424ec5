// The walk with the runtime's trees. The ground, the lights and the shadow map are those of walk.js.

import * as THREE from "three";
import { loadImpostor, Scatter, Wind } from "trompe";
import { aim, createRenderer, loadBytes, loadModel, picture, timeFrame } from "./harness.js";
import { createGround, shadowedLights } from "./walk.js";

export async function start({ size, fov, near, far, treeHeight, side, groundColor, wind }) {
  const renderer = createRenderer(size);
  Object.assign(renderer.shadowMap, { enabled: true, autoUpdate: false, needsUpdate: true });
  const impostor = await loadImpostor("impostor.glb");
  const records = new Float32Array(await loadBytes("trees.bin"));
  const metresPerUnit = treeHeight / (impostor.bounds.max.y - impostor.bounds.min.y);
  const trees = new Scatter(impostor, {
    positions: records.filter((_, at) => at % 5 < 3),
    yaw: records.filter((_, at) => at % 5 === 3),
    scale: records.filter((_, at) => at % 5 === 4).map((scale) => scale * metresPerUnit),
    near: await loadModel("levels.glb"),
    wind: wind ? new Wind() : null,
    occlusion: 1,
    quality: "fast",
  });
  trees.castShadow = trees.receiveShadow = true;
  const ground = createGround(new Float32Array(await loadBytes("heights.bin")), side, groundColor);
  const scene = new THREE.Scene().add(...shadowedLights(), trees, ground);
  const camera = new THREE.PerspectiveCamera(fov, size[0] / size[1], near, far);
  return {
    trees,
    picture: () => picture(renderer, scene, camera),
    frameTimes: (poses) =>
      poses.map((pose) => timeFrame(renderer, scene, camera, () => aim(camera, ...pose)).whole),
  };
}
