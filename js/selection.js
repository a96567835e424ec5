// Which instances a camera draws, and how: as meshes, as cards or as points.
//
// The tree of chunks is walked near to far. A chunk of small instances is drawn as points, and is thinned if
// they hide each other. The instances of other chunks are culled and sorted one by one.

import { Frustum, Matrix4, Sphere, Vector3, Vector4 } from "three";
import { MAX_INSTANCES } from "./instances.js";
import { DrawList } from "./tables.js";

/** @import { Box3, Camera } from "three" @import { Chunk } from "./chunks.js" */
/** @import { Impostor } from "./impostor.js" @import { Instances } from "./instances.js" */

/** A mesh fades in between 1 and this many times its size. */
export const FADE_END = 1.15;
/** Points that thinning keeps gain coverage, to stand for the rest. The gain is in the bits above the row. */
export const ROW_BITS = Math.ceil(Math.log2(MAX_INSTANCES));
export const GAIN_STEPS = 16;

/**
 * @typedef {object} SelectionSettings
 * @property {Impostor} impostor
 * @property {Instances} instances
 * @property {number} pointSize Instances that are fewer pixels across are points.
 * @property {number} thinSize Smaller points may be thinned.
 * @property {number} layers They are thinned where more than this many cover each pixel.
 * @property {number} maxGain The most that the coverage of those that are kept is multiplied by.
 * @property {number[]} meshSizes The size above which each level of detail is drawn, the finest first.
 * @property {number} overhang How far the wind may move an instance out of its sphere.
 */

const matrix = new Matrix4();
const sphere = new Sphere();
const [point, sides, direction] = [new Vector3(), new Vector3(), new Vector3()];

export class Selection {
  list = new DrawList();
  /** Where each batch's rows start in the list, and how many they are. Levels go by number. @type {Record<string, number[]>} */
  ranges = {};
  /** The camera that is drawing, which may be a light's. */
  view = new CameraView();
  /** The scene's camera. It alone decides what is a mesh, so that shadows agree with it. */
  lodView = new CameraView();
  /** Each level is drawn within this many of an instance's radii from that camera. @type {number[]} */
  meshDistances = [];
  /** The coarsest level's, or 0. */
  meshDistance = 0;
  /** @type {SelectionSettings | null} */
  #settings = null;
  /** For each level, and last for the cards. @type {number[][]} */
  #keys = [];

  /**
   * It costs nothing while the arguments stay the same.
   * @param {SelectionSettings} settings @param {Matrix4} worldFromLocal
   * @param {{camera: Camera, height: number}} drawing @param {{camera: Camera, height: number}} lod
   */
  update(settings, worldFromLocal, drawing, lod) {
    const { view, lodView, list } = this;
    const moved = view.aim(drawing.camera, worldFromLocal, drawing.height, settings.overhang);
    if (!lodView.aim(lod.camera, worldFromLocal, lod.height) && !moved && settings === this.#settings) return;
    this.#settings = settings;
    const { root } = settings.instances.tree;
    // In a sun's coarse shadow map, the impostor's shadow is as good as the mesh's.
    const isCoarse =
      drawing.camera !== lod.camera &&
      !view.eye.w &&
      2 * root.largest * view.focal < settings.impostor.bakedSize;
    this.meshDistances = settings.meshSizes.map((size) => (isCoarse ? 0 : lodView.radiiAway(size)));
    this.meshDistance = this.meshDistances.at(-1) ?? 0;

    list.length = 0;
    this.#keys = [...settings.meshSizes.map(() => []), []];
    this.#visit(root, settings, 1);
    this.ranges = { points: [0, list.length] };
    this.#keys.forEach((keys, level) => {
      let at = list.length;
      this.ranges[level < settings.meshSizes.length ? level : "cards"] = [at, keys.length];
      const words = list.extend(keys.length);
      for (const key of Float64Array.from(keys).sort()) words[at++] = key % MAX_INSTANCES;
    });
    list.table.touch(0, list.length);
  }

  /** The level that shows most, or -1 for the impostor. @param {Sphere} sphere */
  levelOf({ center, radius }) {
    const away = (this.lodView.distanceTo(center) * (1 + FADE_END)) / 2;
    return this.meshDistances.findIndex((distance) => radius * distance > away);
  }

  /** @param {Chunk} chunk @param {SelectionSettings} settings @param {number} share The most to keep. */
  #visit(chunk, settings, share) {
    const { view, lodView, list } = this;
    const { box, largest, halves, rows } = chunk;
    if (!chunk.count || !view.frustum.intersectsBox(box)) return;
    const size = (2 * largest * view.focal) / view.distanceToBox(box);
    const isSmall = size < settings.pointSize && largest * this.meshDistance <= lodView.distanceToBox(box);
    const layers = isSmall ? this.#layersIn(chunk, settings) : 0;
    const needed = Math.min(share, settings.layers / layers);
    if (halves.length) {
      const nearer = Number(view.towardsEye(box.getCenter(point), direction).getComponent(chunk.axis) > 0);
      this.#visit(halves[nearer], settings, needed);
      this.#visit(halves[1 - nearer], settings, needed);
    } else if (isSmall) {
      // Even in a crowded region, a chunk is thinned only if its own instances are tiny and overlap.
      const kept = Math.min(Math.max(needed, layers ** -3, (size / settings.thinSize) ** 2), 1);
      const gain = Math.round(GAIN_STEPS * (Math.min(1 / kept, settings.maxGain) - 1)) << ROW_BITS;
      const [start, count] = [list.length, Math.ceil(kept * rows.length)];
      const words = list.extend(count);
      for (let step = 0; step < count; step++) words[start + step] = rows[step] + gain;
    } else {
      this.#cullEach(chunk, settings);
    }
  }

  /**
   * How many times over its instances would cover its box on screen.
   * @param {Chunk} chunk @param {SelectionSettings} settings
   */
  #layersIn({ box, squares }, { impostor }) {
    const { x, y, z } = this.view.towardsEye(box.getCenter(point), direction).normalize();
    box.getSize(sides);
    const outline =
      Math.abs(x) * sides.y * sides.z + Math.abs(y) * sides.x * sides.z + Math.abs(z) * sides.x * sides.y;
    return (squares * impostor.area) / impostor.radius ** 2 / outline;
  }

  /** @param {Chunk} chunk @param {SelectionSettings} settings */
  #cullEach({ rows }, { instances: { spheres, tree }, pointSize }) {
    const { view, lodView, list, meshDistances } = this;
    const { box, largest } = tree.root;
    // A sort key is the depth, in fine steps, and then the row.
    const start = view.eye.w ? 0 : view.depthOf(box.min) - box.min.distanceTo(box.max);
    for (const row of rows) {
      sphere.center.fromArray(spheres, 4 * row);
      sphere.radius = spheres[4 * row + 3];
      if (!view.frustum.intersectsSphere(sphere)) continue;
      const away = lodView.distanceTo(sphere.center) / sphere.radius;
      if (
        away >= this.meshDistance &&
        2 * sphere.radius * view.focal < pointSize * view.distanceTo(sphere.center)
      ) {
        list.extend(1)[list.length - 1] = row;
        continue;
      }
      const steps = Math.min(Math.floor((256 * (view.depthOf(sphere.center) - start)) / largest), 1e9);
      for (let level = 0; level <= meshDistances.length; level++) {
        if (level < meshDistances.length && away >= meshDistances[level]) continue;
        this.#keys[level].push(steps * MAX_INSTANCES + row);
        if (level < meshDistances.length && FADE_END * away <= meshDistances[level]) break;
      }
    }
  }
}

