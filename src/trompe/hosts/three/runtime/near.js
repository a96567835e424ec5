// The real model's draws: copies of its meshes and materials that are placed by the scatter's tables.

import { InstancedBufferGeometry, Matrix4, Mesh, MeshDepthMaterial, MeshDistanceMaterial } from "three";
import { Batch } from "./batch.js";
import { TrompeError } from "./errors.js";
import { nearFragment, nearVertex } from "./shaders/near.js";

/** @import { Material, Object3D } from "three" @import { Source, Uniforms } from "./batch.js" */
/** @import { Impostor } from "./impostor.js" */

/** @param {Source} source @param {Impostor} impostor @param {Object3D} model */
export function nearBatches(source, impostor, model) {
  return partsOf(model).map(({ mesh, modelFromPart }) => {
    const { x, y, z } = impostor.centre;
    // three.js turns faces round for a mirrored object, so a mirrored part gets one. The shader undoes it.
    const mirror = Math.sign(modelFromPart.determinant()) || 1;
    const constants = {
      centredFromPart: { value: new Matrix4().makeTranslation(-x, -y, -z).multiply(modelFromPart) },
      mirror: { value: mirror },
      modelRadius: { value: impostor.radius },
    };
    /** @type {(uniforms: Uniforms) => (material: Material) => Material} */
    const placing = (uniforms) => (material) => placed(material, { ...constants, ...uniforms });
    const batch = new Batch(source, {
      kind: "meshes",
      geometry: new InstancedBufferGeometry().copy(/** @type {InstancedBufferGeometry} */ (mesh.geometry)),
      material: (uniforms) =>
        Array.isArray(mesh.material)
          ? mesh.material.map(placing(uniforms))
          : placing(uniforms)(mesh.material),
      casters: (uniforms) => [new MeshDepthMaterial(), new MeshDistanceMaterial()].map(placing(uniforms)),
    });
    Object.assign(batch.object, { morphTargetInfluences: mesh.morphTargetInfluences });
    batch.object.scale.x = mirror;
    return batch;
  });
}

/** Its visible meshes, placed as they would be if the model had no parent. @param {Object3D} model */
function partsOf(model) {
  if (!model?.isObject3D)
    throw new TrompeError("near must be an Object3D, such as a loaded glTF's `scene`, or null");
  model.updateWorldMatrix(true, true);
  const parentFromWorld = model.parent?.matrixWorld.clone().invert() ?? new Matrix4();
  /** @type {{mesh: Mesh, modelFromPart: Matrix4}[]} */
  const parts = [];
  model.traverseVisible((mesh) => {
    if ("isInstancedMesh" in mesh || "isBatchedMesh" in mesh) {
      throw new TrompeError(
        `near: "${mesh.name}" has instances of its own; merge them, as \`trompe export --model\` does`,
      );
    }
    if (!(mesh instanceof Mesh)) return;
    if ([mesh.material].flat().some((material) => material.isShaderMaterial)) {
      throw new TrompeError(`near: "${mesh.name}" has a ShaderMaterial; use three.js's built-in materials`);
    }
    parts.push({ mesh, modelFromPart: parentFromWorld.clone().multiply(mesh.matrixWorld) });
  });
  if (!parts.length) throw new TrompeError("near has no visible meshes; give the model that was baked");
  return parts;
}

/** @param {Material} original @param {Uniforms} uniforms */
function placed(original, uniforms) {
  const material = original.clone();
  material.onBeforeCompile = (shader, renderer) => {
    original.onBeforeCompile(shader, renderer);
    Object.assign(shader.uniforms, uniforms);
    shader.vertexShader = nearVertex(shader.vertexShader);
    shader.fragmentShader = nearFragment(shader.fragmentShader);
  };
  material.customProgramCacheKey = () => `trompe ${original.customProgramCacheKey()}`;
  return material;
}
