// Reading and checking the impostor file, which docs/format.md specifies.

import { TrompeError } from "./errors.js";

const EXTENSION = "TROMPE_impostor";
const VERSION = 2;
const MAX_VIEWS = 4096;
const MAX_CELLS = 16384;
const MAX_ATLAS_SIDE = 16384;
const GLB_MAGIC = 0x46546c67;
const GLB_HEADER = 12;
const CHUNK_HEADER = 8;
const MAPS = ["albedo", "normal", "material", "emission"];
const STATISTICS = ["edge", "softness", "reversal", "leafiness"];

/**
 * @typedef {object} Parameters
 * @property {string} name
 * @property {number} sourceTriangles
 * @property {"hemisphere" | "sphere" | "ring"} layout
 * @property {number[]} rows
 * @property {[number, number]} elevation
 * @property {[number, number]} cellSize
 * @property {number} columns
 * @property {[number[], number[]]} bounds
 * @property {number} radius
 * @property {number[]} material
 * @property {number} emissionScale
 * @property {number} switchSize
 * @property {number} [cutOutShare]
 * @property {Record<string, number>} [statistics]
 * @property {{evenMaterial: number[] | null}} [exported] There if the maps are in files beside this one.
 *
 * @typedef {{name: string, seconds: number, first: number, count: number, loops: boolean, velocity: number[]}} Clip
 *
 * @typedef {object} Contents
 * @property {number} views Of each pose.
 * @property {number} cells
 * @property {Clip[]} clips
 * @property {number} width Of each map.
 * @property {number} height
 * @property {Float32Array} frames
 * @property {Float32Array} outlines
 * @property {string[]} maps Their names.
 *
 * @typedef {Parameters & Contents} ImpostorFile
 */

/** @type {(low: number, high?: number) => (value: any) => boolean} */
const between =
  (low, high = Number.MAX_VALUE) =>
  (value) =>
    typeof value === "number" && value >= low && value <= high;
/** @type {(step: number, high: number) => (value: any) => boolean} */
const multipleOf = (step, high) => (value) => between(step, high)(value) && value % step === 0;
/** @type {(isItem: (item: any) => boolean, length?: number) => (value: any) => boolean} */
const listOf = (isItem, length) => (value) =>
  Array.isArray(value) && (length ? value.length === length : value.length > 0) && value.every(isItem);

/** @type {Record<string, (value: any) => boolean>} */
const RULES = {
  version: (value) => value === 1 || value === VERSION,
  name: (value) => typeof value === "string",
  sourceTriangles: between(0),
  layout: (value) => ["hemisphere", "sphere", "ring"].includes(value),
  rows: listOf(multipleOf(1, MAX_VIEWS)),
  elevation: listOf(between(-90, 90), 2),
  cellSize: listOf(multipleOf(8, MAX_ATLAS_SIDE), 2),
  columns: multipleOf(1, MAX_CELLS),
  bounds: listOf(listOf(Number.isFinite, 3), 2),
  radius: between(Number.MIN_VALUE),
  maps: (value) => Number.isInteger(value?.albedo),
  material: listOf(between(0, 1), 4),
  emissionScale: between(0),
  switchSize: between(0),
  statistics: (value) => !value || STATISTICS.every((key) => between(0, 1)(value[key])),
  clips: (value) => !value || (Array.isArray(value) && value.every(isClip)),
  exported: (value) => !value?.evenMaterial || listOf(between(0, 1), 4)(value.evenMaterial),
};

/** @param {Clip} clip @param {number} index @param {Clip[]} clips */
function isClip({ name, seconds, first, count }, index, clips) {
  const start = index && clips[index - 1].first + clips[index - 1].count;
  return typeof name === "string" && seconds > 0 && first === start && multipleOf(1, MAX_CELLS)(count);
}

/**
 * A `TrompeError` says what the file is instead. Any other error means that it is damaged.
 * @param {ArrayBuffer} data
 * @returns {{file: ImpostorFile, pngs: Record<string, ArrayBuffer>}} An export holds no PNGs.
 */
