// The batches of the real model: copies of its materials, placed by the scatter's tables.

import {
  Material,
  MeshDepthMaterial,
  MeshDistanceMaterial,
  MeshLambertMaterial,
  MeshStandardMaterial,
} from "three";
import { Batch } from "../batch.js";
import { adapted } from "../materials.js";
import { nearStages } from "../shaders/near.js";
import { clipTable } from "../views.js";
import { poseCount } from "./poses.js";

/** @import { Quality } from "trompe" @import { BatchSource } from "../batch.js" */
/** @import { Uniforms } from "../materials.js" @import { NearModel, Part } from "./model.js" */

/** @param {BatchSource} source @param {NearModel} model @param {Quality} quality */
export function nearBatches(source, model, quality) {
  return model.levels.flatMap(({ parts }, level) =>
    parts.map((part) => partBatch(source, part, level, quality)),
  );
}

/**
 * Lambert's material in place of a rough one, as cards have at "fast". Any other is returned as it is.
 * @param {any} material @returns {Material}
 */
function cheaper(material) {
  const isRough = material.roughness >= 0.8 && !material.roughnessMap && !material.metalness;
  const isPlain =
    material.constructor === MeshStandardMaterial &&
    material.onBeforeCompile === Material.prototype.onBeforeCompile;
  if (!isRough || !isPlain) return material;
  return new MeshLambertMaterial().copy(
    Object.assign(new MeshLambertMaterial(), material, { alphaTest: material.alphaTest }),
  );
}

/** @param {BatchSource} source @param {Part} part @param {number} level @param {Quality} quality */
function partBatch(
  source,
  { mesh, geometry, range, material, cutOut, centredFromPart, isMirrored, poses },
  level,
  quality,
) {
  const lit = quality === "fast" ? cheaper(material) : material;
  const defines = {
    ...source.defines,
    ...(cutOut && { CUT_OUT_UV: `uv${cutOut.channel || ""}`, [`USE_UV${cutOut.channel}`]: "" }),
  };
  /** @type {(uniforms: Uniforms, original: Material, isLit?: boolean) => ReturnType<typeof adapted>} */
  const instanced = (uniforms, original, isLit = false) =>
    adapted(
      original,
      nearStages,
      {
        ...defines,
        ...(isLit && { KEEPS_COLOR: true, BLENDS: !!cutOut?.isBlended, EVEN_SHEEN: lit !== material }),
      },
      uniforms,
      material.uuid,
    );

  const batch = new Batch(source, {
    ...{ kind: level, geometry, range },
    uniforms: {
      ...cutOut?.uniforms,
      centredFromPart: { value: centredFromPart },
      // three.js flips the winding only for a mirrored object. The shader undoes the mirroring.
      mirror: { value: isMirrored ? -1 : 1 },
      clips: { value: clipTable(source.owner.impostor.file.clips, poseCount) },
      vertexCount: { value: geometry.attributes.position.count },
      // It never changes, so every renderer takes all of it.
      posedVertices: { value: poses?.textureFor(/** @type {any} */ ({})) },
    },
    material(uniforms) {
      const copy = /** @type {MeshStandardMaterial & ReturnType<typeof adapted>} */ (
        instanced(uniforms, lit, true)
      );
      if (cutOut) Object.assign(copy, { alphaToCoverage: false, alphaMap: null });
      if (cutOut && !cutOut.isBlended) Object.assign(copy, { transparent: false, depthWrite: true });
      // glTF's normal maps are upside down to the tangents that three.js works out itself.
      if (mesh.geometry.attributes.tangent && !geometry.attributes.tangent && copy.normalScale)
        copy.normalScale.y *= -1;
      return copy;
    },
    casters: (uniforms) => [
      instanced(uniforms, mesh.customDepthMaterial ?? new MeshDepthMaterial()),
      instanced(uniforms, mesh.customDistanceMaterial ?? new MeshDistanceMaterial()),
    ],
    standIn: (uniforms, override) =>
      "isRawShaderMaterial" in override ? null : instanced(uniforms, override),
  });
  batch.object.scale.x = isMirrored ? -1 : 1;
  return batch;
}
