// Checking the per-instance arguments that users pass.

import { TrompeError } from "./errors.js";

/** @import { Placements } from "./trompe.js" */

// Their table then fits the 4096 texels a side that every device has.
export const MAX_INSTANCES = 8_000_000;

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
export function checkedPlacements({ positions = [], yaw, rotation, scale = 1, tint = 1, ...unknown }) {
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
