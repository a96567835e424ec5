// A scatter's instances: as spheres in chunks for culling, and as a table for the shaders.

import { Box3, DataUtils, Quaternion, Vector3 } from "three";
import { buildChunks } from "./chunks.js";
import { checkedPlacements } from "./placements.js";
import { createTable } from "./tables.js";

/** @import { Impostor } from "./impostor.js" @import { Placements } from "./trompe.js" */

const WORDS_EACH = 8;

export class Instances {
  /** @param {Impostor} impostor @param {Placements} placements */
  constructor(impostor, placements) {
    const { count, positions, yaw, rotation, scale, tint } = checkedPlacements(placements);
    const [point, offset, size, turn] = [new Vector3(), new Vector3(), new Vector3(), new Quaternion()];
    const bounds = new Box3();
    for (let id = 0; id < count; id++) bounds.expandByPoint(point.fromArray(positions.values, 3 * id));

    this.count = count;
    /** All else is measured from here, so that single precision is enough. */
    this.origin = bounds.getCenter(new Vector3()).add(impostor.centre);
    /** The centre and the radius in each slot. */
    this.spheres = new Float32Array(4 * count);

    const ids = new Uint32Array(count);
    const traits = new Uint32Array(5 * count);
    const traitFloats = new Float32Array(traits.buffer);
    for (let id = 0; id < count; id++) {
      if (rotation)
        turn.set(rotation.at(id, 0), rotation.at(id, 1), rotation.at(id, 2), rotation.at(id, 3)).normalize();
      else turn.set(0, Math.sin(yaw.at(id) / 2), 0, Math.cos(yaw.at(id) / 2));
      size.set(scale.at(id, 0), scale.at(id, 1), scale.at(id, 2));
      offset.copy(impostor.centre).multiply(size).applyQuaternion(turn);
      point
        .fromArray(positions.values, 3 * id)
        .add(offset)
        .sub(this.origin);
      point.toArray(this.spheres, 4 * id);
      this.spheres[4 * id + 3] = impostor.radius * Math.max(size.x, size.y, size.z);
      ids[id] = id;

      // `poseAt` in shaders/pose.js unpacks these.
      traits[5 * id] =
        tenBits(tint.at(id, 0)) | (tenBits(tint.at(id, 1)) << 10) | (tenBits(tint.at(id, 2)) << 20);
      traits[5 * id + 1] = signedPair(turn.x, turn.y);
      traits[5 * id + 2] = signedPair(turn.z, turn.w);
      traitFloats[5 * id + 3] = size.x;
      traits[5 * id + 4] =
        DataUtils.toHalfFloat(size.y / size.x) | (DataUtils.toHalfFloat(size.z / size.x) << 16);
    }
    this.root = buildChunks(this.spheres, ids);

    const { words, texture } = createTable(WORDS_EACH * count);
    const sphereBits = new Uint32Array(this.spheres.buffer);
    for (let slot = 0; slot < count; slot++) {
      for (let word = 0; word < 3; word++) words[WORDS_EACH * slot + word] = sphereBits[4 * slot + word];
      for (let word = 0; word < 5; word++) words[WORDS_EACH * slot + 3 + word] = traits[5 * ids[slot] + word];
    }
    this.texture = texture;
  }

  dispose() {
    this.texture.dispose();
  }
}

/** @param {number} share */
function tenBits(share) {
  return Math.round(1023 * share);
}

/** @param {number} low @param {number} high */
function signedPair(low, high) {
  return (Math.round(32767 * low) & 0xffff) | (Math.round(32767 * high) << 16);
}
