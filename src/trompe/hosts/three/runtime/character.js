// A few numbers, measured from the atlases, that say what kind of thing an impostor is: see character.py.

import { MathUtils } from "three";

/** @import { ImpostorFile } from "./file.js" @import { View } from "./views.js" */

// Points of the atlas to measure at. Enough for two digits, whatever its size.
const PROBES = 1 << 16;
// The share of coverage in evenly translucent parts at which a model starts, and ends, counting as a veil.
const VEIL_SHARES = [0.3, 0.6];
// Where this share of the normals face away from the view, they count as reversed at random.
const REVERSED_SHARE = 0.3;
// The mean lengths of the normals of foliage, which are averaged over leaves, and of solids.
const LEAFY_LENGTHS = [0.9, 0.97];
// A material's channel that strays less than this from its mean is as good as constant.
const EVEN_DEVIATION = 0.03;
// Roberts's R2 sequence spreads the probes evenly.
const STRIDES = [0.7548776662466927, 0.5698402909980532];

/**
 * edge: the coverage at which a hard edge keeps as much covered as the soft one.
 * softness: 0 if partial coverage means an edge, and 1 if it means a veil that light passes through.
 * reversal: 0 if every normal faces its view, and 1 if as many face away, as on two-sided leaves.
 * leafiness: 1 for foliage, and 0 for a solid.
 * area: what a typical view covers, in the model's units.
 *
 * @param {ImpostorFile} file @param {View[]} views
 */
export function characterOf({ width, height, cellSize, columns, maps: { albedo, normal } }, views) {
  const filtered = new Float32Array(PROBES);
  const sum = { covered: 0, veiled: 0, facing: 1e-9, away: 0, area: 0, length: 0, weight: 1e-9 };
  for (let probe = 0; probe < PROBES; probe++) {
    const [x, y] = [((probe * STRIDES[0]) % 1) * (width - 1), ((probe * STRIDES[1]) % 1) * (height - 1)];
    const at = 4 * (Math.floor(y) * width + Math.floor(x));
    const quad = [0, 1, width, width + 1].map((step) => albedo[at + 4 * step + 3] / 255);
    const [above, below] = [MathUtils.lerp(quad[0], quad[1], x % 1), MathUtils.lerp(quad[2], quad[3], x % 1)];
    filtered[probe] = MathUtils.lerp(above, below, y % 1);
    sum.covered += filtered[probe];
    if (quad.every((coverage) => coverage > 0 && coverage < 1)) sum.veiled += filtered[probe];

    const view = views[Math.floor(y / cellSize[1]) * columns + Math.floor(x / cellSize[0])];
    if (!view) continue;
    sum.area += filtered[probe] * view.texelSize ** 2;
    if (!normal) continue;
    const mean = [0, 1, 2].map((axis) => normal[at + axis] / 127.5 - 1);
    const facing = [...view.back].reduce((dot, part, axis) => dot + part * mean[axis], 0);
    sum.length += Math.hypot(...mean) * quad[0];
    sum.weight += quad[0];
    sum.facing += Math.abs(facing) * quad[0];
    sum.away += Math.max(-facing, 0) * quad[0];
  }
  const veilShare = sum.veiled / Math.max(sum.covered, 1e-9);
  return {
    edge: MathUtils.clamp(
      filtered.sort()[Math.min(Math.round(PROBES - sum.covered), PROBES - 1)],
      0.05,
      0.95,
    ),
    softness: MathUtils.clamp(MathUtils.inverseLerp(VEIL_SHARES[0], VEIL_SHARES[1], veilShare), 0, 1),
    reversal: Math.min(sum.away / sum.facing / REVERSED_SHARE, 1),
    leafiness: MathUtils.clamp(
      MathUtils.inverseLerp(LEAFY_LENGTHS[1], LEAFY_LENGTHS[0], sum.length / sum.weight),
      0,
      1,
    ),
    area: (sum.area * width * height) / PROBES / views.length,
  };
}

/**
 * The model's one material if nothing but roughness varies, which "fast" ignores; or else null.
 * @param {ImpostorFile} file
 */
export function evenMaterialOf({ material, maps }) {
  if (!maps.material) return material;
  const sums = [0, 0, 0, 0];
  const squares = [0, 0, 0, 0];
  let covered = 1e-9;
  for (let at = 0; at < maps.material.length; at += 4) {
    const coverage = maps.albedo[at + 3];
    covered += coverage;
    for (let channel = 0; coverage && channel < 4; channel++) {
      const value = maps.material[at + channel] / 255;
      sums[channel] += value * coverage;
      squares[channel] += value * value * coverage;
    }
  }
  const means = sums.map((sum) => sum / covered);
  const variances = squares.map((sum, channel) => sum / covered - means[channel] ** 2);
  return Math.max(...variances.slice(1)) < EVEN_DEVIATION ** 2 ? means : null;
}
