// What clipping.py calls: three.js's DecalGeometry, given only the triangles that three-mesh-bvh finds
// in each decal's box.

import * as THREE from "three";
import { DecalGeometry } from "three/addons/geometries/DecalGeometry.js";
import { MeshBVH } from "three-mesh-bvh";
import { loadModel } from "./harness.js";

export async function loadKnot() {
  return (await loadModel("knot.glb")).children[0];
}

export async function start(job) {
  return async () => {
    const { geometry } = await loadKnot();
    const began = performance.now();
    const bvh = new MeshBVH(geometry);
    const built = performance.now();
    const corners = clip(bvh, job).reduce((sum, decal) => sum + decal.attributes.position.count, 0);
    return { build: built - began, clip: performance.now() - built, triangles: corners / 3 };
  };
}

export function clip(bvh, { positions, directions, size }) {
  const nearby = new THREE.Mesh(new THREE.BufferGeometry());
  nearby.geometry.attributes = bvh.geometry.attributes;
  const sides = new THREE.Vector3(size, size, size);
  const projector = new THREE.Object3D();
  const bounds = new THREE.Box3();
  return positions.map((position, index) => {
    projector.position.set(...position);
    projector.lookAt(new THREE.Vector3(...directions[index]).add(projector.position));
    projector.updateMatrix();
    bounds.setFromCenterAndSize(new THREE.Vector3(), sides).applyMatrix4(projector.matrix);
    nearby.geometry.setIndex(cornersNear(bvh, bounds));
    return new DecalGeometry(nearby, projector.position, projector.rotation, sides);
  });
}

function cornersNear(bvh, bounds) {
  const indices = bvh.geometry.index.array;
  const corners = [];
  bvh.shapecast({
    intersectsBounds: (box) => box.intersectsBox(bounds),
    intersectsRange(first, count) {
      for (let corner = 3 * first; corner < 3 * (first + count); corner++) corners.push(indices[corner]);
    },
  });
  return corners;
}
