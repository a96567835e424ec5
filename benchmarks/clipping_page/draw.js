// What decals.py calls: the knot, bare and then with all its decals merged into one lit, blended mesh.

import * as THREE from "three";
import { mergeGeometries } from "three/addons/utils/BufferGeometryUtils.js";
import { MeshBVH } from "three-mesh-bvh";
import { clip, loadKnot } from "./clip.js";

export async function start({ picture, eye, ...job }) {
  const renderer = new THREE.WebGLRenderer({ alpha: true, antialias: false });
  renderer.setSize(...picture, false);
  const camera = new THREE.PerspectiveCamera(50, picture[0] / picture[1], 0.1, 8000);
  camera.position.set(...eye);
  const sun = new THREE.DirectionalLight("#fff0d8", 2.4);
  sun.position.set(4, 8, 6);

  const knot = await loadKnot();
  const map = await new THREE.TextureLoader().loadAsync("disc.png");
  map.colorSpace = THREE.SRGBColorSpace;
  const decals = new THREE.Mesh(
    mergeGeometries(clip(new MeshBVH(knot.geometry.clone()), job)),
    new THREE.MeshStandardMaterial({
      map,
      transparent: true,
      depthWrite: false,
      polygonOffset: true,
      polygonOffsetFactor: -4,
    }),
  );
  const scene = new THREE.Scene().add(knot, decals, sun, new THREE.HemisphereLight("#e8f4ff", "#5a7040", 1.3));
  const gl = renderer.getContext();

  return (withDecals, frames) => {
    decals.visible = withDecals;
    return Array.from({ length: frames }, () => {
      const began = performance.now();
      renderer.render(scene, camera);
      // Chromium's gl.finish() returns at once; reading a pixel really waits for the GPU.
      gl.readPixels(0, 0, 1, 1, gl.RGBA, gl.UNSIGNED_BYTE, new Uint8Array(4));
      return performance.now() - began;
    });
  };
}
