// A mesh's vertices as three.js would place them now: morphed, skinned, and once for each of its own instances.

import { AnimationMixer, BufferAttribute, InstancedBufferGeometry, LoopOnce, Matrix4, Vector3 } from "three";
import { TrompeError } from "../errors.js";

/** @import { AnimationClip, InstancedMesh, Mesh, Object3D, SkinnedMesh } from "three" */
/** @import { Impostor } from "../impostor.js" */

// The shader interpolates between a near mesh's poses.
const [POSES_A_SECOND, MOST_POSES] = [20, 64];

/** @typedef {Mesh & Partial<SkinnedMesh> & Partial<InstancedMesh>} AnyMesh */

/** How many poses a near mesh has in a clip, with one at each end. @param {{seconds: number}} clip */
export function poseCount({ seconds }) {
  return Math.min(Math.ceil(seconds * POSES_A_SECOND) + 1, MOST_POSES);
}

/**
 * Puts the model in each pose of the impostor's clips in turn, and then back as it was.
 * Yields the root motion that the bake took out of each.
 * @param {Impostor} impostor @param {Object3D} model @param {AnimationClip[]} animations
 */
export function* eachPose({ file: { clips } }, model, animations) {
  const mixer = new AnimationMixer(model);
  const actions = clips.map(({ name }) => {
    const animation = animations.find((each) => each.name === name);
    if (animation) return mixer.clipAction(animation).setLoop(LoopOnce, 1);
    throw new TrompeError(
      `near has no animation ${JSON.stringify(name)}; give the whole glTF, as \`near: gltf\``,
    );
  });
  if (!clips.length) yield new Vector3();
  for (const [index, clip] of clips.entries()) {
    for (let pose = 0; pose < poseCount(clip); pose++) {
      const time = (clip.seconds * pose) / (poseCount(clip) - 1);
      actions[index].play().time = time;
      mixer.update(0);
      model.updateMatrixWorld(true);
      yield new Vector3().fromArray(clip.velocity ?? [0, 0, 0]).multiplyScalar(time);
    }
    mixer.stopAllAction();
  }
  model.updateMatrixWorld(true);
}

/** Whether its geometry is not yet what is drawn. @param {AnyMesh} mesh */
export function isDeformed(mesh) {
  return Boolean(mesh.isSkinnedMesh || mesh.isInstancedMesh || mesh.geometry.morphAttributes.position);
}

/** @param {AnyMesh} mesh */
export function copiesOf(mesh) {
  return mesh.isInstancedMesh ? mesh.count : 1;
}

/** A position and then a normal for each vertex. @param {AnyMesh} mesh @param {Matrix4} rootFromMesh */
export function posedVertices(mesh, rootFromMesh) {
  const { attributes, morphAttributes, morphTargetsRelative } = mesh.geometry;
  const { count } = attributes.position;
  const vertices = new Float32Array(6 * count * copiesOf(mesh));
  const [vector, base, morphed, skin] = [new Vector3(), new Vector3(), new Vector3(), new Matrix4()];
  const weights = [...(mesh.morphTargetInfluences ?? []).entries()].filter(([, weight]) => weight);

  /** @param {"position" | "normal"} name @param {number} vertex */
  function read(name, vertex) {
    vector.copy(attributes[name] ? base.fromBufferAttribute(attributes[name], vertex) : base.set(0, 1, 0));
    for (const [target, weight] of morphAttributes[name] ? weights : []) {
      morphed.fromBufferAttribute(/** @type {BufferAttribute[]} */ (morphAttributes[name])[target], vertex);
      vector.addScaledVector(morphTargetsRelative ? morphed : morphed.sub(base), weight);
    }
    return vector;
  }

  for (let copy = 0; copy < copiesOf(mesh); copy++) {
    const rigid = new Matrix4();
    mesh.getMatrixAt?.(copy, rigid);
    rigid.premultiply(rootFromMesh);
    const { skeleton, bindMatrix = rigid, bindMatrixInverse = rigid } = mesh;
    const joints = skeleton?.bones.map((bone, joint) =>
      [bindMatrixInverse, bone.matrixWorld, skeleton.boneInverses[joint], bindMatrix].reduce(
        (product, matrix) => product.multiply(matrix),
        rigid.clone(),
      ),
    );
    for (let vertex = 0; vertex < count; vertex++) {
      skin.elements.fill(0);
      for (let influence = 0; joints && influence < 4; influence++) {
        const weight = attributes.skinWeight.getComponent(vertex, influence);
        const joint = joints[attributes.skinIndex.getComponent(vertex, influence)];
        for (let at = 0; weight && at < 16; at++) skin.elements[at] += weight * joint.elements[at];
      }
      const [matrix, at] = [skin.elements[15] ? skin : rigid, 6 * (copy * count + vertex)];
      read("position", vertex).applyMatrix4(matrix).toArray(vertices, at);
      read("normal", vertex)
        .transformDirection(matrix)
        .toArray(vertices, at + 3);
    }
  }
  return vertices;
}

/** Its geometry with those vertices. Each triangle is followed by its copies. @param {AnyMesh} mesh @param {Float32Array} vertices */
export function posedGeometry(mesh, vertices) {
  const [{ attributes, index }, copies] = [mesh.geometry, copiesOf(mesh)];
  const { count } = attributes.position;
  const geometry = new InstancedBufferGeometry();
  for (const [name, attribute] of Object.entries(attributes)) {
    if (["tangent", "skinIndex", "skinWeight"].includes(name)) continue;
    const [size, offset] = [attribute.itemSize, 3 * ["position", "normal"].indexOf(name)];
    const values = new Float32Array(size * count * copies).map((_, at) => {
      const [vertex, part] = [Math.floor(at / size), at % size];
      return offset < 0 ? attribute.getComponent(vertex % count, part) : vertices[6 * vertex + offset + part];
    });
    geometry.setAttribute(name, new BufferAttribute(values, size));
  }
  const indices = Array.from({ length: (index?.count ?? count) * copies }, (_, at) => {
    const corner = 3 * Math.floor(at / (3 * copies)) + (at % 3);
    return (index?.getX(corner) ?? corner) + count * (Math.floor(at / 3) % copies);
  });
  return geometry.setIndex(indices);
}
