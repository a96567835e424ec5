// The batches of the real model: copies of its materials, placed by the scatter's tables.

import { MeshDepthMaterial, MeshDistanceMaterial, MeshLambertMaterial, MeshStandardMaterial } from "three";
import { Batch } from "../batch.js";
import { adapted } from "../materials.js";
import { nearStages } from "../shaders/near.js";
import { clipTable } from "../views.js";
import { poseCount } from "./poses.js";

/** @import { Material } from "three" @import { Drawing } from "../drawing.js" */
/** @import { Defines, Uniforms } from "../materials.js" @import { NearModel, Part } from "./model.js" */

/** @param {Drawing} drawing @param {NearModel} model */
export function nearBatches(drawing, model) {
  return model.levels.flatMap(({ parts }, level) => parts.map((part) => partBatch(drawing, part, level)));
}

/** @param {Drawing} drawing @param {Part} part @param {number} level */
function partBatch(drawing, part, level) {
  const { mesh, geometry, range, material, cutOut } = part;
  const uv = cutOut && { CUT_OUT_UV: `uv${cutOut.channel || ""}`, [`USE_UV${cutOut.channel}`]: "" };
  /** @type {(uniforms: Uniforms, original: Material, defines?: Defines) => ReturnType<typeof adapted>} */
  const instanced = (uniforms, original, defines) =>
    adapted(original, nearStages, { ...drawing.defines, ...uv, ...defines }, uniforms, material.uuid);

  const batch = new Batch(drawing, {
    ...{ kind: level, geometry, range },
    uniforms: {
      ...cutOut?.uniforms,
      centredFromPart: { value: part.centredFromPart },
      mirror: { value: part.mirror },
      clips: { value: clipTable(drawing.owner.impostor.file.clips, poseCount) },
      vertexCount: { value: geometry.attributes.position.count },
      posedVertices: { value: part.poses },
    },
    material(uniforms) {
      const lit = drawing.owner.quality === "fast" ? cheaper(material) : material;
      const defines = { KEEPS_COLOR: true, BLENDS: !!cutOut?.isBlended, EVEN_SHEEN: lit !== material };
      /** @type {any} */
      const copy = instanced(uniforms, lit, defines);
      if (cutOut) Object.assign(copy, { alphaToCoverage: false, alphaMap: null });
      if (cutOut && !cutOut.isBlended) Object.assign(copy, { transparent: false, depthWrite: true });
      // glTF's normal maps are upside down to the tangents that three.js works out itself.
      if (mesh.geometry.attributes.tangent && !geometry.attributes.tangent)
        copy.normalScale?.setY(-copy.normalScale.y);
      return copy;
    },
    casters: (uniforms) => [
      instanced(uniforms, mesh.customDepthMaterial ?? new MeshDepthMaterial()),
      instanced(uniforms, mesh.customDistanceMaterial ?? new MeshDistanceMaterial()),
    ],
    standIn: (uniforms, other) => ("isRawShaderMaterial" in other ? null : instanced(uniforms, other)),
  });
  // three.js flips the winding only for a mirrored object. The shader undoes the mirroring.
  batch.object.scale.x = part.mirror;
  batch.object.updateMatrix();
  return batch;
}

/** Lambert's material in place of a plain rough one, as cards have. @param {any} material @returns {Material} */
function cheaper(material) {
  const isRough = material.roughness >= 0.8 && !material.roughnessMap && !material.metalness;
  const isPlain =
    material.constructor === MeshStandardMaterial && !Object.hasOwn(material, "onBeforeCompile");
  if (!isRough || !isPlain) return material;
  // It has nearly all of Lambert's fields, and the defaults fill in the rest.
  return new MeshLambertMaterial().copy(Object.assign(new MeshLambertMaterial(), material));
}
