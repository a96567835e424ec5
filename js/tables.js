// Long lists of whole numbers, which shaders read from textures.

import { DataTexture, RGBAIntegerFormat, UnsignedIntType } from "three";

/** @import { WebGLRenderer } from "three" */

export const TABLE_WIDTH = 4096;
const LINE = 4 * TABLE_WIDTH;

export class Table {
  /** For each line of the texture, the first word that has changed and the end of the last. */
  #changes;
  #hasChanged = false;
  /** Stands for the WebGL context that has all the other words. @type {unknown} */
  #holder = null;

  /** @param {number} length It has room for at least so many words. */
  constructor(length) {
    const [width, lines] = [Math.min(Math.ceil(length / 4) || 1, TABLE_WIDTH), Math.ceil(length / LINE) || 1];
    this.words = new Uint32Array(4 * width * lines);
    this.texture = new DataTexture(this.words, width, lines, RGBAIntegerFormat, UnsignedIntType);
    this.texture.needsUpdate = true;
    this.#changes = new Uint32Array(2 * lines);
  }

  /** Note that these words have changed. @param {number} first @param {number} end */
  touch(first, end) {
    const changes = this.#changes;
    for (let line = Math.floor(first / LINE); line * LINE < end; line++) {
      const start = Math.max(first, line * LINE);
      if (!changes[2 * line + 1] || start < changes[2 * line]) changes[2 * line] = start;
      changes[2 * line + 1] = Math.max(changes[2 * line + 1], Math.min(end, (line + 1) * LINE));
    }
    this.#hasChanged = true;
  }

  /** A renderer that drew it last gets only the changes. @param {WebGLRenderer} renderer */
  textureFor({ properties }) {
    const { texture } = this;
    if (this.#holder !== properties) {
      this.#holder = null;
      texture.clearUpdateRanges();
      texture.onUpdate = () => {
        this.#holder = properties;
      };
    } else if (this.#hasChanged) {
      for (let at = 0; at < this.#changes.length; at += 2) {
        const [start, end] = [this.#changes[at], this.#changes[at + 1]];
        if (end) texture.addUpdateRange(start, end - start);
      }
    }
    texture.needsUpdate = this.#hasChanged;
    if (this.#hasChanged) this.#changes.fill(0);
    this.#hasChanged = false;
    return texture;
  }

  dispose() {
    this.texture.dispose();
    this.#holder = null;
  }
}

/** The rows of the instances that a camera draws, in order. */
export class DrawList {
  length = 0;
  table = new Table(0);

  /** Makes it longer, and returns the words to write in. @param {number} count */
  extend(count) {
    this.length += count;
    if (this.length > this.table.words.length) {
      const larger = new Table(1.5 * this.length);
      larger.words.set(this.table.words);
      this.table.dispose();
      this.table = larger;
    }
    return this.table.words;
  }
}
