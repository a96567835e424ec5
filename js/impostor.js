// A baked impostor, ready to draw.

import {
  Box3,
  CompressedTexture,
  DataTexture,
  LinearFilter,
  LinearMipmapNearestFilter,
  Vector3,
} from "three";
import { COMPRESSIONS } from "./device.js";
import { probesOf } from "./hits.js";
import { gridOf, viewsOf, viewTable } from "./views.js";

/** @import { Compression } from "trompe" @import { ImpostorFile } from "./file.js" */
/** @import { Level } from "./images.js" */

/**
 * A file's maps, decoded.
 * @typedef {object} Atlases
 * @property {Compression} compression
 * @property {Record<string, Level[]>} levels Each map's, as the GPU takes them.
 * @property {Level} hits For ray casts: coverage and depth at `HITS_LEVEL`, two bytes a texel.
 * @property {number[] | null} evenMaterial
 * @property {Record<string, number>} statistics
 */

export const HITS_LEVEL = 1;
// Views are wholly blended up to this many pixels, however small the bake.
const LEAST_BLENDED_SIZE = 120;
const AREA_PROBES = 1024;

export class Impostor {
  /** @type {Map<unknown, {dispose(): void}>} What its scatters share, which is freed with it. */
  shared = new Map();

  /** @param {ImpostorFile} file @param {Atlases} atlases */
  constructor(file, { compression, levels, hits, evenMaterial, statistics }) {
    this.file = file;
    this.name = file.name;
    this.layout = file.layout;
    this.sourceTriangles = file.sourceTriangles;
    this.radius = file.radius;
    this.switchSize = file.switchSize;
    this.bakedSize = Math.max(file.switchSize, LEAST_BLENDED_SIZE);
    this.bounds = new Box3(new Vector3().fromArray(file.bounds[0]), new Vector3().fromArray(file.bounds[1]));
    this.centre = this.bounds.getCenter(new Vector3());

    this.views = viewsOf(file);
    this.hits = hits;
    /** What a typical view covers, in the model's units. */
    this.area = 0;
    for (const { area } of probesOf(this, AREA_PROBES)) this.area += area;
    this.statistics = statistics;
    this.compression = compression;
    this.byteLength = Object.values(levels)
      .flat()
      .reduce((sum, { data }) => sum + data.length, 0);
    const textures = {
      bakedViews: viewTable(file, this.views),
      ...Object.fromEntries(file.maps.map((name) => [`${name}Atlas`, textureOf(levels[name], compression)])),
    };
    this.textures = Object.values(textures);

    /** What the shaders need to read it. */
    this.defines = {
      RING: file.layout === "ring",
      EVEN_MATERIAL: evenMaterial !== null,
      ...Object.fromEntries(file.maps.map((name) => [`WITH_${name.toUpperCase()}`, true])),
    };
    this.uniforms = {
      ...textures,
      grid: gridOf(file),
      species: {
        ...statistics,
        cellSize: file.cellSize,
        uvPerTexel: [1 / file.width, 1 / file.height],
        coarsestLevel: levels.albedo.length - 1,
        radius: file.radius,
        base: this.bounds.min.y - this.centre.y,
        bakedSize: this.bakedSize,
        material: evenMaterial ?? file.material,
        emissionScale: file.emissionScale,
      },
    };
  }

  dispose() {
    for (const each of [...this.textures, ...this.shared.values()]) each.dispose();
    this.shared.clear();
  }
}

/** @param {Level[]} mipmaps @param {Compression} compression */
function textureOf(mipmaps, compression) {
  const { data, width, height } = mipmaps[0];
  const texture =
    compression === "none"
      ? new DataTexture(data, width, height)
      : new CompressedTexture(mipmaps, width, height, COMPRESSIONS[compression].format);
  const filters = { magFilter: LinearFilter, minFilter: LinearMipmapNearestFilter };
  return Object.assign(texture, { mipmaps, ...filters, needsUpdate: true });
}
