// Loading an impostor: a baked file, which holds its maps, or an export, which has them in files beside it.

import { COMPRESSIONS, deviceOf, upload } from "./device.js";
import { TrompeError } from "./errors.js";
import { readFile } from "./file.js";
import { readKtx2, readPng } from "./images.js";
import { HITS_LEVEL, Impostor } from "./impostor.js";
import { levelSizes, makeMips } from "./mips.js";
import { paced, pause } from "./pacing.js";
import { evenMaterialOf, measureStatistics } from "./statistics.js";

/** @import { Compression, LoadOptions } from "trompe" */
/** @import { ImpostorFile } from "./file.js" @import { Atlases } from "./impostor.js" */
/** @typedef {(name: string) => Promise<ArrayBuffer>} Beside Downloads a file of the same folder. */

// Every device holds this many texels a side, so there is no need to ask.
const SAFE_SIDE = 4096;

/** @param {string | URL} url @param {LoadOptions & RequestInit} [options] */
export async function loadImpostor(url, { renderer, compression, ...request } = {}) {
  const data = await download(String(url), request, "check the path");
  // A query, such as one that defeats a cache, goes to every file.
  /** @type {Beside} */
  const beside = (name) =>
    download(String(url).replace(/[^/?#]*(?=[?#]|$)/, name), request, "serve the export's whole folder");
  return read(data, String(url), { renderer, compression, signal: request.signal }, beside);
}

/** @param {ArrayBuffer} data @param {Pick<LoadOptions, "renderer">} [options] */
export async function parseImpostor(data, label = "the data", options = {}) {
  if (!(data instanceof ArrayBuffer))
    throw new TrompeError("data must be an ArrayBuffer; for a URL, use loadImpostor");
  return read(data, label, options, async () => {
    throw new TrompeError("an export has its maps in other files; use loadImpostor, or the baked file");
  });
}

/** @param {string} url @param {RequestInit} request @param {string} advice */
async function download(url, request, advice) {
  try {
    const response = await fetch(url, request);
    if (!response.ok) throw new Error(`the server answered ${response.status}`);
    const data = await response.arrayBuffer();
    if (/^\s*</.test(new TextDecoder().decode(data.slice(0, 64)))) {
      throw new Error("the server sent a web page, as Vite does for a file that is not in public/");
    }
    return data;
  } catch (cause) {
    if (request.signal?.aborted) throw cause;
    const { message } = /** @type {Error} */ (cause);
    throw new TrompeError(`${url}: cannot load it: ${message}; ${advice}`, { cause });
  }
}

/**
 * @param {ArrayBuffer} data
 * @param {string} label
 * @param {LoadOptions & Pick<RequestInit, "signal">} options
 * @param {Beside} beside
 */
async function read(data, label, { renderer, compression, signal }, beside) {
  if (renderer && !("isWebGLRenderer" in renderer)) throw new TrompeError("renderer must be a WebGLRenderer");
  let impostor;
  try {
    const { file, pngs } = readFile(data);
    const chosen = chooseCompression(file, renderer, compression);
    const atlases = await (chosen === "none" ? plain(file, pngs, beside) : compressed(file, chosen, beside));
    await pause();
    signal?.throwIfAborted();
    impostor = new Impostor(file, atlases);
  } catch (cause) {
    if (signal?.aborted) throw signal.reason;
    const damage = `the impostor is damaged: ${/** @type {Error} */ (cause).message}; copy or bake it again`;
    throw new TrompeError(`${label}: ${cause instanceof TrompeError ? cause.message : damage}`, { cause });
  }
  if (renderer) await upload(impostor.textures, renderer);
  return impostor;
}

/** @param {ImpostorFile} file @param {LoadOptions["renderer"]} renderer @param {Compression} [wanted] */
function chooseCompression({ width, height, exported }, renderer, wanted) {
  if (wanted && wanted !== "none" && !Object.hasOwn(COMPRESSIONS, wanted)) {
    throw new TrompeError('compression must be "bc7", "astc" or "none"');
  }
  if (!exported && wanted && wanted !== "none") {
    throw new TrompeError(`a baked file has no ${wanted}; load what \`trompe export\` makes of it`);
  }
  if (!exported && Math.max(width, height) <= SAFE_SIDE) return "none";
  const { compressions, best, maxSide } = deviceOf(renderer);
  if (Math.max(width, height) > maxSide) {
    throw new TrompeError(
      `its ${width}x${height} atlas is past this device's ${maxSide} a side; bake it with a smaller budget`,
    );
  }
  if (wanted && !compressions.includes(wanted)) {
    throw new TrompeError(`this device has no ${wanted}; leave the compression out`);
  }
  return exported ? (wanted ?? best) : "none";
}

/**
 * @param {ImpostorFile} file @param {Record<string, ArrayBuffer>} pngs @param {Beside} beside
 * @returns {Promise<Atlases>}
 */
async function plain(file, pngs, beside) {
  const maps = await byName(file.maps, async (name) =>
    readPng(pngs[name] ?? (await beside(`${name}.png`)), file.width, file.height),
  );
  const levels = await makeMips(file, maps);
  const [{ data: albedo, width, height }, normal] = [levels.albedo[HITS_LEVEL], levels.normal?.[HITS_LEVEL]];
  const hits = { data: new Uint8Array(2 * width * height), width, height };
  await paced(height, (y) => {
    for (let texel = y * width; texel < (y + 1) * width; texel++) {
      hits.data[2 * texel] = albedo[4 * texel + 3];
      hits.data[2 * texel + 1] = normal ? normal.data[4 * texel + 3] : 128;
    }
  });
  return {
    compression: "none",
    levels,
    hits,
    evenMaterial: await evenMaterialOf(file, maps),
    statistics: file.statistics ?? (await measureStatistics(file, maps)),
  };
}

/**
 * @param {ImpostorFile} file @param {"bc7" | "astc"} compression @param {Beside} beside
 * @returns {Promise<Atlases>}
 */
async function compressed(file, compression, beside) {
  const [levels, [hits]] = await Promise.all([
    byName(file.maps, async (name) =>
      readKtx2(await beside(`${name}.${compression}.ktx2`), compression, levelSizes(file, name)),
    ),
    beside("hits.ktx2").then((data) => readKtx2(data, "rg8", [levelSizes(file)[HITS_LEVEL]])),
  ]);
  const { exported, statistics = {} } = file;
  return { compression, levels, hits, evenMaterial: exported?.evenMaterial ?? null, statistics };
}

/**
 * @template T
 * @param {string[]} names @param {(name: string) => Promise<T>} make @returns {Promise<Record<string, T>>}
 */
async function byName(names, make) {
  return Object.fromEntries(await Promise.all(names.map(async (name) => [name, await make(name)])));
}
