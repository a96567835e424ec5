// Long lists of whole numbers, which shaders read from textures.

import { DataTexture, RGBAIntegerFormat, UnsignedIntType } from "three";

export const TABLE_WIDTH = 4096;
const ROW = 4 * TABLE_WIDTH;

/** Room for at least `length` numbers. @param {number} length */
export function createTable(length) {
  const rows = Math.max(Math.ceil(length / ROW), 1);
  const words = new Uint32Array(rows * ROW);
  const texture = new DataTexture(words, TABLE_WIDTH, rows, RGBAIntegerFormat, UnsignedIntType);
  texture.needsUpdate = true;
  return { words, texture };
}

/** The slots of the instances that one draw takes, in order. */
export class DrawList {
  length = 0;
  table = createTable(0);

  /** Append `count` slots in a row. @param {number} first */
  add(first, count = 1) {
    const start = this.length;
    this.length += count;
    if (this.length > this.table.words.length) {
      const larger = createTable(1.5 * this.length);
      larger.words.set(this.table.words);
      this.dispose();
      this.table = larger;
    }
    const { words } = this.table;
    for (let step = 0; step < count; step++) words[start + step] = first + step;
  }

  /** Only the part in use is uploaded, before the next draw. */
  upload() {
    const { texture } = this.table;
    texture.clearUpdateRanges();
    for (let start = 0; start < this.length; start += ROW) {
      texture.addUpdateRange(start, Math.min(4 * Math.ceil((this.length - start) / 4), ROW));
    }
    texture.needsUpdate = this.length > 0;
  }

  dispose() {
    this.table.texture.dispose();
  }
}
