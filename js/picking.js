// Casting a ray at a scatter. It hits an instance where that covers it: by the nearest baked view, or by the
// triangles of a near mesh.

import { MathUtils, Matrix3, Mesh, Raycaster, Sphere, Vector3 } from "three";
import { hitAt, normalAt } from "./hits.js";

/** @import { Intersection, Matrix4, Ray } from "three" @import { Chunk } from "./chunks.js" */
/** @import { Impostor } from "./impostor.js" @import { Instances } from "./instances.js" */
/** @import { Part } from "./near/model.js" @import { Wind } from "./wind.js" */

/**
 * @typedef {object} Target
 * @property {import("./selection.js").SelectionSettings} settings
 * @property {Matrix4} worldFromLocal
 * @property {Wind | null} wind
 * @property {number} time
 * @property {(sphere: Sphere) => Part[]} partsAt The near mesh's parts, if an instance there is drawn as one.
 */

const [probe, caster] = [new Mesh(), new Raycaster()];

/** The first hit on each instance. @param {Raycaster} raycaster @param {Target} target */
export function castRay(raycaster, target) {
  const { instances, overhang } = target.settings;
  const ray = raycaster.ray.clone().applyMatrix4(target.worldFromLocal.clone().invert());
  const sphere = new Sphere();
  /** @type {Omit<Intersection, "object">[]} */
  const hits = [];

  /** @param {Chunk} chunk */
  function visit({ count, box, halves, rows }) {
    if (!count || !ray.intersectsBox(box.clone().expandByScalar(overhang))) return;
    halves.forEach(visit);
    for (const row of rows) {
      sphere.center.fromArray(instances.spheres, 4 * row);
      sphere.radius = instances.spheres[4 * row + 3];
      if (ray.distanceToPoint(sphere.center) > sphere.radius + overhang) continue;
      const hit = hitInstance(raycaster, target, row, target.partsAt(sphere));
      if (hit && hit.distance >= raycaster.near && hit.distance <= raycaster.far) hits.push(hit);
    }
  }
  visit(instances.tree.root);
  return hits;
}

/** @param {Raycaster} raycaster @param {Target} target @param {number} row @param {Part[]} parts */
function hitInstance(raycaster, { settings, worldFromLocal, wind, time }, row, parts) {
  const { impostor, instances } = settings;
  const localFromModel = instances.matrixOf(row);
  const worldFromModel = worldFromLocal.clone().multiply(localFromModel);
  const modelFromWorld = worldFromModel.clone().invert();
  const ray = raycaster.ray.clone().applyMatrix4(modelFromWorld);
  const firstCell = poseOf(impostor, instances, row, time) * impostor.file.views;
  let hit = hitViews(impostor, firstCell, ray);

  // The ray is moved back by as much as the surface that it meets has moved.
  const unbent = ray.clone();
  if (wind) {
    const tall = impostor.bounds.max.y - impostor.bounds.min.y;
    const height = tall * new Vector3().setFromMatrixScale(worldFromModel).y;
    const centre = new Vector3().setFromMatrixPosition(worldFromModel);
    const bend = wind.leanAt(centre, time, height, instances.value("sway", row)).multiplyScalar(height);
    bend.applyMatrix3(new Matrix3().setFromMatrix4(modelFromWorld));
    for (let step = 0; step < 2; step++) {
      const rise = MathUtils.clamp(0.5 + hit.point.y / (tall || 1), 0, 1);
      unbent.origin.copy(ray.origin).addScaledVector(bend, -rise * rise);
      hit = hitViews(impostor, firstCell, unbent);
    }
  }
  const found = parts.length ? hitParts(parts, unbent) : hit;
  if (!found?.normal) return null;
  if (found.normal.dot(ray.direction) > 0) found.normal.negate();
  const point = found.point.add(ray.origin).sub(unbent.origin).applyMatrix4(worldFromModel);
  const distance = point.clone().sub(raycaster.ray.origin).dot(raycaster.ray.direction);
  const normal = found.normal.applyNormalMatrix(new Matrix3().getNormalMatrix(localFromModel));
  return { distance, point, normal, instanceId: instances.idOf(row) };
}

/**
 * As `pose_at` in the generated maths finds it.
 * @param {Impostor} impostor @param {Instances} instances @param {number} row @param {number} time
 */
function poseOf({ file: { clips } }, instances, row, time) {
  if (!clips.length) return 0;
  const { first, count, loops } = clips[instances.value("animation", row)];
  return first + (Math.round(instances.progressOf(row, time) * (loops ? count : count - 1)) % count);
}

/** @param {Impostor} impostor @param {number} firstCell @param {Ray} ray From the model's centre. */
function hitViews(impostor, firstCell, ray) {
  const { origin, direction } = ray;
  const { views, file, statistics } = impostor;
  // From far below, the opposite view has the right outline.
  let [cell, best] = [firstCell, -Infinity];
  for (let view = firstCell; view < firstCell + file.views; view++) {
    const facing = -views[view].back.dot(direction);
    const score = file.layout === "ring" ? facing : Math.max(facing, -facing - 0.02);
    if (score > best) [cell, best] = [view, score];
  }
  const { back } = views[cell];
  const point = new Vector3();
  let hit = { coverage: 0, depth: 0 };
  const reach = (/** @type {number} */ depth) => (depth - origin.dot(back)) / (direction.dot(back) || 1e-9);
  // A ring's card is flat. Other rays step towards the baked depth, as they do in the shader.
  for (let step = 0; step < (file.layout === "ring" ? 1 : 3); step++)
    hit = hitAt(impostor, cell, ray.at(reach(hit.depth), point));
  const normal = hit.coverage >= Math.min(statistics.edge, 0.5) ? normalAt(impostor, cell, point) : null;
  return { point: ray.at(reach(hit.depth), point), normal };
}

/** The nearest triangle that is not cut out there. @param {Part[]} parts @param {Ray} ray */
function hitParts(parts, ray) {
  caster.ray.copy(ray);
  let nearest = null;
  for (const { geometry, range, material, centredFromPart, cutOut } of parts) {
    geometry.setDrawRange(range[0], range[1]);
    Object.assign(probe, { geometry, material }).matrixWorld.copy(centredFromPart);
    const hit = caster.intersectObject(probe).find((each) => !cutOut || cutOut.covers(each));
    if (!hit?.face || (nearest && nearest.distance < hit.distance)) continue;
    const normal = hit.face.normal.applyNormalMatrix(new Matrix3().getNormalMatrix(centredFromPart));
    nearest = { ...hit, normal };
  }
  return nearest;
}
