// Checking the per-instance arguments that users pass.

import { TrompeError } from "./errors.js";

/** @import { Numbers, Placements } from "./index.js" */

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
  const coordinates = flattened("positions", positions);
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
   * @param {string} name @param {Numbers} given @param {number[]} widths How many numbers a row may have.
   * @param {string} rule @param {(value: number) => boolean} obeys
   */
  function column(name, given, widths, rule = "finite", obeys = Number.isFinite) {
    const values = flattened(name, given);
    const each = widths.find((width) => values.length === width * count);
    const width = each ?? widths.find((width) => values.length === width);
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

/** @param {string} name @param {any} given @returns {ArrayLike<number>} */
function flattened(name, given) {
  if (typeof given === "number") return [given];
  if (ArrayBuffer.isView(given)) return /** @type {Float32Array} */ (given);
  if (!isRow(given)) throw new TrompeError(`${name} must be a number or a list, not ${given}`);
  return [...given].flatMap((row) => (isRow(row) ? [...row] : [row]));
}

/** @param {any} value */
function isRow(value) {
  return typeof value === "object" && value !== null && Symbol.iterator in value;
}
