// What the runtime measures from an impostor's maps.

import { MathUtils, Vector3 } from "three";
import { paced } from "./pacing.js";
import { viewsOf } from "./views.js";

/** @import { ImpostorFile } from "./file.js" */

// Points of the atlas to measure at, spread evenly by Roberts's R2 sequence.
const PROBES = 1 << 16;
const STRIDES = [0.7548776662466927, 0.5698402909980532];
// A material's channel that strays less than this from its mean is as good as constant.
const EVEN_DEVIATION = 0.03;

/**
 * Only for older files, which have no `statistics`. docs/format.md defines them.
 * @param {ImpostorFile} file @param {Record<string, Uint8Array>} maps
 */
export async function measureStatistics(file, { albedo, normal }) {
  const { width, height, cellSize, columns } = file;
  const views = viewsOf(file);
  const { lerp, clamp, inverseLerp } = MathUtils;
  const coverages = new Float32Array(PROBES);
  let [covered, veiled, facing, away, length, weight] = [1e-9, 0, 1e-9, 0, 0, 1e-9];
  await paced(PROBES, (probe) => {
    const [x, y] = [((probe * STRIDES[0]) % 1) * (width - 1), ((probe * STRIDES[1]) % 1) * (height - 1)];
    const view = views[Math.floor(y / cellSize[1]) * columns + Math.floor(x / cellSize[0])];
    if (!view) return;
    const at = 4 * (Math.floor(y) * width + Math.floor(x));
    const quad = [0, 1, width, width + 1].map((step) => albedo[at + 4 * step + 3] / 255);
    const coverage = lerp(lerp(quad[0], quad[1], x % 1), lerp(quad[2], quad[3], x % 1), y % 1);
    coverages[probe] = coverage;
    covered += coverage;
    if (quad.every((each) => each > 0 && each < 1)) veiled += coverage;
    if (!normal) return;
    const mean = new Vector3().fromArray(normal, at).divideScalar(127.5).subScalar(1).multiplyScalar(quad[0]);
    length += mean.length();
    weight += quad[0];
    facing += Math.abs(mean.dot(view.back));
    away += Math.max(-mean.dot(view.back), 0);
  });
  return {
    edge: clamp(coverages.sort().at(-Math.ceil(covered)) ?? 0, 0.05, 0.95),
    softness: clamp(inverseLerp(0.3, 0.6, veiled / covered), 0, 1),
    reversal: Math.min(away / facing / 0.3, 1),
    leafiness: normal ? clamp(inverseLerp(0.97, 0.9, length / weight), 0, 1) : 0,
  };
}

/**
 * The model's one material if nothing but roughness varies, which "fast" ignores; or else null.
 * @param {ImpostorFile} file @param {Record<string, Uint8Array>} maps
 */
export async function evenMaterialOf({ material, width, height }, maps) {
  if (!maps.material) return material;
  const sums = [0, 0, 0, 0];
  const squares = [0, 0, 0, 0];
  let covered = 1e-9;
  await paced(height, (y) => {
    for (let at = 4 * y * width; at < 4 * (y + 1) * width; at += 4) {
      const coverage = maps.albedo[at + 3];
      covered += coverage;
      for (let channel = 0; coverage && channel < 4; channel++) {
        const value = maps.material[at + channel] / 255;
        sums[channel] += value * coverage;
        squares[channel] += value * value * coverage;
      }
    }
  });
  const means = sums.map((sum) => sum / covered);
  const variances = squares.map((sum, channel) => sum / covered - means[channel] ** 2);
  return Math.max(...variances.slice(1)) < EVEN_DEVIATION ** 2 ? means : null;
}
