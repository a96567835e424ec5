// What ring_peer.py calls. There is no animation loop and the canvas is never put on the page,
// so the browser composites nothing and rests between calls.

import * as THREE from "three";
import { GLTFLoader } from "three/addons/loaders/GLTFLoader.js";
import { bakeRing } from "./bake.js";
import { cardGeometry, cardMaterial } from "./cards.js";

export async function start({ size, fov, near, far, treeHeight }) {
  const renderer = new THREE.WebGLRenderer({ alpha: true, antialias: false });
  renderer.debug.onShaderError = (gl, program, ...shaders) => {
    throw new Error(shaders.map((shader) => gl.getShaderInfoLog(shader)).join("\n"));
  };
  const gl = renderer.getContext();
  const ring = await bakeRing(renderer, (await new GLTFLoader().loadAsync("model.glb")).scene);
  renderer.setSize(...size, false);

  const camera = new THREE.PerspectiveCamera(fov, size[0] / size[1], near, far);
  const cards = new THREE.Mesh(undefined, cardMaterial(ring));
  cards.frustumCulled = false;
  const pixel = new Uint8Array(4);

  function timeFrame([position, target]) {
    const began = performance.now();
    camera.position.set(...position);
    camera.lookAt(...target);
    renderer.render(cards, camera);
    // Chromium's gl.finish() returns at once; reading a pixel really waits for the GPU.
    gl.readPixels(0, 0, 1, 1, gl.RGBA, gl.UNSIGNED_BYTE, pixel);
    const elapsed = performance.now() - began;
    if (gl.isContextLost()) throw new Error("the WebGL context was lost");
    return elapsed;
  }

  return {
    adapter: gl.getParameter(gl.getExtension("WEBGL_debug_renderer_info").UNMASKED_RENDERER_WEBGL),

    async plant() {
      const trees = new Float32Array(await (await fetch("trees.bin")).arrayBuffer());
      cards.geometry.dispose();
      cards.geometry = cardGeometry(ring, treeHeight, trees);
    },

    frameTimes: (poses) => poses.map(timeFrame),

    screenshot() {
      renderer.render(cards, camera);
      return renderer.domElement.toDataURL("image/png");
    },
  };
}
