// What ring_peer.py calls.

import * as THREE from "three";
import { aim, createRenderer, loadBytes, loadModel, timeFrame } from "../harness.js";
import { bakeRing } from "./bake.js";
import { cardGeometry, cardMaterial } from "./cards.js";

export async function start({ size, fov, near, far, treeHeight }) {
  const renderer = createRenderer(size);
  const gl = renderer.getContext();
  const ring = await bakeRing(renderer, await loadModel("model.glb"));
  renderer.setSize(...size, false);

  const camera = new THREE.PerspectiveCamera(fov, size[0] / size[1], near, far);
  const cards = new THREE.Mesh(undefined, cardMaterial(ring));
  cards.frustumCulled = false;

  return {
    adapter: gl.getParameter(gl.getExtension("WEBGL_debug_renderer_info").UNMASKED_RENDERER_WEBGL),

    async plant() {
      const trees = new Float32Array(await loadBytes("trees.bin"));
      cards.geometry.dispose();
      cards.geometry = cardGeometry(ring, treeHeight, trees);
    },

    frameTimes: (poses) =>
      poses.map((pose) => timeFrame(renderer, cards, camera, () => aim(camera, ...pose)).whole),
  };
}
