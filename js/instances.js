// A scatter's instances: a record for each in a table, a sphere for culling, and an id that never changes.
//
// Rows are in the order of adding, so their ids rise. A removed row stays, with a radius of 0, until half
// of them are such.

import { Box3, Matrix4, Quaternion, Vector3 } from "three";
import { ChunkTree } from "./chunks.js";
import { TrompeError } from "./errors.js";
import { checkedColumns, flattened, OPTIONS, progressAt, requireOption, standardColumns } from "./options.js";
import { TABLE_WIDTH, Table } from "./tables.js";

/** @import { Impostor } from "./impostor.js" @import { Placements } from "trompe" */
/** @import { Columns, Records } from "./options.js" */

// The table then fits the 4096 texels a side that every device has.
export const MAX_INSTANCES = 8_000_000;
const SHAPING = ["positions", "yaw", "rotation", "scale"];

const [point, size, offset, quaternion] = [new Vector3(), new Vector3(), new Vector3(), new Quaternion()];

export class Instances {
  count = 0;
  /** Records are relative to this, so that single precision is enough. */
  origin = new Vector3();
  /** No instance sways more. */
  mostSway = 0;
  table = new Table(0);
  /** The centre and the radius in each row. */
  spheres = new Float32Array();
  tree = new ChunkTree(this.spheres, 0);

  #impostor;
  /** Words in a record. */
  #stride;
  #limit;
  #defaults;
  #records = recordsOf(this.table);
  #positions = new Float64Array();
  #ids = new Uint32Array();
  #rowsUsed = 0;
  #nextId = 0;

  /** Values that are one for all become the defaults of `add`. @param {Impostor} impostor @param {Placements} first */
  constructor(impostor, { positions = [], ...options }) {
    this.#impostor = impostor;
    this.#stride = impostor.file.clips.length ? 12 : 8;
    this.#limit = Math.min(MAX_INSTANCES, 1e6 * Math.floor((4 * TABLE_WIDTH ** 2) / this.#stride / 1e6));
    this.#defaults = standardColumns(impostor);
    const [count, columns] = this.#checkedNew({ positions, ...options });
    this.#append(count, columns);
    for (const name in options) if (columns[name]?.rowStep === 0) this.#defaults[name] = columns[name].copy();
  }

