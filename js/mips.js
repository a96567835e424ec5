// Atlases as textures, each mip level averaged by coverage so that foliage keeps its density and colour.
//
// The mips are made on the CPU, so they need no renderer and survive a lost context.

import { Color, DataTexture, LinearFilter, LinearMipmapNearestFilter } from "three";

/** @import { ImpostorFile } from "./file.js" */

// Smaller levels would only serve instances of about a pixel.
const MAX_LEVELS = 7;

/**
 * How a channel goes from the file to the GPU.
 * @typedef {object} Channel
 * @property {Float32Array} values What each byte of the file means.
 * @property {"color" | "normal" | "plain" | "coverage"} stored
 */

const unit = Float32Array.from({ length: 256 }, (_, byte) => byte / 255);
/** @type {Channel} Its square root, times coverage: as fine in the darks as sRGB, and cheaper to filter. */
const COLOR = {
  values: unit.map((value) => new Color(value, 0, 0).convertSRGBToLinear().r),
  stored: "color",
};
/** @type {Channel} Times coverage, about a zero that is exact, so that empty texels add nothing. */
const NORMAL = { values: unit.map((value) => 2 * value - 1), stored: "normal" };
/** @type {Channel} Spread into the empty texels, where the search for parallax starts out. */
const PLAIN = { values: unit, stored: "plain" };
/** @type {Channel} */
const COVERAGE = { values: unit, stored: "coverage" };

/** @type {Record<string, Channel[]>} */
const CHANNELS = {
  albedo: [COLOR, COLOR, COLOR, COVERAGE],
  normal: [NORMAL, NORMAL, NORMAL, PLAIN],
  material: [PLAIN, PLAIN, PLAIN, PLAIN],
  emission: [COLOR, COLOR, COLOR, COVERAGE],
};

/** The levels at which both sides of a cell are whole texels. @param {ImpostorFile} file */
export function levelCount({ cellSize: [width, height] }) {
  const both = width | height;
  return Math.min(Math.log2(both & -both) + 1, MAX_LEVELS);
}

/** @param {ImpostorFile} file @returns {Record<string, DataTexture>} */
export function atlasTextures(file) {
  const covered = new Float32Array(file.width * file.height);
  for (let texel = 0; texel < covered.length; texel++) covered[texel] = unit[file.maps.albedo[4 * texel + 3]];
  const coverages = pyramid(covered, file);
  return Object.fromEntries(
    Object.keys(file.maps).map((name) => [name, atlasTexture(file, name, coverages)]),
  );
}

/** @param {ImpostorFile} file @param {string} name @param {Float32Array[]} coverages */
function atlasTexture(file, name, coverages) {
  const levels = coverages.map(({ length }, level) => ({
    data: new Uint8Array(4 * length),
    width: file.width >> level,
    height: file.height >> level,
  }));
  const [source, covered] = [file.maps[name], coverages[0]];
  const weighted = new Float32Array(covered.length);
  CHANNELS[name].forEach(({ values, stored }, channel) => {
    for (let texel = 0; texel < covered.length; texel++) {
      weighted[texel] = values[source[4 * texel + channel]] * covered[texel];
    }
    const sums = pyramid(weighted, file);
    // Coarsest first, because each level fills its gaps from the one before.
    for (let level = levels.length - 1; level >= 0; level--) {
      store(levels[level], channel, stored, sums[level], coverages[level], levels[level + 1]?.data);
    }
  });

  // Materials change slowly, so they are kept at half the size each way.
  const mipmaps = levels.slice(name === "material" ? 1 : 0);
  const texture = new DataTexture(mipmaps[0].data, mipmaps[0].width, mipmaps[0].height);
  texture.mipmaps = mipmaps;
  texture.magFilter = LinearFilter;
  texture.minFilter = LinearMipmapNearestFilter;
  texture.needsUpdate = true;
  return texture;
}

/**
 * @param {{data: Uint8Array, width: number, height: number}} level
 * @param {number} channel
 * @param {Channel["stored"]} stored
 * @param {Float32Array} sums Means of value times coverage.
 * @param {Float32Array} coverage
 * @param {Uint8Array} [coarser]
 */
function store({ data, width, height }, channel, stored, sums, coverage, coarser) {
  for (let y = 0, texel = 0; y < height; y++) {
    for (let x = 0; x < width; x++, texel++) {
      let byte = 128;
      if (stored === "color") byte = 255 * Math.sqrt(sums[texel] * coverage[texel]);
      else if (stored === "normal") byte = 128 + 127 * sums[texel];
      else if (stored === "coverage") byte = 255 * coverage[texel];
      else if (coverage[texel] > 0) byte = (255 * sums[texel]) / coverage[texel];
      else if (coarser) byte = coarser[4 * ((y >> 1) * (width >> 1) + (x >> 1)) + channel];
      data[4 * texel + channel] = byte + 0.5;
    }
  }
}

/** One channel, and its box-filtered levels. @param {Float32Array} finest @param {ImpostorFile} file */
function pyramid(finest, file) {
  const levels = [finest];
  for (let level = 1; level < levelCount(file); level++) {
    const [fine, width, height] = [levels[level - 1], file.width >> level, file.height >> level];
    const coarse = new Float32Array(width * height);
    for (let y = 0; y < height; y++) {
      for (let x = 0; x < width; x++) {
        const above = 4 * y * width + 2 * x;
        const below = above + 2 * width;
        coarse[y * width + x] = (fine[above] + fine[above + 1] + fine[below] + fine[below + 1]) / 4;
      }
    }
    levels.push(coarse);
  }
  return levels;
}