/** A camera, in the space of a scatter's instances. */
export class CameraView {
  frustum = new Frustum();
  clipFromLocal = new Matrix4();
  /** A point if w is 1, and the direction towards an orthographic camera if w is 0. */
  eye = new Vector4();
  /** How many pixels a unit spans, at a distance of 1 if in perspective. */
  focal = 0;
  #position = new Vector3();
  #margin = 0;

  /**
   * Returns whether anything changed.
   * @param {Camera} camera @param {Matrix4} worldFromLocal @param {number} height In pixels.
   * @param {number} margin The frustum is so much larger on every side.
   */
  aim(camera, worldFromLocal, height, margin = 0) {
    const projection = camera.projectionMatrix;
    const isPerspective = projection.elements[15] === 0;
    const viewFromLocal = matrix.multiplyMatrices(camera.matrixWorldInverse, worldFromLocal);
    const focal =
      (Math.abs(projection.elements[5]) * height * (isPerspective ? 1 : matrix.getMaxScaleOnAxis())) / 2;
    const clipFromLocal = projection.clone().multiply(viewFromLocal);
    if (focal === this.focal && margin === this.#margin && clipFromLocal.equals(this.clipFromLocal))
      return false;

    [this.focal, this.#margin] = [focal, margin];
    this.clipFromLocal = clipFromLocal;
    this.frustum.setFromProjectionMatrix(clipFromLocal, camera.coordinateSystem, camera.reversedDepth);
    for (const plane of this.frustum.planes) plane.constant += margin;
    this.eye.set(0, 0, isPerspective ? 0 : 1, isPerspective ? 1 : 0).applyMatrix4(viewFromLocal.invert());
    if (isPerspective) this.eye.w = 1;
    else this.eye.normalize();
    this.#position.copy(this.eye);
    return true;
  }

  /** From how many of its radii away an instance is so many pixels across. @param {number} size */
  radiiAway(size) {
    return Math.min((2 * this.focal) / size, 1e30);
  }

  /** What sizes on screen are divided by. @param {Vector3} point */
  distanceTo(point) {
    return this.eye.w ? this.#position.distanceTo(point) : 1;
  }

  /** @param {Box3} box */
  distanceToBox(box) {
    return this.eye.w ? box.distanceToPoint(this.#position) : 1;
  }

  /** Not of unit length. @param {Vector3} point @param {Vector3} target */
  towardsEye(point, target) {
    return target.copy(this.#position).addScaledVector(point, -this.eye.w);
  }

  /** Grows away from the eye. @param {Vector3} point */
  depthOf(point) {
    return this.eye.w ? this.#position.distanceTo(point) : -this.#position.dot(point);
  }
}
