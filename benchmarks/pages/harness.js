// What every page draws and times with. There is no animation loop and no canvas is put on the page,
// so the browser composites nothing and rests between calls.

import { DirectionalLight, HemisphereLight, WebGLRenderer } from "three";
import { GLTFLoader } from "three/addons/loaders/GLTFLoader.js";

const pixel = new Uint8Array(4);

/** It has a transparent background, and throws if a shader does not compile. */
export function createRenderer(size, options) {
  const renderer = new WebGLRenderer({ alpha: true, antialias: false, ...options });
  renderer.setSize(...size, false);
  renderer.debug.onShaderError = (gl, program, ...shaders) => {
    const logs = [gl.getProgramInfoLog(program), ...shaders.map((shader) => gl.getShaderInfoLog(shader))];
    throw new Error(logs.join("\n"));
  };
  return renderer;
}

/** The yardstick's sun and sky. */
export function createLights() {
  const sun = new DirectionalLight("#fff0d8", 2.4);
  sun.position.set(4, 8, 6);
  return [sun, new HemisphereLight("#e8f4ff", "#5a7040", 1.3)];
}

export function loadGltf(url) {
  return new GLTFLoader().loadAsync(url);
}

export async function loadModel(url) {
  return (await loadGltf(url)).scene;
}

export async function loadBytes(url) {
  return (await fetch(url)).arrayBuffer();
}

export function aim(camera, position, target) {
  camera.position.set(...position);
  camera.lookAt(...target);
}

/** Milliseconds to update, render and wait for the GPU; and of those, in JavaScript. */
export function timeFrame(renderer, scene, camera, update = () => {}) {
  const gl = renderer.getContext();
  const began = performance.now();
  update();
  renderer.render(scene, camera);
  const javascript = performance.now() - began;
  // Chromium's gl.finish() returns at once; reading a pixel really waits.
  gl.readPixels(0, 0, 1, 1, gl.RGBA, gl.UNSIGNED_BYTE, pixel);
  const whole = performance.now() - began;
  if (gl.isContextLost()) throw new Error("the WebGL context was lost");
  return { whole, javascript };
}

/** A new frame, for `decode_picture` in browser.py. */
export function picture(renderer, scene, camera) {
  renderer.render(scene, camera);
  return renderer.domElement.toDataURL("image/png");
}
