// The options that each instance has: how users' values are checked, and how they are kept in its record.
//
// `poseAt` in shaders/common.js reads a record. Only an animated impostor's has the last four words.
//
//   0-2 centre | 3 tint and sway | 4-5 rotation | 6-7 scale | 8 phase | 9 speed | 10 start | 11 clip

import { DataUtils } from "three";
import { TrompeError } from "./errors.js";

/** @import { Impostor } from "./impostor.js" */

/** Time is a whole number of ticks, so that a clip's progress stays exact. */
export const TICKS_A_SECOND = 1024;
/** They wrap round every 48 days. @param {number} seconds */
export const ticksAt = (seconds) => Math.round(seconds * TICKS_A_SECOND) | 0;
/** A byte holds the square root of `sway`, times this. */
export const SWAY_STEPS = 80;
const CLIP_OPTIONS = ["animation", "phase", "speed", "start"];

/**
 * The records, as each kind of number.
 * @typedef {{floats: Float32Array, ints: Int32Array, shorts: Int16Array, bytes: Uint8Array}} Records
 *
 * @typedef {object} Option
 * @property {number[]} widths How many numbers a value may have.
 * @property {[string, (value: number) => boolean]} [rule]
 * @property {(records: Records, at: number, column: Column, item: number) => void} write
 * @property {(records: Records, at: number, part: number) => number} read
 */

/** @type {(low: number, high: number) => Option["rule"]} */
const within = (low, high) => [`from ${low} to ${high}`, (value) => value >= low && value <= high];

/** @type {(word: number, rule?: Option["rule"]) => Option} */
const float = (word, rule) => ({
  widths: [1],
  rule,
  write({ floats }, at, column, item) {
    floats[at + word] = column.at(item);
  },
  read: ({ floats }, at) => floats[at + word],
});

/** @type {(word: number, steps: number) => Option} */
const whole = (word, steps) => ({
  widths: [1],
  write({ ints }, at, column, item) {
    ints[at + word] = Math.round(steps * column.at(item));
  },
  read: ({ ints }, at) => ints[at + word] / steps,
});

/** @type {(byte: number, widths: number[], steps: number, most: number) => Option} */
const roots = (byte, widths, steps, most) => ({
  widths,
  rule: within(0, most),
  write({ bytes }, at, column, item) {
    for (let part = 0; part < widths[0]; part++)
      bytes[4 * at + byte + part] = steps * Math.sqrt(column.at(item, part)) + 0.5;
  },
  read: ({ bytes }, at, part) => (bytes[4 * at + byte + part] / steps) ** 2,
});

/** All but `positions`, which are kept in double precision. @type {Record<string, Option>} */
export const OPTIONS = {
  tint: roots(12, [3], 255, 1),
  sway: roots(15, [1], SWAY_STEPS, 10),
  yaw: {
    widths: [1],
    write({ shorts }, at, column, item) {
      shorts[2 * at + 8] = shorts[2 * at + 10] = 0;
      shorts[2 * at + 9] = Math.round(32767 * Math.sin(column.at(item) / 2));
      shorts[2 * at + 11] = Math.round(32767 * Math.cos(column.at(item) / 2));
    },
    read: ({ shorts }, at) => 2 * Math.atan(shorts[2 * at + 9] / (shorts[2 * at + 11] || 1e-9)),
  },
  rotation: {
    widths: [4],
    write({ shorts }, at, column, item) {
      const length = Math.hypot(column.at(item), column.at(item, 1), column.at(item, 2), column.at(item, 3));
      for (let part = 0; part < 4; part++)
        shorts[2 * at + 8 + part] = Math.round((32767 * column.at(item, part)) / length);
      if (!length) shorts[2 * at + 11] = 32767;
    },
    read: ({ shorts }, at, part) => shorts[2 * at + 8 + part] / 32767,
  },
  scale: {
    widths: [1, 3],
    rule: ["positive", (value) => value > 0],
    write({ floats, shorts }, at, column, item) {
      floats[at + 6] = column.at(item);
      for (let part = 1; part < 3; part++)
        shorts[2 * at + 13 + part] = DataUtils.toHalfFloat(column.at(item, part) / column.at(item));
    },
    read: ({ floats, shorts }, at, part) =>
      floats[at + 6] * (part ? DataUtils.fromHalfFloat(shorts[2 * at + 13 + part]) : 1),
  },
  phase: float(8),
  speed: float(9, within(-100, 100)),
  start: whole(10, TICKS_A_SECOND),
  animation: whole(11, 1),
};

/** One argument, whether it was given once or for each instance. */
class Column {
  /** @param {ArrayLike<number>} values @param {number} rowStep @param {number} partStep */
  constructor(values, rowStep, partStep) {
    this.values = values;
    this.rowStep = rowStep;
    this.partStep = partStep;
  }

