// A scene with the yardstick's lights, which stage.py drives. The canvas is never put on the page,
// so the browser composites nothing and rests between calls.

import * as THREE from "three";
import { GLTFLoader } from "three/addons/loaders/GLTFLoader.js";
import * as trompe from "trompe";

export function createStage({ size, ...options }) {
  const renderer = new THREE.WebGLRenderer({ alpha: true, ...options });
  renderer.setSize(...size, false);
  renderer.debug.onShaderError = (gl, program, ...shaders) => {
    throw new Error(
      gl.getProgramInfoLog(program) + shaders.map((shader) => gl.getShaderInfoLog(shader)).join("\n"),
    );
  };
  const gl = renderer.getContext();
  const sun = new THREE.DirectionalLight("#fff0d8", 2.4);
  sun.position.set(4, 8, 6);
  const sky = new THREE.HemisphereLight("#e8f4ff", "#5a7040", 1.3);
  const scene = new THREE.Scene().add(sun, sky);

  const stage = {
    THREE,
    trompe,
    renderer,
    scene,
    sun,
    sky,
    camera: new THREE.PerspectiveCamera(),

    async addScatter(url, placements) {
      stage.scatter = new trompe.Scatter(await trompe.loadImpostor(url), placements);
      scene.add(stage.scatter);
      return stage.scatter;
    },

    loadModel: async (url) => (await new GLTFLoader().loadAsync(url)).scene,

    /** With a `height` it is orthographic. */
    aim({ position, target, fov, height, near, far }) {
      const aspect = gl.drawingBufferWidth / gl.drawingBufferHeight;
      stage.camera = height
        ? new THREE.OrthographicCamera(
            ...[-aspect, aspect, 1, -1].map((side) => (side * height) / 2),
            near,
            far,
          )
        : new THREE.PerspectiveCamera(fov, aspect, near, far);
      stage.camera.position.set(...position);
      stage.camera.lookAt(...target);
    },

    picture() {
      renderer.render(scene, stage.camera);
      return renderer.domElement.toDataURL("image/png");
    },

    timeFrame([position, target]) {
      const began = performance.now();
      stage.camera.position.set(...position);
      stage.camera.lookAt(...target);
      renderer.render(scene, stage.camera);
      const submitted = performance.now();
      // Chromium's gl.finish() returns at once; reading a pixel really waits for the GPU.
      gl.readPixels(0, 0, 1, 1, gl.RGBA, gl.UNSIGNED_BYTE, new Uint8Array(4));
      return [performance.now() - began, submitted - began];
    },
  };
  return stage;
}
