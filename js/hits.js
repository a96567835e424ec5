// Reading the baked views on the CPU, as depth maps with coverage.

import { Vector3 } from "three";

/** @import { Impostor } from "./impostor.js" */

/**
 * What a cell shows, `across` it and `up` it from 0 to 1. The depth is along its view's `back`.
 * @param {Impostor} impostor @param {number} cell @param {number} across @param {number} up
 */
export function hitIn({ hits, views, file }, cell, across, up) {
  const [width, height] = file.cellSize.map((side) => (side * hits.width) / file.width);
  const [x, y] = [across * width - 0.5, (1 - up) * height - 0.5];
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
  const { low, high } = views[cell];
  return { coverage, depth: low.z + (high.z - low.z) * (coverage ? depth / coverage : 0.5) };
}

/**
 * The same at a point, which is measured from the model's centre.
 * @param {Impostor} impostor @param {number} cell @param {Vector3} point
 */
export function hitAt(impostor, cell, point) {
  const { right, up, low, high } = impostor.views[cell];
  const across = (point.dot(right) - low.x) / (high.x - low.x);
  return hitIn(impostor, cell, across, (point.dot(up) - low.y) / (high.y - low.y));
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
