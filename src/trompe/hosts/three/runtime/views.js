// The directions that a model was baked from, as tables for the shaders.

import { DataTexture, FloatType, MathUtils, RGBAFormat, Vector3 } from "three";

/** @import { ImpostorFile } from "./file.js" */

/**
 * @typedef {object} View
 * @property {Vector3} right
 * @property {Vector3} up
 * @property {Vector3} back Points at the view's camera.
 * @property {Vector3} low The corners of the box that it shows, along those axes.
 * @property {Vector3} high
 * @property {number} texelSize
 */

const OUTLINE_EDGES = 8;
const TEXELS_PER_VIEW = 4 + OUTLINE_EDGES;

/** @param {ImpostorFile} file @returns {View[]} */
export function viewsOf({ rows, elevation: [lowest, highest], frames, cellSize }) {
  const angles = rows.flatMap((count, row) => {
    const elevation = MathUtils.degToRad(MathUtils.lerp(highest, lowest, row / (rows.length - 1) || 0));
    return Array.from({ length: count }, (_, step) => [elevation, (2 * Math.PI * step) / count]);
  });
  return angles.map(([elevation, azimuth], view) => {
    const back = new Vector3().setFromSphericalCoords(1, Math.PI / 2 - elevation, azimuth);
    const right = new Vector3(Math.cos(azimuth), 0, -Math.sin(azimuth));
    const [low, high] = [0, 3].map((offset) => new Vector3().fromArray(frames, 6 * view + offset));
    const texelSize = Math.sqrt(((high.x - low.x) * (high.y - low.y)) / (cellSize[0] * cellSize[1]));
    return { right, up: back.clone().cross(right), back, low, high, texelSize };
  });
}

/** The `Grid` of shaders/grid.js. @param {Pick<ImpostorFile, "rows" | "elevation">} file */
export function gridOf({ rows, elevation }) {
  const widest = Math.max(...rows);
  const [low, high] = elevation.map(MathUtils.degToRad);
  return { rows: rows.length, widestRow: rows.indexOf(widest), widest, low, high };
}

/**
 * A row for each view: the `BakedView` of shaders/card.js, then its outline.
 * @param {ImpostorFile} file @param {View[]} views
 */
export function viewTable({ columns, cellSize, width, height, outlines }, views) {
  const table = new Float32Array(4 * TEXELS_PER_VIEW * views.length);
  views.forEach(({ right, up, back, low, high, texelSize }, view) => {
    /** @type {(axis: Vector3, from: number, to: number) => number[]} */
    const spanning = (axis, from, to) => [...axis, -from].map((value) => value / (to - from));
    const corner = [
      ((view % columns) * cellSize[0]) / width,
      (Math.floor(view / columns) * cellSize[1]) / height,
    ];
    const box = [spanning(right, low.x, high.x), spanning(up, high.y, low.y), spanning(back, low.z, high.z)];
    const start = 4 * TEXELS_PER_VIEW * view;
    table.set([...box.flat(), ...corner, texelSize], start);
    for (let edge = 0; edge < OUTLINE_EDGES; edge++) {
      const first = 3 * (OUTLINE_EDGES * view + edge);
      table.set(outlines.subarray(first, first + 3), start + 4 * (4 + edge));
    }
  });
  const texture = new DataTexture(table, TEXELS_PER_VIEW, views.length, RGBAFormat, FloatType);
  texture.needsUpdate = true;
  return texture;
}
