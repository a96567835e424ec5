// The walk in plain three.js: real trees near the eye, ring cards beyond, and a shadow map that is drawn once.

import * as THREE from "three";
import { aim, createLights, createRenderer, loadBytes, loadModel, picture, timeFrame } from "./harness.js";
import { bakeRing } from "./ring/bake.js";
import { cardGeometry, cardMaterial } from "./ring/cards.js";

const MESH_DISTANCE = 50;
const SHADOW_METRES = 120;
const SHADOW_TEXELS = 2048;
const FLOATS_PER_TREE = 5;
const UP = new THREE.Vector3(0, 1, 0);

export async function start({ size, fov, near, far, treeHeight, side, groundColor }) {
  const renderer = createRenderer(size);
  const ring = await bakeRing(renderer, await loadModel("model.glb"));
  renderer.setSize(...size, false);
  Object.assign(renderer.shadowMap, { enabled: true, autoUpdate: false, needsUpdate: true });

  const trees = new Float32Array(await loadBytes("trees.bin"));
  const cards = new THREE.Mesh(cardGeometry(ring, treeHeight, trees), cardMaterial(ring, MESH_DISTANCE));
  cards.frustumCulled = false;
  const nearby = placementsNearStart(trees, treeHeight / (ring.top - ring.bottom));
  const meshes = instanced(await loadModel("model.glb"), nearby.length);
  const ground = createGround(new Float32Array(await loadBytes("heights.bin")), side, groundColor);
  const scene = new THREE.Scene().add(...shadowedLights(), ...meshes, cards, ground);
  const camera = new THREE.PerspectiveCamera(fov, size[0] / size[1], near, far);

  function show(placements) {
    for (const mesh of meshes) {
      for (const [index, { matrix }] of placements.entries()) mesh.setMatrixAt(index, matrix);
      mesh.count = placements.length;
      mesh.instanceMatrix.needsUpdate = true;
    }
  }

  function step(pose) {
    aim(camera, ...pose);
    camera.updateMatrixWorld();
    const clipFromWorld = camera.projectionMatrix.clone().multiply(camera.matrixWorldInverse);
    const frustum = new THREE.Frustum().setFromProjectionMatrix(clipFromWorld);
    const distance = ({ root }) => Math.hypot(root.x - camera.position.x, root.z - camera.position.z);
    const seen = nearby.filter(
      (tree) => distance(tree) < MESH_DISTANCE && frustum.intersectsSphere(tree.bounds),
    );
    show(seen.sort((a, b) => distance(a) - distance(b)));
  }

  // Every tree within the shadow map casts, whether or not it is in view.
  show(nearby);
  renderer.render(scene, camera);

  return {
    picture: () => picture(renderer, scene, camera),
    frameTimes: (poses) => poses.map((pose) => timeFrame(renderer, scene, camera, () => step(pose)).whole),
  };

  function placementsNearStart(records, metresPerUnit) {
    const placements = [];
    for (let first = 0; first < records.length; first += FLOATS_PER_TREE) {
      const [x, y, z, yaw, scale] = records.subarray(first, first + FLOATS_PER_TREE);
      if (Math.max(Math.abs(x), Math.abs(z)) > SHADOW_METRES / 2) continue;
      const root = new THREE.Vector3(x, y, z);
      const rotation = new THREE.Quaternion().setFromAxisAngle(UP, yaw);
      const matrix = new THREE.Matrix4().compose(
        root,
        rotation,
        new THREE.Vector3().setScalar(scale * metresPerUnit),
      );
      const centre = new THREE.Vector3(0, (ring.top + ring.bottom) / 2, 0);
      const bounds = new THREE.Sphere(centre, Math.hypot(ring.halfWidth, (ring.top - ring.bottom) / 2));
      placements.push({ root, matrix, bounds: bounds.applyMatrix4(matrix) });
    }
    return placements;
  }
}

function instanced(model, count) {
  model.updateMatrixWorld();
  return model.getObjectsByProperty("isMesh", true).map(({ geometry, material, matrixWorld }) => {
    const mesh = new THREE.InstancedMesh(geometry.clone().applyMatrix4(matrixWorld), material, count);
    return Object.assign(mesh, { castShadow: true, receiveShadow: true, frustumCulled: false });
  });
}

export function createGround(heights, side, color) {
  const cells = Math.sqrt(heights.length) - 1;
  const geometry = new THREE.PlaneGeometry(side, side, cells, cells).rotateX(-Math.PI / 2);
  for (const [index, height] of heights.entries()) geometry.attributes.position.setY(index, height);
  geometry.computeVertexNormals();
  return Object.assign(new THREE.Mesh(geometry, new THREE.MeshStandardMaterial({ color })), {
    receiveShadow: true,
  });
}

export function shadowedLights() {
  const [sun, sky] = createLights();
  const half = SHADOW_METRES / 2;
  sun.position.setLength(SHADOW_METRES);
  sun.castShadow = true;
  sun.shadow.mapSize.setScalar(SHADOW_TEXELS);
  Object.assign(sun.shadow.camera, {
    left: -half,
    right: half,
    top: half,
    bottom: -half,
    far: 2 * SHADOW_METRES,
  });
  return [sun, sky];
}
