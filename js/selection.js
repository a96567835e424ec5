// Which instances a camera draws, and how: as meshes, as cards or as points.
//
// The tree of chunks is walked near to far. A chunk of small instances is drawn as points, and is thinned if
// they hide each other. The instances of other chunks are culled and sorted one by one.

import { Frustum, Matrix4, Sphere, Vector3, Vector4 } from "three";
import { MAX_INSTANCES } from "./instances.js";
import { DrawList } from "./tables.js";

/** @import { Box3, Camera } from "three" @import { Chunk } from "./chunks.js" */
/** @import { Instances } from "./instances.js" */

/** A mesh fades in between 1 and this many times the switch size. */
export const FADE_END = 1.15;
/** Points that thinning keeps gain coverage, to stand for the rest. The gain is in the bits above the slot. */
export const SLOT_BITS = Math.ceil(Math.log2(MAX_INSTANCES));
export const GAIN_STEPS = 16;

/**
 * @typedef {object} SelectionSettings
 * @property {Instances} instances
 * @property {number} pointSize Instances that are fewer pixels across are points.
 * @property {number} thinSize Smaller points may be thinned.
 * @property {number} layers They are thinned where more than this many cover each pixel.
 * @property {number} maxGain The most that the coverage of those that are kept is multiplied by.
 * @property {number} areaPerSquare What an instance covers, over the square of its radius.
 * @property {number} bakedSize The size up to which the impostor's views are wholly blended.
 * @property {number} switchSize Infinite if there are no meshes.
 */

const matrix = new Matrix4();
const sphere = new Sphere();
const [point, sides, direction] = [new Vector3(), new Vector3(), new Vector3()];

export class Selection {
  lists = { meshes: new DrawList(), cards: new DrawList(), points: new DrawList() };
  /** The camera that is drawing, which may be a light's. */
  view = new CameraView();
  /** The scene's camera. It alone decides what is a mesh, so that shadows agree with it. */
  lodView = new CameraView();
  /** An instance is a mesh within this many of its radii from that camera. */
  meshDistance = 0;
  /** @type {SelectionSettings | null} */
  #settings = null;
  /** @type {Record<"meshes" | "cards", number[]>} */
  #keys = { meshes: [], cards: [] };

  /**
   * It costs nothing while the arguments stay the same.
   * @param {SelectionSettings} settings @param {Matrix4} worldFromLocal
   * @param {{camera: Camera, height: number}} drawing @param {{camera: Camera, height: number}} lod
   */
  update(settings, worldFromLocal, drawing, lod) {
    const moved = this.view.aim(drawing.camera, worldFromLocal, drawing.height);
    if (!this.lodView.aim(lod.camera, worldFromLocal, lod.height) && !moved && settings === this.#settings)
      return;
    this.#settings = settings;
    // In a sun's coarse shadow map, the impostor's shadow is as good as the mesh's.
    const isCoarse =
      drawing.camera !== lod.camera &&
      !this.view.eye.w &&
      2 * settings.instances.root.largest * this.view.focal < settings.bakedSize;
    this.meshDistance = isCoarse ? 0 : Math.min((2 * this.lodView.focal) / settings.switchSize, 1e30);

    for (const list of Object.values(this.lists)) list.length = 0;
    if (settings.instances.count) this.#visit(settings.instances.root, settings, 1);
    for (const kind of /** @type {const} */ (["meshes", "cards"])) {
      for (const key of Float64Array.from(this.#keys[kind].splice(0)).sort())
        this.lists[kind].add(key % MAX_INSTANCES);
    }
    for (const list of Object.values(this.lists)) list.upload();
  }

  dispose() {
    for (const list of Object.values(this.lists)) list.dispose();
  }

  /** @param {Chunk} chunk @param {SelectionSettings} settings @param {number} share The most to keep. */
  #visit(chunk, settings, share) {
    const { view, lodView } = this;
    const { box, largest, halves } = chunk;
    if (!view.frustum.intersectsBox(box)) return;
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
      const gain = Math.round(GAIN_STEPS * (Math.min(1 / kept, settings.maxGain) - 1));
      this.lists.points.add(chunk.first + (gain << SLOT_BITS), Math.ceil(kept * (chunk.end - chunk.first)));
    } else {
      this.#cullEach(chunk, settings);
    }
  }

  /**
   * How many times over its instances would cover its box on screen.
   * @param {Chunk} chunk @param {SelectionSettings} settings
   */
  #layersIn({ box, squares }, { areaPerSquare }) {
    const { x, y, z } = this.view.towardsEye(box.getCenter(point), direction).normalize();
    box.getSize(sides);
    const outline =
      Math.abs(x) * sides.y * sides.z + Math.abs(y) * sides.x * sides.z + Math.abs(z) * sides.x * sides.y;
    return (squares * areaPerSquare) / outline;
  }

  /** @param {Chunk} chunk @param {SelectionSettings} settings */
  #cullEach({ first, end }, { instances: { spheres, root }, pointSize }) {
    const { view, lodView } = this;
    // A sort key is the depth, in fine steps, and then the slot.
    const start = view.eye.w ? 0 : view.depthOf(root.box.min) - root.box.min.distanceTo(root.box.max);
    for (let slot = first; slot < end; slot++) {
      sphere.center.fromArray(spheres, 4 * slot);
      sphere.radius = spheres[4 * slot + 3];
      if (!view.frustum.intersectsSphere(sphere)) continue;
      const nearness = (sphere.radius * this.meshDistance) / lodView.distanceTo(sphere.center);
      if (nearness <= 1 && 2 * sphere.radius * view.focal < pointSize * view.distanceTo(sphere.center)) {
        this.lists.points.add(slot);
        continue;
      }
      const steps = Math.min(Math.floor((256 * (view.depthOf(sphere.center) - start)) / root.largest), 1e9);
      if (nearness > 1) this.#keys.meshes.push(steps * MAX_INSTANCES + slot);
      if (!(nearness >= FADE_END)) this.#keys.cards.push(steps * MAX_INSTANCES + slot);
    }
  }
}

/** A camera, in the space of a scatter's instances. */
class CameraView {
  frustum = new Frustum();
  clipFromLocal = new Matrix4();
  /** A point if w is 1, and the direction towards an orthographic camera if w is 0. */
  eye = new Vector4();
  /** How many pixels a unit spans, at a distance of 1 if in perspective. */
  focal = 0;
  #position = new Vector3();

  /**
   * Returns whether anything changed.
   * @param {Camera} camera @param {Matrix4} worldFromLocal @param {number} height In pixels.
   */
  aim(camera, worldFromLocal, height) {
    const projection = camera.projectionMatrix;
    const isPerspective = projection.elements[15] === 0;
    const viewFromLocal = matrix.multiplyMatrices(camera.matrixWorldInverse, worldFromLocal);
    const focal =
      (Math.abs(projection.elements[5]) * height * (isPerspective ? 1 : matrix.getMaxScaleOnAxis())) / 2;
    const clipFromLocal = projection.clone().multiply(viewFromLocal);
    if (focal === this.focal && clipFromLocal.equals(this.clipFromLocal)) return false;

    this.focal = focal;
    this.clipFromLocal = clipFromLocal;
    this.frustum.setFromProjectionMatrix(clipFromLocal, camera.coordinateSystem, camera.reversedDepth);
    this.eye.set(0, 0, isPerspective ? 0 : 1, isPerspective ? 1 : 0).applyMatrix4(viewFromLocal.invert());
    if (isPerspective) this.eye.w = 1;
    else this.eye.normalize();
    this.#position.copy(this.eye);
    return true;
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
