// What decals.py calls: the knot, bare and then with all its decals merged into one lit, blended mesh.

import * as THREE from "three";
import { mergeGeometries } from "three/addons/utils/BufferGeometryUtils.js";
import { MeshBVH } from "three-mesh-bvh";
import { clip, loadKnot } from "./clipping.js";
import { createLights, createRenderer, timeFrame } from "./harness.js";

export async function start({ picture, eye, ...job }) {
  const renderer = createRenderer(picture);
  const camera = new THREE.PerspectiveCamera(50, picture[0] / picture[1], 0.1, 8000);
  camera.position.set(...eye);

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
  const scene = new THREE.Scene().add(knot, decals, ...createLights());

  return (withDecals) => {
    decals.visible = withDecals;
    return timeFrame(renderer, scene, camera).whole;
  };
}
