// Where the copies stand: a disc round a clearing. More of them widen it, and move none that were there.

import { MathUtils, Vector3 } from "three";

/** @import { Impostor } from "trompe" */
/** @typedef {{impostor: Impostor, isPlant: boolean, hasClips: boolean}} Species */

// Whatever its own units, the largest model is scaled to this radius, in metres.
const TREE_RADIUS = 4.5;
// The others stay smaller than it, but large enough to be seen.
const LEAST_SHARE = 0.3;
// The one in the clearing is this much larger.
const FIRST_SCALE = 1.3;
const AREA_PER_TREE = 45;
const JITTER = 5;
// Crowns may touch, but solid things may not. Each gets a square of this many times its radius on the ground.
const SOLID_SPACING = 2.7;
const CLEARING_RADIUS = 17;
const GOLDEN_ANGLE = Math.PI * (3 - Math.sqrt(5));

export class Forest {
  #species;
  #scales;
  #area;
  #jitter;

  /** @param {Species[]} species */
  constructor(species) {
    this.#species = species;
    const largest = Math.max(...species.map(({ impostor }) => impostor.radius));
    this.#scales = species.map(
      ({ impostor: { radius } }) =>
        (Math.max(Math.sqrt(radius / largest), LEAST_SHARE) * TREE_RADIUS) / radius,
    );
    const sizes = species.map(({ impostor }, index) =>
      impostor.bounds.getSize(new Vector3()).multiplyScalar(this.#scales[index]),
    );
    const widest = Math.max(
      ...sizes.map(({ x, z }, index) => (species[index].isPlant ? 0 : Math.hypot(x, z) / 2)),
    );
    this.#area = Math.max(AREA_PER_TREE, (SOLID_SPACING * widest) ** 2);
    this.#jitter = widest ? widest / 4 : JITTER;
    /** The radius and the height of the one in the clearing, in metres. */
    this.first = {
      radius: FIRST_SCALE * this.#scales[0] * species[0].impostor.radius,
      height: FIRST_SCALE * sizes[0].y,
    };
  }

  /** @param {number} count */
  radius(count) {
    return Math.sqrt(CLEARING_RADIUS ** 2 + (count * this.#area) / Math.PI);
  }

  /**
   * One species' share. The species take turns.
   * @param {number} species @param {number} total
   */
  placements(species, total) {
    const { impostor, isPlant, hasClips } = this.#species[species];
    const count = Math.max(Math.ceil((total - species) / this.#species.length), 0);
    const positions = new Float64Array(3 * count);
    const [yaw, scale, tint] = [1, 1, 3].map((width) => new Float32Array(width * count));
    const foot = impostor.bounds.getCenter(new Vector3()).setY(impostor.bounds.min.y);
    const [up, offset] = [new Vector3(0, 1, 0), new Vector3()];
    MathUtils.seededRandom(1 + species);
    const random = () => MathUtils.seededRandom();
    for (let row = 0; row < count; row++) {
      const tree = species + row * this.#species.length;
      const varies = isPlant && tree > 0;
      // A golden-angle spiral keeps them apart, and jitter hides its arms. The first stands in the clearing.
      const distance = tree && this.radius(tree) + this.#jitter * random();
      const angle = tree * GOLDEN_ANGLE + (this.#jitter * random()) / (distance + 1);
      const [x, z] = [distance * Math.cos(angle), distance * Math.sin(angle)];
      yaw[row] = tree && 2 * Math.PI * random();
      scale[row] = this.#scales[species] * (varies ? 0.75 + 0.55 * random() : tree ? 1 : FIRST_SCALE);
      offset.copy(foot).multiplyScalar(-scale[row]).applyAxisAngle(up, yaw[row]);
      offset.set(offset.x + x, offset.y, offset.z + z).toArray(positions, 3 * row);
      tint[3 * row] = varies ? 0.8 + 0.2 * random() : 1;
      tint[3 * row + 1] = varies ? 0.85 + 0.15 * random() : 1;
      tint[3 * row + 2] = varies ? 0.75 + 0.2 * random() : 1;
    }
    const playing = hasClips ? { phase: Float32Array.from(yaw, random) } : {};
    return { positions, yaw, scale, tint, ...playing };
  }
}
