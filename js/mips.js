// The mip levels of a plain file, each averaged by coverage so that foliage keeps its density and colour.
//
// They are made on the CPU, so they need no renderer and survive a lost context. An export has the same
// levels ready, from src/trompe/impostors/shipping/mips.py.

import { Color } from "three";
import { paced } from "./pacing.js";

/** @import { ImpostorFile } from "./file.js" @import { Level } from "./images.js" */

// Smaller levels would only serve instances of about a pixel.
const MAX_LEVELS = 7;

const unit = Float32Array.from({ length: 256 }, (_, byte) => byte / 255);
/** For each kind of channel, what each byte of the file means. @type {Record<string, Float32Array>} */
const VALUES = {
  // Stored as its square root, times coverage: as fine in the darks as sRGB, and cheaper to filter.
  color: unit.map((value) => new Color(value, 0, 0).convertSRGBToLinear().r),
  // Stored times coverage, about a zero that is exact, so that empty texels add nothing.
  normal: unit.map((value) => 2 * value - 1),
  // Spread into the empty texels, where the search for parallax starts out.
  plain: unit,
};

/** @type {Record<string, string[]>} */
const CHANNELS = {
  albedo: ["color", "color", "color", "coverage"],
  normal: ["normal", "normal", "normal", "plain"],
  material: ["plain", "plain", "plain", "plain"],
  emission: ["color", "color", "color", "coverage"],
};

/**
 * The levels at which both sides of a cell are whole texels.
 * @param {ImpostorFile} file @param {string} [name] Of a map.
 */
export function levelSizes({ cellSize, width, height }, name) {
  const both = cellSize[0] | cellSize[1];
  const length = Math.min(Math.log2(both & -both) + 1, MAX_LEVELS);
  const sizes = Array.from({ length }, (_, level) => ({ width: width >> level, height: height >> level }));
  // Materials change slowly, so they are kept at half the size each way.
  return sizes.slice(name === "material" ? 1 : 0);
}

/** @param {ImpostorFile} file @param {Record<string, Uint8Array>} maps RGBA texels. */
export async function makeMips(file, maps) {
  const sizes = levelSizes(file);
  const [coverages, sums] = [0, 1].map(() => sizes.map((size) => new Float32Array(size.width * size.height)));
  await fillPyramid(coverages, sizes, maps.albedo, 3, unit);
  /** @type {Record<string, Level[]>} */
  const mips = {};
  for (const [name, source] of Object.entries(maps)) {
    const levels = levelSizes(file, name).map((size) => ({
      ...size,
      data: new Uint8Array(4 * size.width * size.height),
    }));
    const skipped = sizes.length - levels.length;
    for (const [channel, kind] of CHANNELS[name].entries()) {
      if (kind !== "coverage") await fillPyramid(sums, sizes, source, channel, VALUES[kind], coverages[0]);
      // Coarsest first, because each level fills its gaps from the one before.
      for (let at = levels.length - 1; at >= 0; at--) {
        await store(levels[at], channel, kind, sums[at + skipped], coverages[at + skipped], levels[at + 1]);
      }
    }
    mips[name] = levels;
  }
  return mips;
}

/**
 * @param {Level} level
 * @param {number} channel
 * @param {string} kind
 * @param {Float32Array} sums Means of value times coverage.
 * @param {Float32Array} coverage
 * @param {Level} [coarser]
 */
function store({ data, width, height }, channel, kind, sums, coverage, coarser) {
  return paced(height, (y) => {
    for (let x = 0, texel = y * width; x < width; x++, texel++) {
      let byte = 128;
      if (kind === "color") byte = 255 * Math.sqrt(sums[texel] * coverage[texel]);
      else if (kind === "normal") byte = 128 + 127 * sums[texel];
      else if (kind === "coverage") byte = 255 * coverage[texel];
      else if (coverage[texel] > 0) byte = (255 * sums[texel]) / coverage[texel];
      else if (coarser) byte = coarser.data[4 * ((y >> 1) * coarser.width + (x >> 1)) + channel];
      data[4 * texel + channel] = byte + 0.5;
    }
  });
}

/**
 * Box-filter one channel into `pyramid`.
 * @param {Float32Array[]} pyramid
 * @param {{width: number, height: number}[]} sizes
 * @param {Uint8Array} source
 * @param {number} channel
 * @param {Float32Array} values What each byte means.
 * @param {Float32Array} [weights]
 */
async function fillPyramid(pyramid, sizes, source, channel, values, weights) {
  for (const [level, { width, height }] of sizes.entries()) {
    const [fine, coarse] = [pyramid[level - 1], pyramid[level]];
    await paced(height, (y) => {
      for (let x = 0, texel = y * width; x < width; x++, texel++) {
        if (level) {
          const above = 4 * y * width + 2 * x;
          const below = above + 2 * width;
          coarse[texel] = (fine[above] + fine[above + 1] + fine[below] + fine[below + 1]) / 4;
        } else coarse[texel] = values[source[4 * texel + channel]] * (weights ? weights[texel] : 1);
      }
    });
  }
}
