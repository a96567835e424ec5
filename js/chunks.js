// A tree of AABBs over instances. Each box is halved along its longest side until its instances are few.
//
// An edit changes one leaf, and only enlarges the boxes above it. A chunk is built again once it has doubled,
// which keeps the tree shallow at a small mean cost.

import { Box3, Vector3 } from "three";

const CHUNK_SIZE = 256;
const [centre, size, bounds] = [new Vector3(), new Vector3(), new Box3()];

export class Chunk {
  /** Holds its instances' spheres. */
  box = new Box3();
  count = 0;
  /** None of their radii is greater. */
  largest = 0;
  /** The sum of the squares of their radii. */
  squares = 0;
  /** The second half lies beyond `cut`, along this axis. */
  axis = 0;
  cut = 0;
  /** Empty for a leaf. @type {Chunk[]} */
  halves = [];
  /** A leaf's instances. A thinned chunk draws the first, so the largest go first. @type {number[]} */
  rows = [];
  /** Past this count it is built again. */
  room = CHUNK_SIZE;

  /** @param {Chunk | null} parent */
  constructor(parent) {
    this.parent = parent;
  }

  /** @returns {number[]} */
  allRows() {
    return this.halves.length ? this.halves[0].allRows().concat(this.halves[1].allRows()) : this.rows;
  }
}

export class ChunkTree {
  root = new Chunk(null);
  /** By row. @type {(Chunk | undefined)[]} */
  #leaves;

  /** @param {Float32Array} spheres x, y, z and radius by row. @param {number} count The rows to hold. */
  constructor(spheres, count) {
    this.spheres = spheres;
    this.#leaves = new Array(spheres.length / 4);
    const rows = new Uint32Array(count).map((_, row) => row);
    this.#build(this.root, spheres.slice(0, 4 * count), rows, 0, count);
  }

  /** Whether its leaf's box holds its sphere. @param {number} row */
  holds(row) {
    return this.#leaves[row]?.box.containsBox(this.#boundsOf(row));
  }

  /** @param {number} row */
  #boundsOf(row) {
    centre.fromArray(this.spheres, 4 * row);
    return bounds.set(centre, centre).expandByScalar(this.spheres[4 * row + 3]);
  }

  /** @param {number} row */
  insert(row) {
    const { spheres } = this;
    const [radius, own] = [spheres[4 * row + 3], this.#boundsOf(row)];
    let [chunk, full] = [this.root, /** @type {Chunk | null} */ (null)];
    for (; ; chunk = chunk.halves[Number(spheres[4 * row + chunk.axis] >= chunk.cut)]) {
      chunk.box.union(own);
      chunk.largest = Math.max(chunk.largest, radius);
      chunk.squares += radius * radius;
      if (++chunk.count > chunk.room) full ??= chunk;
      if (!chunk.halves.length) break;
    }
    const rank = rankOf(radius, row);
    let [low, high] = [0, chunk.rows.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      if (rankOf(spheres[4 * chunk.rows[middle] + 3], chunk.rows[middle]) < rank) low = middle + 1;
      else high = middle;
    }
    chunk.rows.splice(low, 0, row);
    this.#leaves[row] = chunk;
    if (full) {
      const rows = new Uint32Array(full.allRows());
      const copies = new Float32Array(4 * rows.length).map((_, at) => spheres[4 * rows[at >> 2] + (at & 3)]);
      this.#build(full, copies, rows, 0, rows.length);
    }
  }

  /** @param {number} row @param {number} radius That it was inserted with. */
  remove(row, radius) {
    const leaf = this.#leaves[row];
    leaf?.rows.splice(leaf.rows.indexOf(row), 1);
    for (let chunk = leaf ?? null; chunk; chunk = chunk.parent) {
      chunk.squares = Math.max(chunk.squares - radius * radius, 0);
      if (!--chunk.count) chunk.box.makeEmpty();
    }
    this.#leaves[row] = undefined;
  }

  /**
   * Reorders `spheres` from `first` to `end` so that neighbours lie together, and `rows` with them.
   * @param {Chunk} chunk @param {Float32Array} spheres @param {Uint32Array} rows
   * @param {number} first @param {number} end
   */
  #build(chunk, spheres, rows, first, end) {
    const box = chunk.box.makeEmpty();
    let [largest, squares] = [0, 0];
    for (let at = 4 * first; at < 4 * end; at += 4) {
      box.expandByPoint(centre.fromArray(spheres, at));
      largest = Math.max(largest, spheres[at + 3]);
      squares += spheres[at + 3] * spheres[at + 3];
    }
    const [count, sides] = [end - first, box.getSize(size).toArray()];
    const axis = sides.indexOf(Math.max(...sides));
    const cut = box.min.getComponent(axis) + sides[axis] / 2;
    const room = Math.max(2 * count, CHUNK_SIZE);
    Object.assign(chunk, { count, largest, squares, axis, cut, room, halves: [], rows: [] });
    box.expandByScalar(largest);
    if (count > CHUNK_SIZE) {
      let middle = partition(spheres, rows, first, end, axis, cut);
      // Instances at one position cannot be split by a plane.
      if (middle === first || middle === end) middle = (first + end) >> 1;
      chunk.halves = [new Chunk(chunk), new Chunk(chunk)];
      this.#build(chunk.halves[0], spheres, rows, first, middle);
      this.#build(chunk.halves[1], spheres, rows, middle, end);
    } else {
      const keys = rows.slice(first, end).map((row, at) => rankOf(spheres[4 * (first + at) + 3], row) + at);
      for (const key of keys.sort()) chunk.rows.push(rows[first + (key % CHUNK_SIZE)]);
      for (const row of chunk.rows) this.#leaves[row] = chunk;
    }
  }
}

/**
 * Returns the first place that is not before `cut`.
 * @param {Float32Array} spheres @param {Uint32Array} rows
 * @param {number} first @param {number} end @param {number} axis @param {number} cut
 */
function partition(spheres, rows, first, end, axis, cut) {
  let low = first;
  let high = end - 1;
  while (low <= high) {
    if (spheres[4 * low + axis] < cut) low++;
    else if (spheres[4 * high + axis] >= cut) high--;
    else swap(spheres, rows, low++, high--);
  }
  return low;
}

/** @param {Float32Array} spheres @param {Uint32Array} rows @param {number} one @param {number} other */
function swap(spheres, rows, one, other) {
  for (let part = 0; part < 4; part++) {
    const value = spheres[4 * one + part];
    spheres[4 * one + part] = spheres[4 * other + part];
    spheres[4 * other + part] = value;
  }
  const row = rows[one];
  rows[one] = rows[other];
  rows[other] = row;
}

const asFloat = new Float32Array(1);
const asBits = new Uint32Array(asFloat.buffer);

/**
 * Lower for a larger instance. Equal ones are shuffled, to spread them. The lowest byte is 0.
 * @param {number} radius @param {number} row
 */
function rankOf(radius, row) {
  asFloat[0] = radius; // Positive floats sort as their bits do.
  return ((~asBits[0] & ~0xffff) | ((Math.imul(row, 0x9e3779b1) >>> 16) & 0xff00)) >>> 0;
}