  /** @param {number} item */
  at(item, part = 0) {
    return this.values[item * this.rowStep + part * this.partStep];
  }

  /** The caller may go on to change its own array. */
  copy() {
    return new Column(Array.from(this.values), this.rowStep, this.partStep);
  }
}

/** @typedef {Record<string, Column>} Columns */

/** What an instance has if it is given nothing. @param {Impostor} impostor */
export function standardColumns(impostor) {
  const { clips, cutOutShare = impostor.statistics.leafiness } = impostor.file;
  const still = { yaw: 0, scale: 1, tint: 1, sway: Number(!clips.length && cutOutShare > 0.25) };
  const playing = clips.length ? { animation: 0, phase: 0, speed: 1, start: 0 } : {};
  return checkedColumns(impostor, { ...still, ...playing }, 0);
}

/**
 * How far through its clip an instance is, as `poseAt` in shaders/common.js finds it.
 * @param {Impostor} impostor @param {(name: string) => number} read Its options. @param {number} time
 */
export function progressAt({ file }, read, time) {
  const [clip, phase, speed, start] = CLIP_OPTIONS.map(read);
  const { loops, seconds } = file.clips[clip];
  const ticks = (ticksAt(time) - ticksAt(start)) | 0;
  const rate = Math.round(Math.fround(speed * Math.fround(2 ** 32 / TICKS_A_SECOND / seconds)));
  const progress = phase + (loops ? Math.imul(rate, ticks) : rate * ticks) / 2 ** 32;
  return loops ? progress - Math.floor(progress) : Math.min(Math.max(progress, 0), 1);
}

/** @param {Impostor} impostor @param {string} name */
export function requireOption({ file }, name) {
  if (name !== "positions" && !Object.hasOwn(OPTIONS, name))
    throw new TrompeError(`there is no option "${name}"; check its spelling`);
  if (CLIP_OPTIONS.includes(name) && !file.clips.length)
    throw new TrompeError(`${name}: this impostor has no animations; bake it with --animation`);
}

/** @param {Impostor} impostor @param {Record<string, any>} given @param {number} count @returns {Columns} */
export function checkedColumns(impostor, given, count) {
  if (given.yaw !== undefined && given.rotation !== undefined)
    throw new TrompeError("give yaw or rotation, not both");
  const entries = Object.entries(given).filter(([, value]) => value !== undefined);
  return Object.fromEntries(
    entries.map(([name, value]) => {
      requireOption(impostor, name);
      return [name, checkedColumn(name, name === "animation" ? clipIndices(impostor, value) : value, count)];
    }),
  );
}

/** @param {Impostor} impostor @param {any} given Names or indices. */
function clipIndices({ file: { clips } }, given) {
  const names = clips.map((clip) => clip.name);
  return Int32Array.from(isRow(given) ? given : [given], (each) => {
    const index = typeof each === "number" ? each : names.indexOf(each);
    if (index in names) return index;
    throw new TrompeError(
      `animation: there is no clip ${JSON.stringify(each)}; it has ${JSON.stringify(names)}`,
    );
  });
}

/** @param {string} name @param {unknown} given @param {number} count */
function checkedColumn(name, given, count) {
  const { widths = [3], rule: [rule, obeys] = ["finite", Number.isFinite] } = OPTIONS[name] ?? {};
  const isGrey = name === "tint" && typeof given === "number";
  const { values, possible } = flattened(name, given, isGrey ? [1] : widths);
  const each = possible.find((width) => values.length === width * count);
  const width = each ?? possible.find((width) => values.length === width);
  if (!width) {
    const wanted = `rows of ${widths.join(" or ")}, one for all or one for each of ${count} instances`;
    throw new TrompeError(`${name} must be ${wanted}, not ${values.length} numbers`);
  }
  for (let index = 0; index < values.length; index++) {
    if (!Number.isFinite(values[index]) || !obeys(values[index]))
      throw new TrompeError(
        `${name} must be ${rule}; item ${Math.floor(index / width)} has ${values[index]}`,
      );
  }
  // With one instance, only the argument's form tells a value for all from a list of one.
  const isList = isRow(given) && (width === 1 || isRow(/** @type {any} */ (given)[0]));
  const isShared = !each || (count === 1 && (name === "animation" || !isList));
  return new Column(values, isShared ? 0 : width, width > 1 ? 1 : 0);
}

/**
 * The numbers in one list, and those of `widths` that its rows may have.
 * @param {string} name @param {any} given @param {number[]} widths
 * @returns {{values: ArrayLike<number>, possible: number[]}}
 */
export function flattened(name, given, widths) {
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
export function isRow(value) {
  return typeof value === "object" && value !== null && Symbol.iterator in value;
}
