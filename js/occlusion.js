// How much of the sky reaches each part of a model, as a small volume that cards and near meshes both read.
//
// Each baked view is a depth map. So a point that one view shows can be tested against another, as if a light
// stood there. impostors/own_shade.py takes the mean of the same thing.

import { Data3DTexture, LinearFilter, RedFormat, Vector3 } from "three";
import { hitAt, normalAt, probesOf } from "./hits.js";

/** @import { Impostor } from "./impostor.js" */

const SIDE = 8;
const [PROBES, LIGHTS_EACH] = [8192, 6];
const GOLDEN = 0.618034;
// A point is lifted this many texels off its surface and towards the light, so that it does not hide itself.
const LIFT = 2.5;

/** It spans the model's box. 1 is open, as all of a convex model is. @param {Impostor} impostor */
export function occlusionVolume(impostor) {
  const { views, file, bounds } = impostor;
  const skyward = views.slice(0, file.views).flatMap(({ back }, view) => (back.y > -0.01 ? [view] : []));
  const size = bounds.getSize(new Vector3()).addScalar(1e-9);
  const [open, weights] = [new Float32Array(SIDE ** 3), new Float32Array(SIDE ** 3)];
  let turn = 0;
  const probes = skyward.length && file.maps.includes("normal") ? PROBES : 0;
  for (const { cell, coverage, point } of probesOf(impostor, probes)) {
    if (coverage < 0.25) continue;
    const normal = normalAt(impostor, cell, point);
    const inBox = point.clone().divide(size).addScalar(0.5).clampScalar(0, 0.999);
    const { x, y, z } = inBox.multiplyScalar(SIDE).floor();
    const [firstCell, lift] = [cell - (cell % file.views), LIFT * views[cell].texelSize];
    for (let each = 0; each < LIGHTS_EACH; each++) {
      const light = firstCell + skyward[Math.floor(((turn++ * GOLDEN) % 1) * skyward.length)];
      const toLight = views[light].back;
      const weight = coverage * Math.max(normal.dot(toLight), 0);
      const lifted = point.clone().addScaledVector(normal, lift).addScaledVector(toLight, lift);
      const hit = hitAt(impostor, light, lifted);
      open[(z * SIDE + y) * SIDE + x] += weight * (hit.depth > lifted.dot(toLight) ? 1 - hit.coverage : 1);
      weights[(z * SIDE + y) * SIDE + x] += weight;
    }
  }
  const [sums, totals] = [open, weights].map(blurred);
  const shares = Uint8Array.from(sums, (sum, at) => Math.round((255 * (sum + 1e-3)) / (totals[at] + 1e-3)));
  const settings = { format: RedFormat, minFilter: LinearFilter, magFilter: LinearFilter, needsUpdate: true };
  return Object.assign(new Data3DTexture(shares, SIDE, SIDE, SIDE), settings);
}

/** This evens out the noise, and fills the cells that no probe fell in. @param {Float32Array} volume */
function blurred(volume) {
  return [1, SIDE, SIDE ** 2].reduce(
    (cells, step) =>
      cells.map((value, at) => {
        const place = Math.floor(at / step) % SIDE;
        return value + 0.3 * ((place > 0 ? cells[at - step] : 0) + (place < SIDE - 1 ? cells[at + step] : 0));
      }),
    volume,
  );
}