  get ids() {
    return this.rowsOf(null).map((row) => this.#ids[row]);
  }

  /** @param {Placements} placements */
  add(placements) {
    return this.#append(...this.#checkedNew(placements));
  }

  /** @param {unknown} ids @param {Placements} changes */
  update(ids, changes) {
    const rows = this.rowsOf(ids);
    const columns = checkedColumns(this.#impostor, changes, rows.length);
    this.#write(rows, columns);
    if (SHAPING.some((name) => name in columns)) this.#settle(rows);
  }

  /** @param {unknown} ids */
  remove(ids) {
    for (const row of this.rowsOf(ids)) {
      if (this.spheres[4 * row + 3]) this.count--;
      this.tree.remove(row, this.spheres[4 * row + 3]);
      this.spheres[4 * row + 3] = 0;
    }
    if (2 * this.count < this.#rowsUsed) this.#rebuild();
  }

  clear() {
    this.count = this.#rowsUsed = 0;
    this.#rebuild();
  }

  /** @param {string} name @param {unknown} ids */
  get(name, ids) {
    requireOption(this.#impostor, name);
    const [rows, width] = [this.rowsOf(ids), Math.max(...(OPTIONS[name]?.widths ?? [3]))];
    return new Float64Array(width * rows.length).map((_, at) => {
      const [row, part] = [rows[Math.floor(at / width)], at % width];
      return name === "positions" ? this.#positions[3 * row + part] : this.value(name, row, part);
    });
  }

  /** @param {string} name @param {number} row */
  value(name, row, part = 0) {
    return OPTIONS[name].read(this.#records, this.#stride * row, part);
  }

  /** @param {number} row @param {number} time */
  progressOf(row, time) {
    return progressAt(this.#impostor, (name) => this.value(name, row), time);
  }

  /** @param {number} row */
  idOf(row) {
    return this.#ids[row];
  }

  /** From the model's space, measured from its centre. @param {number} row */
  matrixOf(row) {
    this.#readShape(row);
    return new Matrix4().compose(point.fromArray(this.spheres, 4 * row), quaternion.normalize(), size);
  }

  /** @param {unknown} ids Null for all. */
  rowsOf(ids) {
    const [known, spheres] = [this.#ids, this.spheres];
    if (ids === null) {
      const rows = new Uint32Array(this.count);
      for (let row = 0, at = 0; row < this.#rowsUsed; row++) if (spheres[4 * row + 3]) rows[at++] = row;
      return rows;
    }
    const { values } = flattened("ids", ids, [1]);
    return new Uint32Array(values.length).map((_, at) => {
      const id = values[at];
      // Ids rise by at least 1 a row, which leaves little to search.
      let low = Math.max(id - (this.#nextId - this.#rowsUsed), 0) | 0;
      for (let high = Math.min(id, this.#rowsUsed - 1); low < high; ) {
        const middle = (low + high) >> 1;
        if (known[middle] < id) low = middle + 1;
        else high = middle;
      }
      if (low < this.#rowsUsed && known[low] === id && spheres[4 * low + 3]) return low;
      throw new TrompeError(
        `there is no instance with the id ${JSON.stringify(id)}; it may have been removed`,
      );
    });
  }

  /** With the same ids. */
  clone() {
    const copy = new Instances(this.#impostor, {});
    [copy.count, copy.mostSway, copy.spheres] = [this.count, this.mostSway, this.spheres];
    [copy.#records, copy.#positions, copy.#ids] = [this.#records, this.#positions, this.#ids];
    [copy.#defaults, copy.#rowsUsed, copy.#nextId] = [this.#defaults, this.#rowsUsed, this.#nextId];
    copy.#rebuild();
    return copy;
  }

  /** @param {Placements} placements @returns {[number, Columns]} */
  #checkedNew(placements) {
    const { values: positions } = flattened("positions", placements?.positions, [3]);
    const count = positions.length / 3;
    if (count % 1)
      throw new TrompeError(`positions must be x, y and z for each, not ${positions.length} numbers`);
    if (this.count + count > this.#limit) {
      throw new TrompeError(
        `positions: ${this.count + count} instances are past the limit of ${this.#limit}; use several scatters`,
      );
    }
    return [count, checkedColumns(this.#impostor, { ...placements, positions }, count)];
  }

  /** @param {number} count @param {Columns} columns */
  #append(count, columns) {
    const needsRoom = this.#rowsUsed + count > this.#ids.length;
    if (needsRoom) this.#compact(this.count + count);
    const rows = new Uint32Array(count).map((_, at) => this.#rowsUsed + at);
    const ids = rows.map((_, at) => this.#nextId + at);
    this.#ids.set(ids, this.#rowsUsed);
    this.#rowsUsed += count;
    this.#nextId += count;
    this.count += count;
    // A yaw and a rotation are kept in the same place, so what was given is written last.
    this.#write(rows, Object.fromEntries(Object.entries(this.#defaults).filter(([name]) => !columns[name])));
    this.#write(rows, columns);
    if (needsRoom) this.#replant();
    else this.#settle(rows);
    return ids;
  }

  /** @param {Uint32Array} rows @param {Columns} columns */
  #write(rows, { positions, ...columns }) {
    const [records, stride] = [this.#records, this.#stride];
    for (let item = 0; positions && item < rows.length; item++) {
      for (let part = 0; part < 3; part++) this.#positions[3 * rows[item] + part] = positions.at(item, part);
    }
    for (const [name, column] of Object.entries(columns)) {
      const { write } = OPTIONS[name];
      for (let item = 0; item < rows.length; item++) write(records, stride * rows[item], column, item);
    }
    for (const sway of /** @type {number[]} */ (columns.sway?.values ?? []))
      this.mostSway = Math.max(this.mostSway, sway);
    for (let item = 0; item < rows.length; item++)
      this.table.touch(stride * rows[item], stride * (rows[item] + 1));
  }

  /** Moves the rows that have left their chunks. @param {Uint32Array} rows */
  #settle(rows) {
    const { spheres, tree } = this;
    // When most have left, it is quicker to begin again.
    const [strays, most] = [new Set(), this.count / 2];
    for (let item = 0; item < rows.length; item++) {
      const row = rows[item];
      const radius = spheres[4 * row + 3];
      this.#measure(row);
      if (strays.size > most || (radius === spheres[4 * row + 3] && tree.holds(row))) continue;
      tree.remove(row, radius);
      strays.add(row);
    }
    if (strays.size > most) this.#rebuild();
    else for (const row of strays) tree.insert(row);
  }

  /** Fills in a row's sphere, and its record's centre. @param {number} row */
  #measure(row) {
    const { centre, radius } = this.#impostor;
    this.#readShape(row);
    offset.copy(centre).multiply(size).applyQuaternion(quaternion);
    point.fromArray(this.#positions, 3 * row).sub(this.origin);
    point.add(offset).toArray(this.spheres, 4 * row);
    point.toArray(this.#records.floats, this.#stride * row);
    this.spheres[4 * row + 3] = Math.max(radius * Math.max(size.x, size.y, size.z), 1e-30);
  }

  /** Into `quaternion` and `size`. @param {number} row */
  #readShape(row) {
    const { rotation, scale } = OPTIONS;
    const records = this.#records;
    const at = this.#stride * row;
    const turn = rotation.read;
    quaternion.set(turn(records, at, 0), turn(records, at, 1), turn(records, at, 2), turn(records, at, 3));
    size.set(scale.read(records, at, 0), scale.read(records, at, 1), scale.read(records, at, 2));
  }

  #rebuild() {
    this.#compact(this.count);
    this.#replant();
  }

  /** Copies the live rows into new arrays, with room to spare. @param {number} needed */
  #compact(needed) {
    const [rows, stride] = [this.rowsOf(null), this.#stride];
    const room = Math.min(Math.ceil(1.25 * needed), this.#limit);
    const table = new Table(stride * room);
    const [records, positions, ids] = [recordsOf(table), new Float64Array(3 * room), new Uint32Array(room)];
    rows.forEach((row, at) => {
      for (let word = 0; word < stride; word++)
        records.ints[stride * at + word] = this.#records.ints[stride * row + word];
      for (let part = 0; part < 3; part++) positions[3 * at + part] = this.#positions[3 * row + part];
      ids[at] = this.#ids[row];
    });
    this.table.dispose();
    [this.table, this.spheres] = [table, new Float32Array(4 * room)];
    [this.#records, this.#positions, this.#ids, this.#rowsUsed] = [records, positions, ids, rows.length];
  }

  /** After `compact`: finds the origin, and builds the tree. */
  #replant() {
    const bounds = new Box3();
    for (let row = 0; row < this.count; row++)
      bounds.expandByPoint(point.fromArray(this.#positions, 3 * row));
    bounds.getCenter(this.origin).add(this.#impostor.centre);
    for (let row = 0; row < this.count; row++) this.#measure(row);
    this.tree = new ChunkTree(this.spheres, this.count);
  }
}

/** @param {Table} table @returns {Records} */
function recordsOf({ words: { buffer } }) {
  const [floats, ints] = [new Float32Array(buffer), new Int32Array(buffer)];
  return { floats, ints, shorts: new Int16Array(buffer), bytes: new Uint8Array(buffer) };
}
