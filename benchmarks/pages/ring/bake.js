// Photographs a model from eight sides into one strip, with the light baked in.

import * as THREE from "three";
import { createLights } from "../harness.js";

export const SIDES = 8;
const SIDE_WIDTH = 128;
const SIDE_HEIGHT = 256;
const SUPERSAMPLING = 4;

/** Returns the strip and the card that it fits: { atlas, halfWidth, bottom, top }, in the model's units. */
export async function bakeRing(renderer, model) {
  const rights = Array.from({ length: SIDES }, (_, side) => {
    const angle = (2 * Math.PI * side) / SIDES;
    return new THREE.Vector3(Math.cos(angle), 0, -Math.sin(angle));
  });
  const card = tightestCard(model, rights);
  const reach = 2 * card.halfWidth;
  const camera = new THREE.OrthographicCamera(
    -card.halfWidth,
    card.halfWidth,
    card.top,
    card.bottom,
    -reach,
    reach,
  );
  const scene = litScene(model);

  const [width, height] = [SIDE_WIDTH * SUPERSAMPLING, SIDE_HEIGHT * SUPERSAMPLING];
  renderer.setSize(width * SIDES, height, false);
  renderer.setScissorTest(true);
  for (let side = 0; side < SIDES; side++) {
    camera.rotation.y = (2 * Math.PI * side) / SIDES;
    renderer.setViewport(side * width, 0, width, height);
    renderer.setScissor(side * width, 0, width, height);
    renderer.render(scene, camera);
  }
  renderer.setScissorTest(false);

  // Premultiplied, so that mips have no dark halo; left sRGB-encoded, so that drawing converts nothing.
  const strip = await createImageBitmap(renderer.domElement, {
    resizeWidth: SIDE_WIDTH * SIDES,
    resizeHeight: SIDE_HEIGHT,
    resizeQuality: "high",
    premultiplyAlpha: "premultiply",
    imageOrientation: "flipY",
  });
  const atlas = new THREE.Texture(strip);
  atlas.wrapS = THREE.RepeatWrapping;
  atlas.needsUpdate = true;
  return { atlas, ...card };
}

/** The smallest card, centred on the Y axis, that holds the model from every side. */
function tightestCard(model, rights) {
  const card = { halfWidth: 0, bottom: Infinity, top: -Infinity };
  const point = new THREE.Vector3();
  model.updateMatrixWorld(true);
  model.traverse((mesh) => {
    if (!mesh.isMesh) return;
    for (let vertex = 0; vertex < mesh.geometry.attributes.position.count; vertex++) {
      mesh.getVertexPosition(vertex, point).applyMatrix4(mesh.matrixWorld);
      card.bottom = Math.min(card.bottom, point.y);
      card.top = Math.max(card.top, point.y);
      for (const right of rights) card.halfWidth = Math.max(card.halfWidth, point.dot(right));
    }
  });
  return card;
}

function litScene(model) {
  // Alpha-tested mips thin the leaves out; supersampling does their job instead.
  model.traverse((mesh) => {
    if (mesh.material?.map) mesh.material.map.minFilter = THREE.LinearFilter;
  });
  return new THREE.Scene().add(model, ...createLights());
}
