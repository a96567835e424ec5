// Which instances a camera draws, and how: as meshes, as cards or as points.
//
// The tree of chunks is walked near to far. A chunk of small instances goes to the points whole, less those
// that its crowd would hide anyway. The rest are culled and sorted one by one.

import { Sphere, Vector3 } from "three";
import { MAX_INSTANCES } from "./placements.js";
import { DrawList } from "./tables.js";
import { Viewpoint } from "./viewpoint.js";

/** @import { Camera, Matrix4 } from "three" @import { Chunk } from "./chunks.js" */
/** @import { Instances } from "./instances.js" */

/** A mesh fades in between 1 and this many times the switch size. */
export const FADE_END = 1.15;
/** Points that outlast thinning gain coverage, to stand for the rest. The gain is listed above the slot. */
export const SLOT_BITS = Math.ceil(Math.log2(MAX_INSTANCES));
export const GAIN_STEPS = 16;

/**
 * @typedef {object} Rules
 * @property {Instances} instances
 * @property {number} pointSize Instances that are fewer pixels across are points.
 * @property {number} thinSize Smaller points may be thinned,
 * @property {number} layers where more than this many cover each pixel.
 * @property {number} maxGain The most that the coverage of those that are kept is multiplied by.
 * @property {number} areaPerSquare What an instance covers, over the square of its radius.
 * @property {number} bakedSize The size up to which the impostor's views are wholly blended.
 * @property {number} switchSize Infinite if there are no meshes.
 */

const sphere = new Sphere();
const [point, sides, direction] = [new Vector3(), new Vector3(), new Vector3()];

export class Selection {
  lists = { meshes: new DrawList(), cards: new DrawList(), points: new DrawList() };
  /** The camera that is drawing, which may be a light's. */
  viewpoint = new Viewpoint();
  /** The scene's camera. It alone decides what is a mesh, so that shadows agree with it. */
  audience = new Viewpoint();
  /** An instance is a mesh within this many of its radii from the audience. */
  meshReach = 0;
  /** @type {Rules | null} */
  #rules = null;
  /** @type {Record<"meshes" | "cards", number[]>} */
  #keys = { meshes: [], cards: [] };

  /**
   * It costs nothing while the arguments stay the same.
   * @param {Rules} rules @param {Matrix4} worldFromLocal
   * @param {{camera: Camera, height: number}} drawing @param {{camera: Camera, height: number}} watching
   */
  update(rules, worldFromLocal, drawing, watching) {
    const moved = this.viewpoint.aim(drawing.camera, worldFromLocal, drawing.height);
    if (
      !this.audience.aim(watching.camera, worldFromLocal, watching.height) &&
      !moved &&
      rules === this.#rules
    )
      return;
    this.#rules = rules;
    // In a sun's coarse shadow map, the impostor's shadow is as good as the mesh's.
    const isCoarse =
      drawing.camera !== watching.camera &&
      !this.viewpoint.eye.w &&
      2 * rules.instances.root.largest * this.viewpoint.focal < rules.bakedSize;
    this.meshReach = isCoarse ? 0 : Math.min((2 * this.audience.focal) / rules.switchSize, 1e30);

    for (const list of Object.values(this.lists)) list.length = 0;
    if (rules.instances.count) this.#visit(rules.instances.root, rules, 1);
    for (const kind of /** @type {const} */ (["meshes", "cards"])) {
      for (const key of Float64Array.from(this.#keys[kind].splice(0)).sort())
        this.lists[kind].add(key % MAX_INSTANCES);
    }
    for (const list of Object.values(this.lists)) list.send();
  }

  dispose() {
    for (const list of Object.values(this.lists)) list.dispose();
  }

  /** @param {Chunk} chunk @param {Rules} rules @param {number} share How much of it its ancestors need. */
  #visit(chunk, rules, share) {
    const { viewpoint, audience } = this;
    const { box, largest, halves } = chunk;
    if (!viewpoint.frustum.intersectsBox(box)) return;
    const size = (2 * largest * viewpoint.focal) / viewpoint.distanceToBox(box);
    const isSmall = size < rules.pointSize && largest * this.meshReach <= audience.distanceToBox(box);
    const layers = isSmall ? this.#layersIn(chunk, rules) : 0;
    const needed = Math.min(share, rules.layers / layers);
    if (halves.length) {
      const nearer = Number(
        viewpoint.towardsEye(box.getCenter(point), direction).getComponent(chunk.axis) > 0,
      );
      this.#visit(halves[nearer], rules, needed);
      this.#visit(halves[1 - nearer], rules, needed);
    } else if (isSmall) {
      // However crowded it is round about, instances stay unless they are tiny and hide each other too.
      const kept = Math.min(Math.max(needed, layers ** -3, (size / rules.thinSize) ** 2), 1);
      const gain = Math.round(GAIN_STEPS * (Math.min(1 / kept, rules.maxGain) - 1));
      this.lists.points.add(chunk.first + (gain << SLOT_BITS), Math.ceil(kept * (chunk.end - chunk.first)));
    } else {
      this.#pick(chunk, rules);
    }
  }

  /**
   * How many times over its instances would cover its box on screen.
   * @param {Chunk} chunk @param {Rules} rules
   */
  #layersIn({ box, squares }, { areaPerSquare }) {
    const { x, y, z } = this.viewpoint.towardsEye(box.getCenter(point), direction).normalize();
    box.getSize(sides);
    const outline =
      Math.abs(x) * sides.y * sides.z + Math.abs(y) * sides.x * sides.z + Math.abs(z) * sides.x * sides.y;
    return (squares * areaPerSquare) / outline;
  }

  /** @param {Chunk} chunk @param {Rules} rules */
  #pick({ first, end }, { instances: { spheres, root }, pointSize }) {
    const { viewpoint, audience } = this;
    // A key holds the slot below the depth, in steps so fine that the order is all but exact.
    const start = viewpoint.eye.w
      ? 0
      : viewpoint.depthOf(root.box.min) - root.box.min.distanceTo(root.box.max);
    for (let slot = first; slot < end; slot++) {
      sphere.center.fromArray(spheres, 4 * slot);
      sphere.radius = spheres[4 * slot + 3];
      if (!viewpoint.frustum.intersectsSphere(sphere)) continue;
      const nearness = (sphere.radius * this.meshReach) / audience.distanceTo(sphere.center);
      if (
        nearness <= 1 &&
        2 * sphere.radius * viewpoint.focal < pointSize * viewpoint.distanceTo(sphere.center)
      ) {
        this.lists.points.add(slot);
        continue;
      }
      const steps = Math.min(
        Math.floor((256 * (viewpoint.depthOf(sphere.center) - start)) / root.largest),
        1e9,
      );
      if (nearness > 1) this.#keys.meshes.push(steps * MAX_INSTANCES + slot);
      if (!(nearness >= FADE_END)) this.#keys.cards.push(steps * MAX_INSTANCES + slot);
    }
  }
}