export function readFile(data) {
  const { gltf, binary } = splitGlb(data);
  const parameters = checked(gltf.extensions?.[EXTENSION]);
  const views = parameters.rows.reduce((/** @type {number} */ sum, /** @type {number} */ row) => sum + row);
  const { clips = [] } = parameters;
  const cells = views * (clips.length ? clips.at(-1).first + clips.at(-1).count : 1);
  const width = parameters.columns * parameters.cellSize[0];
  const height = Math.ceil(cells / parameters.columns) * parameters.cellSize[1];
  if (views > MAX_VIEWS) throw new Error(`its ${views} views are past the limit of ${MAX_VIEWS}`);
  if (cells > MAX_CELLS) throw new Error(`its ${cells} cells are past the limit of ${MAX_CELLS}`);

  /** @param {{bufferView: number, byteOffset?: number} | undefined} holder @param {string} name */
  function bytesOf(holder, name) {
    const view = holder && gltf.bufferViews?.[holder.bufferView];
    if (!view) throw new Error(`it has no ${name}`);
    const start = binary + (view.byteOffset ?? 0);
    return data.slice(start + (holder.byteOffset ?? 0), start + view.byteLength);
  }

  /** @param {string} name @param {number} each */
  function points(name, each) {
    const values = new Float32Array(bytesOf(gltf.accessors?.[parameters[name]], name), 0, 3 * each * cells);
    if (!values.every(Number.isFinite)) throw new Error(`its ${name} are not finite`);
    return values;
  }

  const maps = MAPS.filter((name) => name in parameters.maps);
  const pngs = (parameters.exported ? [] : maps).map((name) => [
    name,
    bytesOf(gltf.images?.[parameters.maps[name]], `${name} map`),
  ]);
  const [frames, outlines] = [points("frames", 2), points("outlines", 8)];
  const file = { ...parameters, views, cells, clips, width, height, frames, outlines, maps };
  return { file, pngs: Object.fromEntries(pngs) };
}

/** The document, and where the binary chunk starts. @param {ArrayBuffer} data */
function splitGlb(data) {
  const fields = new DataView(data);
  if (data.byteLength < GLB_HEADER || fields.getUint32(0, true) !== GLB_MAGIC) {
    throw new TrompeError("not an impostor, nor any binary glTF file; make one with `trompe bake`");
  }
  if (fields.getUint32(8, true) > data.byteLength) throw new Error("the file is cut short");
  const start = GLB_HEADER + CHUNK_HEADER;
  const end = start + fields.getUint32(GLB_HEADER, true);
  return {
    gltf: JSON.parse(new TextDecoder().decode(data.slice(start, end))),
    binary: end + CHUNK_HEADER,
  };
}

/** @param {any} parameters */
function checked(parameters) {
  if (!parameters) {
    throw new TrompeError(
      `a model, not an impostor, as it has no ${EXTENSION}; make one with \`trompe bake\``,
    );
  }
  if (parameters.version > VERSION) {
    throw new TrompeError(
      `its format is version ${parameters.version}, and this runtime reads up to ${VERSION}; upgrade trompe`,
    );
  }
  for (const [key, isValid] of Object.entries(RULES)) {
    if (!isValid(parameters[key])) throw new Error(`its ${key} is missing or out of range`);
  }
  if (parameters.exported && !parameters.statistics) throw new Error("its statistics are missing");
  if (!isGrid(parameters)) throw new Error(`its rows and elevation make no ${parameters.layout}`);
  return parameters;
}

/** @param {Parameters} parameters */
function isGrid({ layout, rows, elevation: [low, high] }) {
  if (layout === "ring") return rows.length === 1;
  const widest = Math.max(...rows);
  const narrows = rows.every(
    (count, row) => count === (widest - 4 * Math.abs(row - rows.indexOf(widest)) || 1),
  );
  return rows.length > 1 && low < high && widest % 4 === 0 && narrows;
}
