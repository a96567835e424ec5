// A scatter's instances: the user's arguments, checked and packed into a table, with spheres for culling.

import { Box3, DataUtils, Quaternion, Vector3 } from "three";
import { buildChunks } from "./chunks.js";
import { TrompeError } from "./errors.js";
import { createTable } from "./tables.js";

/** @import { Impostor } from "./impostor.js" @import { Placements } from "trompe" */

// The table then fits the 4096 texels a side that every device has.
export const MAX_INSTANCES = 8_000_000;
const WORDS_EACH = 8;

export class Instances {
  /** @param {Impostor} impostor @param {Placements} placements */
  constructor(impostor, placements) {
    const { count, positions, yaw, rotation, scale, tint } = checkedPlacements(placements);
    const [point, offset, size, quaternion] = [new Vector3(), new Vector3(), new Vector3(), new Quaternion()];
    const bounds = new Box3();
    for (let id = 0; id < count; id++) bounds.expandByPoint(point.fromArray(positions.values, 3 * id));

    this.count = count;
    /** Positions are relative to this, so that single precision is enough. */
    this.origin = bounds.getCenter(new Vector3()).add(impostor.centre);
    /** The centre and the radius in each slot. */
    this.spheres = new Float32Array(4 * count);

    const ids = new Uint32Array(count);
    const packed = new Uint32Array(5 * count);
    const packedFloats = new Float32Array(packed.buffer);
    for (let id = 0; id < count; id++) {
      if (rotation)
        quaternion
          .set(rotation.at(id, 0), rotation.at(id, 1), rotation.at(id, 2), rotation.at(id, 3))
          .normalize();
      else quaternion.set(0, Math.sin(yaw.at(id) / 2), 0, Math.cos(yaw.at(id) / 2));
      size.set(scale.at(id, 0), scale.at(id, 1), scale.at(id, 2));
      offset.copy(impostor.centre).multiply(size).applyQuaternion(quaternion);
      point
        .fromArray(positions.values, 3 * id)
        .add(offset)
        .sub(this.origin);
      point.toArray(this.spheres, 4 * id);
      this.spheres[4 * id + 3] = impostor.radius * Math.max(size.x, size.y, size.z);
      ids[id] = id;

      // `poseAt` in shaders/common.js unpacks these.
      packed[5 * id] =
        unorm10(tint.at(id, 0)) | (unorm10(tint.at(id, 1)) << 10) | (unorm10(tint.at(id, 2)) << 20);
      packed[5 * id + 1] = snorm2x16(quaternion.x, quaternion.y);
      packed[5 * id + 2] = snorm2x16(quaternion.z, quaternion.w);
      packedFloats[5 * id + 3] = size.x;
      packed[5 * id + 4] =
        DataUtils.toHalfFloat(size.y / size.x) | (DataUtils.toHalfFloat(size.z / size.x) << 16);
    }
    this.root = buildChunks(this.spheres, ids);

    const { words, texture } = createTable(WORDS_EACH * count);
    const sphereBits = new Uint32Array(this.spheres.buffer);
    for (let slot = 0; slot < count; slot++) {
      for (let word = 0; word < 3; word++) words[WORDS_EACH * slot + word] = sphereBits[4 * slot + word];
      for (let word = 0; word < 5; word++) words[WORDS_EACH * slot + 3 + word] = packed[5 * ids[slot] + word];
    }
    this.texture = texture;
  }

  dispose() {
    this.texture.dispose();
  }
}

/** @param {number} share */
function unorm10(share) {
  return Math.round(1023 * share);
}

/** @param {number} low @param {number} high */
function snorm2x16(low, high) {
  return (Math.round(32767 * low) & 0xffff) | (Math.round(32767 * high) << 16);
}

/** One argument, whether it was given once or for each instance. */
class Column {
  /** @param {ArrayLike<number>} values @param {number} rowStep @param {number} partStep */
  constructor(values, rowStep, partStep) {
    this.values = values;
    this.rowStep = rowStep;
    this.partStep = partStep;
  }

  /** @param {number} instance */
  at(instance, part = 0) {
    return this.values[instance * this.rowStep + part * this.partStep];
  }
}

/** @param {Placements} placements */
function checkedPlacements({ positions = [], yaw, rotation, scale = 1, tint = 1, ...unknown }) {
  for (const name in unknown) throw new TrompeError(`there is no option "${name}"; check its spelling`);
  const coordinates = flattened("positions", positions, [3]).values;
  const count = coordinates.length / 3;
  if (count % 1)
    throw new TrompeError(`positions must be x, y and z for each, not ${coordinates.length} numbers`);
  if (count > MAX_INSTANCES) {
    throw new TrompeError(
      `positions: ${count} instances are past the limit of ${MAX_INSTANCES}; use several scatters`,
    );
  }
  if (yaw !== undefined && rotation !== undefined) throw new TrompeError("give yaw or rotation, not both");

  /**
   * @param {string} name @param {unknown} given @param {number[]} widths How many numbers a row may have.
   * @param {string} rule @param {(value: number) => boolean} obeys
   */
  function column(name, given, widths, rule = "finite", obeys = Number.isFinite) {
    const { values, possible } = flattened(name, given, widths);
    const each = possible.find((width) => values.length === width * count);
    const width = each ?? possible.find((width) => values.length === width);
    if (!width) {
      const wanted = `rows of ${widths.join(" or ")}, one for all or one for each of ${count} instances`;
      throw new TrompeError(`${name} must be ${wanted}, not ${values.length} numbers`);
    }
    for (let index = 0; index < values.length; index++) {
      if (!Number.isFinite(values[index]) || !obeys(values[index])) {
        throw new TrompeError(
          `${name} must be ${rule}; item ${Math.floor(index / width)} has ${values[index]}`,
        );
      }
    }
    return new Column(values, each ?? 0, width > 1 ? 1 : 0);
  }

  return {
    count,
    positions: column("positions", coordinates, [3]),
    yaw: column("yaw", yaw ?? 0, [1]),
    rotation: rotation === undefined ? null : column("rotation", rotation, [4]),
    scale: column("scale", scale, [1, 3], "positive", (value) => value > 0),
    tint: column(
      "tint",
      tint,
      typeof tint === "number" ? [1] : [3],
      "from 0 to 1",
      (value) => value >= 0 && value <= 1,
    ),
  };
}

/**
 * The numbers in one list, and those of `widths` that its rows may have.
 * @param {string} name @param {any} given @param {number[]} widths
 * @returns {{values: ArrayLike<number>, possible: number[]}}
 */
function flattened(name, given, widths) {
  if (typeof given === "number") return { values: [given], possible: widths };
  if (ArrayBuffer.isView(given)) return { values: /** @type {Float32Array} */ (given), possible: widths };
  if (!isRow(given)) throw new TrompeError(`${name} must be a number or a list, not ${given}`);
  const items = given.isVector3 ? [given] : [...given];
  if (!items.some(isRow)) return { values: items, possible: widths };

  const rows = items.map((item) => (isRow(item) ? [...item] : [item]));
  const possible = widths.filter((width) => width === rows[0].length);
  const odd = rows.findIndex((row) => !possible.includes(row.length));
  if (odd >= 0) {
    const wanted = `rows of ${widths.join(" or ")}, all alike`;
    throw new TrompeError(`${name} must be ${wanted}; item ${odd} has ${rows[odd].length} numbers`);
  }
  return { values: rows.flat(), possible };
}

/** @param {any} value */
function isRow(value) {
  return typeof value === "object" && value !== null && Symbol.iterator in value;
}
