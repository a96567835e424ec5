// Reading and checking the impostor file, which docs/format.md specifies.

import { TrompeError } from "./errors.js";

const EXTENSION = "TROMPE_impostor";
const VERSION = 1;
const MAX_VIEWS = 4096;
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
 * @property {Record<string, number>} [statistics]
 *
 * @typedef {object} Contents
 * @property {number} views
 * @property {number} width Of each map.
 * @property {number} height
 * @property {Float32Array} frames
 * @property {Float32Array} outlines
 * @property {Record<string, Uint8Array>} maps RGBA texels by name, from the top left.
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
  version: (value) => value === VERSION,
  name: (value) => typeof value === "string",
  sourceTriangles: between(0),
  layout: (value) => ["hemisphere", "sphere", "ring"].includes(value),
  rows: listOf(multipleOf(1, MAX_VIEWS)),
  elevation: listOf(between(-90, 90), 2),
  cellSize: listOf(multipleOf(8, MAX_ATLAS_SIDE), 2),
  columns: multipleOf(1, MAX_VIEWS),
  bounds: listOf(listOf(Number.isFinite, 3), 2),
  radius: between(Number.MIN_VALUE),
  maps: (value) => Number.isInteger(value?.albedo),
  material: listOf(between(0, 1), 4),
  emissionScale: between(0),
  switchSize: between(0),
  statistics: (value) => !value || STATISTICS.every((key) => between(0, 1)(value[key])),
};

/** @param {ArrayBuffer} data @param {string} label @returns {Promise<ImpostorFile>} */
export async function readFile(data, label) {
  try {
    return await decode(data);
  } catch (cause) {
    const damage = `the impostor is damaged: ${/** @type {Error} */ (cause).message}; copy or bake it again`;
    throw new TrompeError(`${label}: ${cause instanceof TrompeError ? cause.message : damage}`, { cause });
  }
}

/** @param {ArrayBuffer} data */
async function decode(data) {
  const { gltf, binary } = splitGlb(data);
  const parameters = checked(gltf.extensions?.[EXTENSION]);
  const views = parameters.rows.reduce((/** @type {number} */ sum, /** @type {number} */ row) => sum + row);
  const width = parameters.columns * parameters.cellSize[0];
  const height = Math.ceil(views / parameters.columns) * parameters.cellSize[1];
  if (views > MAX_VIEWS) throw new Error(`its ${views} views are past the limit of ${MAX_VIEWS}`);

  /** @param {{bufferView: number, byteOffset?: number} | undefined} holder @param {string} name */
  function bytesOf(holder, name) {
    const view = holder && gltf.bufferViews?.[holder.bufferView];
    if (!view) throw new Error(`it has no ${name}`);
    const start = view.byteOffset ?? 0;
    return binary.slice(start + (holder.byteOffset ?? 0), start + view.byteLength);
  }

  /** @param {string} name @param {number} each */
  function points(name, each) {
    const values = new Float32Array(bytesOf(gltf.accessors?.[parameters[name]], name), 0, 3 * each * views);
    if (!values.every(Number.isFinite)) throw new Error(`its ${name} are not finite`);
    return values;
  }

  const names = MAPS.filter((name) => name in parameters.maps);
  const images = names.map((name) => bytesOf(gltf.images?.[parameters.maps[name]], `${name} map`));
  const [frames, outlines] = [points("frames", 2), points("outlines", 8)];
  const texels = await texelsOf(images, width, height);
  const maps = Object.fromEntries(names.map((name, index) => [name, texels[index]]));
  return { ...parameters, views, width, height, frames, outlines, maps };
}

/** @param {ArrayBuffer} data */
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
    binary: data.slice(end + CHUNK_HEADER),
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

/**
 * Alpha is data in these images, and a 2D canvas would premultiply by it. WebGL does not.
 * @param {ArrayBuffer[]} images @param {number} width @param {number} height
 */
async function texelsOf(images, width, height) {
  const bitmaps = await Promise.all(
    images.map((png) =>
      createImageBitmap(new Blob([png]), { premultiplyAlpha: "none", colorSpaceConversion: "none" }),
    ),
  );
  const gl = new OffscreenCanvas(1, 1).getContext("webgl2");
  try {
    if (!gl) throw new TrompeError("this browser gives no WebGL2; turn on its hardware acceleration");
    const limit = gl.getParameter(gl.MAX_TEXTURE_SIZE);
    if (Math.max(width, height) > limit) {
      throw new TrompeError(
        `its ${width}x${height} atlas is past this device's ${limit} a side; bake it with a smaller budget`,
      );
    }
    const texture = gl.createTexture();
    gl.bindTexture(gl.TEXTURE_2D, texture);
    gl.bindFramebuffer(gl.FRAMEBUFFER, gl.createFramebuffer());
    gl.framebufferTexture2D(gl.FRAMEBUFFER, gl.COLOR_ATTACHMENT0, gl.TEXTURE_2D, texture, 0);
    return bitmaps.map((bitmap) => {
      if (bitmap.width !== width || bitmap.height !== height) {
        throw new Error(`a map is ${bitmap.width}x${bitmap.height}, where its cells need ${width}x${height}`);
      }
      const texels = new Uint8Array(4 * width * height);
      gl.texImage2D(gl.TEXTURE_2D, 0, gl.RGBA, gl.RGBA, gl.UNSIGNED_BYTE, bitmap);
      gl.readPixels(0, 0, width, height, gl.RGBA, gl.UNSIGNED_BYTE, texels);
      return texels;
    });
  } finally {
    for (const bitmap of bitmaps) bitmap.close();
    gl?.getExtension("WEBGL_lose_context")?.loseContext();
  }
}
