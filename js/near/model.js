// The real model, read once for all of an impostor's scatters: its levels of detail, its parts, and the
// transform that stands it where the impostor does.

import { Box3, InstancedBufferGeometry, Matrix4, Vector3 } from "three";
import { TrompeError } from "../errors.js";
import { shared } from "../materials.js";
import { Table } from "../tables.js";
import { cutOutOf } from "./cut-out.js";
import { copiesOf, eachPose, isDeformed, posedGeometry, posedVertices } from "./poses.js";

/** @import { BufferGeometry, Material, Object3D, Texture } from "three" @import { Near } from "trompe" */
/** @import { Impostor } from "../impostor.js" @import { AnyMesh } from "./poses.js" */

// How well a model's box may match the baked one's, in the impostor's radii.
const [EXACTLY, NEARLY] = [0.01, 0.2];
const Y_FROM_Z_UP = new Matrix4().makeRotationX(-Math.PI / 2);

/**
 * What one draw call takes of a mesh.
 * @typedef {object} Part
 * @property {AnyMesh} mesh
 * @property {number | undefined} level Undefined if it is in every level.
 * @property {number | undefined} minSize
 * @property {BufferGeometry} geometry
 * @property {number[]} range
 * @property {Material} material
 * @property {ReturnType<typeof cutOutOf>} cutOut
 * @property {Matrix4} centredFromPart To the model's space, measured from the impostor's centre.
 * @property {number} mirror -1 if it is mirrored, or else 1.
 * @property {Texture | null} poses Each vertex in each pose, for an animated impostor.
 *
 * @typedef {{vertices: Float32Array[], travel: Vector3}} Pose Each mesh's vertices, and the root motion so far.
 */

/** @param {Impostor} impostor @param {Near} near @param {boolean} mayHaveChanged */
export function nearModel(impostor, near, mayHaveChanged) {
  // Each tile may be given a list of its own, of the same levels.
  const key = `near ${[near].flat().map((/** @type {any} */ each) => each?.uuid ?? each?.scene?.uuid)}`;
  const known = impostor.shared.get(key);
  // Other scatters may still draw what was read before, so it too is kept.
  if (known && mayHaveChanged) impostor.shared.set(known, known).delete(key);
  return shared(impostor, key, () => new NearModel(impostor, near));
}

export class NearModel {
  /** @param {Impostor} impostor @param {Near} near */
  constructor(impostor, near) {
    const models = [near].flat();
    // A list of one is that model, which may hold levels of its own.
    const parts = models.flatMap((each, level) =>
      partsOf(impostor, each).map((part) => (models.length > 1 ? { ...part, level } : part)),
    );
    if (!parts.length) throw new TrompeError("near is an empty list; give its levels, the finest first");
    this.switchSize = impostor.switchSize;
    const numbers = [...new Set(parts.flatMap(({ level }) => level ?? []))].sort((a, b) => a - b);
    /** The finest first. Each is drawn above its `minSize`. Without one, each halves the size of the last. */
    this.levels = (numbers.length ? numbers : [0]).map((number, index, all) => {
      const own = parts.filter(({ level = number }) => level === number);
      const minSize = own.find((part) => part.minSize)?.minSize;
      // Leaves hide much of the wood, so they are drawn first.
      own.sort((a, b) => Number(!a.cutOut) - Number(!b.cutOut));
      return { parts: own, minSize: minSize ?? impostor.switchSize * 2 ** (all.length - 1 - index) };
    });
  }

  /** The size above which each level is drawn. @param {number} switchSize */
  sizesAt(switchSize) {
    // Whoever lowers the switch size wants more detail.
    const scale = Math.min(switchSize / this.switchSize, 1) || 0;
    const sizes = this.levels.slice(0, -1).map(({ minSize }) => Math.max(scale * minSize, switchSize));
    return [...sizes.sort((a, b) => b - a), switchSize];
  }

  dispose() {
    for (const { geometry, poses } of this.levels.flatMap((level) => level.parts)) {
      geometry.dispose();
      poses?.dispose();
    }
  }
}

/** @param {Impostor} impostor @param {any} given @returns {Part[]} */
function partsOf(impostor, given) {
  /** @type {Object3D} */
  const model = given?.isObject3D ? given : given?.scene;
  if (!model?.isObject3D)
    throw new TrompeError("near must be an Object3D, a loaded glTF, a list of those, or null");
  model.updateWorldMatrix(true, false);
  model.updateMatrixWorld(true);
  const meshes = meshesIn(model);
  if (!meshes.length) throw new TrompeError("near has no visible meshes; give the model that was baked");

  const rootFromWorld = model.matrixWorld.clone().invert();
  const rootFrom = (/** @type {AnyMesh} */ mesh) => rootFromWorld.clone().multiply(mesh.matrixWorld);
  const poses = Array.from(eachPose(impostor, model, given.animations ?? []), (travel) => ({
    travel,
    vertices: meshes.map(({ mesh }) => posedVertices(mesh, rootFrom(mesh))),
  }));
  const modelFromRoot = fitted(impostor, model, poses);
  const centredFromRoot = new Matrix4()
    .makeTranslation(impostor.centre.clone().negate())
    .multiply(modelFromRoot);

  return meshes.flatMap(({ mesh, level, minSize }, index) => {
    const isPosed = poses.length > 1 || isDeformed(mesh);
    const centredFromMesh = centredFromRoot.clone().multiply(rootFrom(mesh));
    const own = {
      ...{ mesh, level, minSize, mirror: Math.sign(centredFromMesh.determinant()) || 1 },
      centredFromPart: isPosed ? centredFromRoot : centredFromMesh,
      geometry: isPosed
        ? posedGeometry(mesh, poses[0].vertices[index])
        : new InstancedBufferGeometry().copy(/** @type {InstancedBufferGeometry} */ (mesh.geometry)),
      poses: poses.length > 1 ? poseTable(poses, index, modelFromRoot) : null,
    };
    const { groups, drawRange } = mesh.geometry;
    return (Array.isArray(mesh.material) ? groups : [{ ...drawRange, materialIndex: 0 }]).flatMap((group) => {
      const material = /** @type {any} */ ([mesh.material].flat()[group.materialIndex ?? 0]);
      const range = [group.start, group.count].map((corners) => corners * copiesOf(mesh));
      return material?.visible ? { ...own, range, material, cutOut: cutOutOf(impostor, material) } : [];
    });
  });
}

