// Reading the baked views on the CPU, as depth maps with coverage.

import { Vector3 } from "three";

/** @import { Impostor } from "./impostor.js" */

// Roberts's R3 sequence, which spreads probes evenly over the views and within them.
const STRIDES = [0.8191725133961645, 0.6710436067037893, 0.5497004779019703];

/** Points of the model's surface, as its views show them. @param {Impostor} impostor @param {number} count */
export function* probesOf(impostor, count) {
  for (let probe = 0; probe < count; probe++) {
    const [share, across, upward] = STRIDES.map((stride) => (probe * stride) % 1);
    const cell = Math.floor(share * impostor.views.length);
    const { right, up, back, low, high } = impostor.views[cell];
    const [width, height] = [high.x - low.x, high.y - low.y];
    const point = right.clone().multiplyScalar(low.x + across * width);
    const { coverage, depth } = hitAt(impostor, cell, point.addScaledVector(up, low.y + upward * height));
    // The areas add up to what a typical view covers.
    yield {
      cell,
      coverage,
      point: point.addScaledVector(back, depth),
      area: (coverage * width * height) / count,
    };
  }
}

/**
 * What a cell shows at a point, which is measured from the model's centre. The depth is along its view's `back`.
 * @param {Impostor} impostor @param {number} cell @param {Vector3} point
 */
export function hitAt({ hits, views, file }, cell, point) {
  const { right, up, low, high } = views[cell];
  const [width, height] = file.cellSize.map((side) => (side * hits.width) / file.width);
  const x = (width * (point.dot(right) - low.x)) / (high.x - low.x) - 0.5;
  const y = (height * (high.y - point.dot(up))) / (high.y - low.y) - 0.5;
  const corner = Math.floor(cell / file.columns) * height * hits.width + (cell % file.columns) * width;
  let [coverage, depth] = [0, 0];
  for (let tap = 0; tap < 4; tap++) {
    const [column, row] = [Math.floor(x) + (tap & 1), Math.floor(y) + (tap >> 1)];
    if (column < 0 || row < 0 || column >= width || row >= height) continue;
    const at = 2 * (corner + row * hits.width + column);
    const weight = (1 - Math.abs(x - column)) * (1 - Math.abs(y - row)) * (hits.data[at] / 255);
    coverage += weight;
    depth += (weight * hits.data[at + 1]) / 255;
  }
  return { coverage, depth: low.z + (high.z - low.z) * (coverage ? depth / coverage : 0.5) };
}

/**
 * The normal of the surface that a cell shows at a point, from the slope of its depth.
 * @param {Impostor} impostor @param {number} cell @param {Vector3} point
 */
export function normalAt(impostor, cell, point) {
  const { right, up, back, texelSize } = impostor.views[cell];
  const [normal, beside, step] = [back.clone(), new Vector3(), 2 * texelSize];
  const { depth } = hitAt(impostor, cell, point);
  for (const axis of [right, up]) {
    const [before, after] = [-step, step].map((side) => {
      const hit = hitAt(impostor, cell, beside.copy(point).addScaledVector(axis, side));
      return hit.coverage > 0.25 ? (hit.depth - depth) / side : Infinity;
    });
    // The gentler slope is less likely to cross an edge.
    const slope = Math.abs(before) < Math.abs(after) ? before : after;
    if (Number.isFinite(slope)) normal.addScaledVector(axis, -slope);
  }
  return normal.normalize();
}
