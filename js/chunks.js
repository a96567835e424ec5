// A tree of AABBs over instances. Each box is halved along its longest side until its instances are few.

import { Box3, Vector3 } from "three";

const CHUNK_SIZE = 256;

/**
 * The instances in the slots from `first` up to `end`.
 * @typedef {object} Chunk
 * @property {number} first
 * @property {number} end
 * @property {Box3} box Holds their spheres.
 * @property {number} largest The greatest of their radii.
 * @property {number} squares The sum of the squares of their radii.
 * @property {number} axis Along which the second half lies beyond the first.
 * @property {Chunk[]} halves Empty for a leaf.
 */

/**
 * Reorders `spheres` so that neighbours lie together, and `ids` with them.
 * @param {Float32Array} spheres x, y, z and radius. @param {Uint32Array} ids
 * @returns {Chunk}
 */
export function buildChunks(spheres, ids, first = 0, end = ids.length) {
  const { box, largest, squares } = measure(spheres, first, end);
  const size = box.getSize(new Vector3()).toArray();
  const axis = size.indexOf(Math.max(...size));
  const chunk = { first, end, box, largest, squares, axis, halves: /** @type {Chunk[]} */ ([]) };
  if (end - first > CHUNK_SIZE) {
    let middle = partition(spheres, ids, first, end, axis, box.min.getComponent(axis) + size[axis] / 2);
    // Instances at one position cannot be split by a plane.
    if (middle === first || middle === end) middle = (first + end) >> 1;
    chunk.halves = [buildChunks(spheres, ids, first, middle), buildChunks(spheres, ids, middle, end)];
  } else {
    putLargestFirst(spheres, ids, first, end);
  }
  box.expandByScalar(largest);
  return chunk;
}

/** @param {Float32Array} spheres @param {number} first @param {number} end */
function measure(spheres, first, end) {
  const box = new Box3();
  const centre = new Vector3();
  let largest = 0;
  let squares = 0;
  for (let at = 4 * first; at < 4 * end; at += 4) {
    box.expandByPoint(centre.fromArray(spheres, at));
    largest = Math.max(largest, spheres[at + 3]);
    squares += spheres[at + 3] * spheres[at + 3];
  }
  return { box, largest, squares };
}

/**
 * Returns the first slot that is not before `cut`.
 * @param {Float32Array} spheres @param {Uint32Array} ids
 * @param {number} first @param {number} end @param {number} axis @param {number} cut
 */
function partition(spheres, ids, first, end, axis, cut) {
  let low = first;
  let high = end - 1;
  while (low <= high) {
    if (spheres[4 * low + axis] < cut) low++;
    else if (spheres[4 * high + axis] >= cut) high--;
    else swap(spheres, ids, low++, high--);
  }
  return low;
}

/** @param {Float32Array} spheres @param {Uint32Array} ids @param {number} one @param {number} other */
function swap(spheres, ids, one, other) {
  for (let part = 0; part < 4; part++) {
    const value = spheres[4 * one + part];
    spheres[4 * one + part] = spheres[4 * other + part];
    spheres[4 * other + part] = value;
  }
  const id = ids[one];
  ids[one] = ids[other];
  ids[other] = id;
}

/**
 * A thinned chunk draws its first slots, so the largest go first. Equal ones are shuffled, to spread them.
 * @param {Float32Array} spheres @param {Uint32Array} ids @param {number} first @param {number} end
 */
function putLargestFirst(spheres, ids, first, end) {
  const [oldSpheres, oldIds] = [spheres.slice(4 * first, 4 * end), ids.slice(first, end)];
  // Positive floats sort as their bits do. The lowest bits make way for the shuffle and the place.
  const bits = new Uint32Array(oldSpheres.buffer);
  const keys = oldIds.map((id, place) => (~bits[4 * place + 3] & ~0xffff) | (scrambled(id) & 0xff00) | place);
  keys.sort().forEach((key, step) => {
    const place = key % CHUNK_SIZE;
    for (let part = 0; part < 4; part++) spheres[4 * (first + step) + part] = oldSpheres[4 * place + part];
    ids[first + step] = oldIds[place];
  });
}

/** @param {number} id */
function scrambled(id) {
  return Math.imul(id, 0x9e3779b1) >>> 16;
}
