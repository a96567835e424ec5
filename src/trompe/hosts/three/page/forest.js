// Where the trees stand: a disc round a clearing. More trees widen it, and move none that were there.

import { MathUtils, Vector3 } from "three";

/** @import { Impostor } from "trompe" */

// Whatever its own units, the largest model is scaled to this radius, in metres.
const TREE_RADIUS = 4.5;
// The others stay smaller than it, but large enough to be seen.
const LEAST_SHARE = 0.3;
const AREA_PER_TREE = 45;
const CLEARING_RADIUS = 17;
const GOLDEN_ANGLE = Math.PI * (3 - Math.sqrt(5));

/** @param {number} count */
export function forestRadius(count) {
  return Math.sqrt(CLEARING_RADIUS ** 2 + (count * AREA_PER_TREE) / Math.PI);
}

/**
 * One species' share of a forest. The species take turns.
 * @param {Impostor[]} impostors @param {number} species @param {number} total
 */
export function forestOf(impostors, species, total) {
  const { bounds, radius } = impostors[species];
  const count = Math.max(Math.ceil((total - species) / impostors.length), 0);
  const share = Math.max(Math.sqrt(radius / Math.max(...impostors.map((each) => each.radius))), LEAST_SHARE);
  const positions = new Float64Array(3 * count);
  const [yaw, scale, tint] = [1, 1, 3].map((width) => new Float32Array(width * count));
  const foot = bounds.getCenter(new Vector3()).setY(bounds.min.y);
  const [up, offset] = [new Vector3(0, 1, 0), new Vector3()];
  MathUtils.seededRandom(1 + species);
  const random = () => MathUtils.seededRandom();
  for (let row = 0; row < count; row++) {
    const tree = species + row * impostors.length;
    // A golden-angle spiral keeps them apart, and jitter hides its arms. The first stands in the clearing.
    const distance = tree && forestRadius(tree) + 5 * random();
    const angle = tree * GOLDEN_ANGLE + (5 * random()) / (distance + 1);
    const [x, z] = [distance * Math.cos(angle), distance * Math.sin(angle)];
    yaw[row] = tree && 2 * Math.PI * random();
    scale[row] = ((share * TREE_RADIUS) / radius) * (tree ? 0.75 + 0.55 * random() : 1.3);
    offset.copy(foot).multiplyScalar(-scale[row]).applyAxisAngle(up, yaw[row]);
    offset.set(offset.x + x, offset.y, offset.z + z).toArray(positions, 3 * row);
    tint[3 * row] = tree ? 0.8 + 0.2 * random() : 1;
    tint[3 * row + 1] = tree ? 0.85 + 0.15 * random() : 1;
    tint[3 * row + 2] = tree ? 0.75 + 0.2 * random() : 1;
  }
  return { positions, yaw, scale, tint };
}
