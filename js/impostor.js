// A baked impostor, ready to draw.

import { Box3, Vector3 } from "three";
import { TrompeError } from "./errors.js";
import { readFile } from "./file.js";
import { atlasTextures, levelCount } from "./mips.js";
import { evenMaterialOf, meanAreaOf, measureStatistics } from "./statistics.js";
import { gridOf, viewsOf, viewTable } from "./views.js";

/** @import { ImpostorFile } from "./file.js" */

// Views are wholly blended up to this many pixels, however small the bake.
const LEAST_BLENDED_SIZE = 120;

/** @param {string | URL} url @param {RequestInit} [request] */
export async function loadImpostor(url, request) {
  let data;
  try {
    const response = await fetch(url, request);
    if (!response.ok) throw new Error(`the server answered ${response.status}`);
    data = await response.arrayBuffer();
  } catch (cause) {
    if (request?.signal?.aborted) throw cause;
    throw new TrompeError(`${url}: cannot load it: ${/** @type {Error} */ (cause).message}; check the path`, {
      cause,
    });
  }
  return parseImpostor(data, String(url));
}

/** @param {ArrayBuffer} data */
export async function parseImpostor(data, label = "the data") {
  if (!(data instanceof ArrayBuffer))
    throw new TrompeError("data must be an ArrayBuffer; for a URL, use loadImpostor");
  return new Impostor(await readFile(data, label));
}

export class Impostor {
  #textures;

  /** @param {ImpostorFile} file */
  constructor(file) {
    this.name = file.name;
    this.layout = file.layout;
    this.sourceTriangles = file.sourceTriangles;
    this.radius = file.radius;
    this.switchSize = file.switchSize;
    this.bakedSize = Math.max(file.switchSize, LEAST_BLENDED_SIZE);
    this.bounds = new Box3(new Vector3().fromArray(file.bounds[0]), new Vector3().fromArray(file.bounds[1]));
    this.centre = this.bounds.getCenter(new Vector3());

    const views = viewsOf(file);
    const atlases = Object.entries(atlasTextures(file));
    const evenMaterial = evenMaterialOf(file);
    this.area = meanAreaOf(file, views);
    this.#textures = {
      bakedViews: viewTable(file, views),
      ...Object.fromEntries(atlases.map(([name, texture]) => [`${name}Atlas`, texture])),
    };

    /** What the shaders need to read it. */
    this.defines = {
      RING: file.layout === "ring",
      EVEN_MATERIAL: evenMaterial !== null,
      ...Object.fromEntries(atlases.map(([name]) => [`WITH_${name.toUpperCase()}`, true])),
    };
    this.uniforms = {
      ...this.#textures,
      grid: gridOf(file),
      species: {
        ...(file.statistics ?? measureStatistics(file, views)),
        cellSize: file.cellSize,
        uvPerTexel: [1 / file.width, 1 / file.height],
        coarsestLevel: levelCount(file) - 1,
        radius: file.radius,
        base: this.bounds.min.y - this.centre.y,
        bakedSize: this.bakedSize,
        material: evenMaterial ?? file.material,
        emissionScale: file.emissionScale,
      },
    };
  }

  dispose() {
    for (const texture of Object.values(this.#textures)) texture.dispose();
  }
}
