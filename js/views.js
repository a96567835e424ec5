// The directions that a model was baked from, as tables for the shaders.

import { DataTexture, FloatType, MathUtils, RGBAFormat, Vector3 } from "three";
import { TICKS_A_SECOND } from "./options.js";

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
export const TEXELS_PER_VIEW = 4 + OUTLINE_EDGES;
export const VIEWS_A_LINE = 16;

/** One for each cell: an animated impostor has every view of every pose. @param {ImpostorFile} file @returns {View[]} */
export function viewsOf({ rows, elevation: [lowest, highest], frames, cellSize }) {
  const angles = rows.flatMap((count, row) => {
    const elevation = MathUtils.degToRad(MathUtils.lerp(highest, lowest, row / (rows.length - 1) || 0));
    return Array.from({ length: count }, (_, step) => [elevation, (2 * Math.PI * step) / count]);
  });
  return Array.from({ length: frames.length / 6 }, (_, view) => {
    const [elevation, azimuth] = angles[view % angles.length];
    const back = new Vector3().setFromSphericalCoords(1, Math.PI / 2 - elevation, azimuth);
    const right = new Vector3(Math.cos(azimuth), 0, -Math.sin(azimuth));
    const [low, high] = [0, 3].map((offset) => new Vector3().fromArray(frames, 6 * view + offset));
    const texelSize = Math.sqrt(((high.x - low.x) * (high.y - low.y)) / (cellSize[0] * cellSize[1]));
    return { right, up: back.clone().cross(right), back, low, high, texelSize };
  });
}

/** The `Grid` of shaders/maths.js. @param {Pick<ImpostorFile, "rows" | "elevation">} file */
export function gridOf({ rows, elevation }) {
  const widest = Math.max(...rows);
  const [low, high] = elevation.map(MathUtils.degToRad);
  return { rows: rows.length, widest_row: rows.indexOf(widest), widest, low, high };
}

/**
 * The `clips` of shaders/common.js.
 * @template {{seconds: number, loops: boolean}} Clip @param {Clip[]} clips @param {(clip: Clip) => number} posesIn
 */
export function clipTable(clips, posesIn) {
  let end = 0;
  return clips.flatMap((clip) => {
    end += posesIn(clip);
    return [end - posesIn(clip), posesIn(clip), Number(clip.loops), 2 ** 32 / TICKS_A_SECOND / clip.seconds];
  });
}

/**
 * For each view, in lines of `VIEWS_A_LINE`: what `bakedView` in shaders/card.js reads, then its outline.
 * @param {ImpostorFile} file @param {View[]} views
 */
export function viewTable({ columns, cellSize, outlines }, views) {
  const [width, lines] = [TEXELS_PER_VIEW * VIEWS_A_LINE, Math.ceil(views.length / VIEWS_A_LINE)];
  const table = new Float32Array(4 * width * lines);
  views.forEach(({ right, up, low, high, texelSize }, view) => {
    const [x, y] = [(view % columns) * cellSize[0], Math.floor(view / columns) * cellSize[1]];
    const start = 4 * TEXELS_PER_VIEW * view;
    table.set([...right, x, ...up, y, ...low, texelSize, ...high], start);
    for (let edge = 0; edge < OUTLINE_EDGES; edge++) {
      const first = 3 * (OUTLINE_EDGES * view + edge);
      table.set(outlines.subarray(first, first + 3), start + 4 * (4 + edge));
    }
  });
  const texture = new DataTexture(table, width, lines, RGBAFormat, FloatType);
  texture.needsUpdate = true;
  return texture;
}