/**
 * Its visible meshes. Levels are those of a `LOD`, or nodes named as `trompe export --to levels` names them.
 * @param {Object3D} object @param {{level?: number, minSize?: number}} above
 * @returns {{mesh: AnyMesh, level?: number, minSize?: number}[]}
 */
function meshesIn(object, above = {}) {
  const named = /_LOD(\d+)$/i.exec(object.name);
  const own = named ? { level: Number(named[1]), minSize: object.userData.minSize, ...above } : above;
  const mesh = /** @type {any} */ (object);
  if (mesh.isBatchedMesh || [mesh.material].flat().some((material) => material?.isRawShaderMaterial)) {
    const kind = mesh.isBatchedMesh ? "is a BatchedMesh" : "has a RawShaderMaterial";
    throw new TrompeError(`near: "${mesh.name}" ${kind}; use a plain mesh, with any other material`);
  }
  /** @type {Object3D[]} */
  const levels = mesh.isLOD ? mesh.levels.map((/** @type {any} */ level) => level.object) : [];
  const below = object.children.flatMap((child) => {
    if (levels.includes(child)) return meshesIn(child, { level: levels.indexOf(child) });
    return child.visible ? meshesIn(child, own) : [];
  });
  return mesh.isMesh && mesh.geometry.attributes.position ? [{ mesh, ...own }, ...below] : below;
}

/**
 * The model may have been moved about the scene, or baked with another `--scale` or `--up`. Of the transforms
 * that it may need, this takes the one that comes nearest to the impostor's box, and then closes the gap.
 * @param {Impostor} impostor @param {Object3D} model @param {Pose[]} poses
 */
function fitted({ bounds, centre, radius }, model, poses) {
  const [size, point] = [bounds.getSize(new Vector3()), new Vector3()];
  const own = [model.matrix, model.matrixWorld].filter((matrix) => !matrix.equals(new Matrix4()));
  const fits = [new Matrix4(), ...own, Y_FROM_Z_UP].map((matrix, rank) => {
    const box = new Box3();
    for (const { vertices, travel } of poses) {
      for (const mesh of vertices) {
        for (let at = 0; at < mesh.length; at += 6)
          box.expandByPoint(point.fromArray(mesh, at).applyMatrix4(matrix).sub(travel));
      }
    }
    const sides = box.getSize(new Vector3());
    const scale = sides.dot(size) / sides.lengthSq() || 1;
    const shift = box.getCenter(new Vector3()).multiplyScalar(-scale).add(centre);
    shift.y = bounds.min.y - scale * box.min.y;
    const misplaced = Math.max(box.min.distanceTo(bounds.min), box.max.distanceTo(bounds.max)) / radius;
    const misshapen = sides.multiplyScalar(scale).distanceTo(size) / radius;
    // Another model, which was made to stand in the same place, is not moved to suit its own outline.
    const stays = misplaced < NEARLY && misshapen > EXACTLY;
    return {
      matrix: stays
        ? matrix
        : new Matrix4().makeScale(scale, scale, scale).setPosition(shift).multiply(matrix),
      // Where two fit about as well, the earlier wins.
      cost: misshapen + Math.min(misplaced, NEARLY) + rank * EXACTLY,
    };
  });
  return fits.sort((a, b) => a.cost - b.cost)[0].matrix;
}

/**
 * A texel for each vertex of one mesh, pose after pose: its position without the root motion, and its normal.
 * @param {Pose[]} poses @param {number} mesh @param {Matrix4} modelFromRoot
 */
function poseTable(poses, mesh, modelFromRoot) {
  const table = new Table((poses.length * poses[0].vertices[mesh].length * 4) / 6);
  const floats = new Float32Array(table.words.buffer);
  const rootFromModel = modelFromRoot.clone().setPosition(0, 0, 0).invert();
  let word = 0;
  for (const pose of poses) {
    const [vertices, travel] = [pose.vertices[mesh], [...pose.travel.clone().applyMatrix4(rootFromModel)]];
    for (let at = 0; at < vertices.length; at += 6, word += 4) {
      for (let axis = 0; axis < 3; axis++) {
        floats[word + axis] = vertices[at + axis] - travel[axis];
        table.words[word + 3] |= Math.round(511.5 * (vertices[at + 3 + axis] + 1)) << (10 * axis);
      }
    }
  }
  return table.texture;
}
