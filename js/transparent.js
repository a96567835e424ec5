// The scene's own transparent things, which the soft parts of cards must be ordered with.
//
// Soft parts write no depth, and three.js sorts whole objects. So they are drawn before those things, but an
// instance that has one behind it and none in front, as a tree before a lake, is drawn after them instead.
// `isInFrontOfTransparent` in shaders/card.js decides that from their boxes.

import { Box3, Frustum, Matrix4, Quaternion, Vector3 } from "three";

/** @import { Camera, Mesh, Object3D } from "three" */

/** Only so many count: the largest on screen. */
export const MAX_TRANSPARENT = 8;

/** For each camera, what was found, and the scatters that have asked. @type {WeakMap<Camera, any>} */
const found = new WeakMap();
const measured = new WeakMap();

/**
 * The scene is searched once for all the scatters in a frame.
 * @param {Object3D} scatter @param {Camera} camera
 * @returns {{boxes: Float32Array, count: number, lastOrder: number}}
 */
export function transparentThings(scatter, camera) {
  let scene = scatter;
  while (scene.parent) scene = scene.parent;
  const last = found.get(camera);
  if (last?.scene !== scene || last.asked.has(scatter))
    found.set(camera, { ...search(scene, camera), scene, asked: new WeakSet() });
  found.get(camera).asked.add(scatter);
  return found.get(camera);
}

/** @param {Object3D} scene @param {Camera} camera */
function search(scene, camera) {
  const frustum = new Frustum();
  frustum.setFromProjectionMatrix(camera.projectionMatrix, camera.coordinateSystem, camera.reversedDepth);
  /** @type {NonNullable<ReturnType<typeof boxOf>>[]} */
  const things = [];
  scene.traverseVisible((each) => {
    const object = /** @type {Mesh} */ (each);
    const material = Array.isArray(object.material) ? object.material.find(isBlended) : object.material;
    if (!material || !isBlended(material) || "family" in material || !object.layers.test(camera.layers))
      return;
    const thing = boxOf(object, camera, frustum);
    if (thing) things.push(thing);
  });
  const largest = things.sort((a, b) => b.size - a.size).slice(0, MAX_TRANSPARENT);
  const boxes = new Float32Array(16 * MAX_TRANSPARENT);
  boxes.set(largest.flatMap((thing) => thing.elements));
  return { boxes, count: largest.length, lastOrder: Math.max(0, ...largest.map((thing) => thing.order)) };
}

/** One without a depth test is meant to cover everything. @param {import("three").Material} material */
function isBlended({ transparent, depthTest, visible }) {
  return transparent && depthTest && visible;
}

/**
 * A matrix from view space to its box's axes. The last row has the box's half size, and then 1 for a mesh
 * round the camera, such as a sky.
 * @param {Mesh} object @param {Camera} camera @param {Frustum} frustum In view space.
 */
function boxOf(object, camera, frustum) {
  /** @type {any} */
  const holder = "computeBoundingBox" in object ? object : object.geometry;
  if (!holder.boundingBox && !measured.has(holder)) {
    holder.computeBoundingBox();
    measured.set(holder, holder.boundingBox);
    // Left there, it would go stale if the vertices move, and rays would then miss the object.
    holder.boundingBox = null;
  }
  const viewFromLocal = new Matrix4().multiplyMatrices(camera.matrixWorldInverse, object.matrixWorld);
  const box = new Box3().copy(holder.boundingBox ?? measured.get(holder));
  if (box.isEmpty() || !frustum.intersectsBox(box.clone().applyMatrix4(viewFromLocal))) return null;

  const [centre, rotation, half] = [new Vector3(), new Quaternion(), new Vector3()];
  viewFromLocal.decompose(centre, rotation, half);
  half.set(Math.abs(half.x), half.y, half.z).multiply(box.getSize(centre)).divideScalar(2);
  box.getCenter(centre).applyMatrix4(viewFromLocal);
  if ("isSprite" in object) rotation.identity();
  const { elements } = viewFromLocal.makeRotationFromQuaternion(rotation).setPosition(centre).invert();
  const holdsEye = [...half].every((side, axis) => Math.abs(elements[12 + axis]) < side);
  [elements[3], elements[7], elements[11]] = half;
  elements[15] = Number(holdsEye && object.type === "Mesh" && holder === object.geometry);
  return { elements, size: half.length() / (centre.length() + half.length()), order: object.renderOrder };
}
