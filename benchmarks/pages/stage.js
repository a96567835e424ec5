// The runtime in a scene with the yardstick's lights, which stage.py drives.

import * as THREE from "three";
import * as trompe from "trompe";
import {
  aim,
  createLights,
  createRenderer,
  loadBytes,
  loadGltf,
  loadModel,
  picture,
  timeFrame,
} from "./harness.js";

export function start({ size, ...options }) {
  const renderer = createRenderer(size, options);
  const [sun, sky] = createLights();
  const scene = new THREE.Scene().add(sun, sky);

  const stage = {
    THREE,
    trompe,
    renderer,
    scene,
    sun,
    sky,
    camera: new THREE.PerspectiveCamera(),
    loadBytes,
    loadGltf,
    loadModel,

    async addScatter(url, placements) {
      stage.scatter = new trompe.Scatter(await trompe.loadImpostor(url), placements);
      scene.add(stage.scatter);
    },

    /** With a `height` it is orthographic. */
    aim({ position, target, fov, height, near, far }) {
      const aspect = renderer.domElement.width / renderer.domElement.height;
      const sides = [-aspect, aspect, 1, -1].map((side) => (side * height) / 2);
      stage.camera = height
        ? new THREE.OrthographicCamera(...sides, near, far)
        : new THREE.PerspectiveCamera(fov, aspect, near, far);
      aim(stage.camera, position, target);
    },

    picture: () => picture(renderer, scene, stage.camera),

    frameTimes: (poses) =>
      poses.map((pose) => timeFrame(renderer, scene, stage.camera, () => aim(stage.camera, ...pose))),
  };
  return stage;
}
