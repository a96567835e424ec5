// The draw calls of a scatter: its cards and points, and the meshes of the real model.
//
// A batch asks which instances to draw just before each camera draws it. The list is uploaded as a texture,
// because three.js has already uploaded the attributes when it says which camera is drawing.

import {
  Box3,
  BufferGeometry,
  DoubleSide,
  InstancedBufferGeometry,
  Matrix4,
  Mesh,
  MeshDepthMaterial,
  MeshDistanceMaterial,
  MeshLambertMaterial,
  MeshStandardMaterial,
  Points,
  ShaderMaterial,
  Sphere,
  Vector4,
} from "three";
import { TrompeError } from "./errors.js";
import { cardVertex } from "./shaders/card.js";
import { nearFragment, nearVertex } from "./shaders/near.js";
import { casterFragment, litFragment } from "./shaders/surface.js";

/** @import { Camera, Material, Object3D, WebGLRenderer } from "three" */
/** @import { Impostor } from "./impostor.js" @import { Instances } from "./instances.js" */
/** @import { Selection } from "./selection.js" @import { Quality } from "trompe" */

const CORNERS = 8;
// Drivers are slow to start each copy of a tiny geometry, so a copy holds many cards.
const BUNDLE = 64;

/**
 * @typedef {Record<string, {value: any}>} Uniforms
 *
 * @typedef {object} BatchSource What a batch asks of its scatter.
 * @property {Object3D} owner
 * @property {() => {instances: Instances, blend: boolean}} state
 * @property {(renderer: WebGLRenderer, camera: Camera, light?: Camera) => Selection} select
 *
 * @typedef {object} BatchOptions
 * @property {"meshes" | "cards" | "points"} kind
 * @property {BufferGeometry} geometry Drawn as points unless it is instanced.
 * @property {number} [bundle] How many of the scatter's instances one copy of the geometry draws.
 * @property {(uniforms: Uniforms) => Material | Material[]} material
 * @property {(uniforms: Uniforms) => Material[]} [casters] For shadow maps, then for those of point lights.
 */

export class Batch {
  /** @type {Uniforms} */
  #uniforms = {
    instances: { value: null },
    drawList: { value: null },
    drawLength: { value: 0 },
    eye: { value: new Vector4() },
    lodEye: { value: new Vector4() },
    meshDistance: { value: 0 },
    viewport: { value: new Vector4() },
    blending: { value: 1 },
  };
  #options;
  #source;
  #casters;

  /** @param {BatchSource} source @param {BatchOptions} options */
  constructor(source, options) {
    this.#options = options;
    this.#source = source;
    const { geometry } = options;
    const material = options.material(this.#uniforms);
    this.materials = [material].flat();
    this.#casters = options.casters?.(this.#uniforms) ?? [];

    const object =
      geometry instanceof InstancedBufferGeometry
        ? new Mesh(geometry, material)
        : new Points(geometry, material);
    this.object = Object.assign(object, { boundingBox: new Box3(), boundingSphere: new Sphere() });
    object.frustumCulled = false;
    object.raycast = () => {};
    [object.customDepthMaterial, object.customDistanceMaterial] = this.#casters;
    const casts = this.#casters.length > 0;
    Object.defineProperties(object, {
      castShadow: { get: () => casts && source.owner.castShadow, set() {} },
      receiveShadow: { get: () => source.owner.receiveShadow, set() {} },
      layers: { get: () => source.owner.layers },
    });
    object.onBeforeRender = (renderer, _scene, camera, _geometry, used) => {
      // A scene's override material knows nothing of the instances.
      if (this.materials.includes(used)) this.#bind(renderer, source.select(renderer, camera));
      else this.#draw(0);
    };
    object.onBeforeShadow = (renderer, _object, camera, light) => {
      // Variance shadow maps draw receivers too.
      if (casts) this.#bind(renderer, source.select(renderer, camera, light));
      else this.#draw(0);
    };
  }

  dispose() {
    this.object.removeFromParent();
    for (const each of [this.object.geometry, ...this.materials, ...this.#casters]) each.dispose();
  }

  /** @param {WebGLRenderer} renderer @param {Selection} selection */
  #bind(renderer, { lists, view, lodView, meshDistance }) {
    const list = lists[this.#options.kind];
    const { instances, blend } = this.#source.state();
    const uniforms = this.#uniforms;
    uniforms.instances.value = instances.texture;
    uniforms.drawList.value = list.table.texture;
    uniforms.drawLength.value = list.length;
    uniforms.eye.value.copy(view.eye);
    uniforms.lodEye.value.copy(lodView.eye);
    uniforms.meshDistance.value = meshDistance;
    uniforms.blending.value = Number(blend);
    renderer.getCurrentViewport(uniforms.viewport.value);
    this.#draw(list.length);
  }

  /** @param {number} count */
  #draw(count) {
    const { geometry, bundle = 1 } = this.#options;
    if (geometry instanceof InstancedBufferGeometry) geometry.instanceCount = Math.ceil(count / bundle);
    // A range below zero skips the call.
    else geometry.setDrawRange(0, count || -1);
  }
}

/**
 * Cards and points use three.js's own materials, with the surface read from the atlases.
 *
 * At "fast" each is one opaque draw, cut out by a dither. At "high" solid parts are drawn first, near to far,
 * and soft parts are then blended far to near. Solid parts write depth, so several scatters can overlap.
 *
 * @param {BatchSource} source @param {Impostor} impostor @param {Quality} quality @param {boolean} showCards
 */
export function cardBatches(source, impostor, quality, showCards) {
  const isHigh = quality === "high";
  const constants = Object.fromEntries(
    Object.entries(impostor.uniforms).map(([name, value]) => [name, { value }]),
  );

  /** @param {"cards" | "points"} kind @param {boolean} isSoft */
  function batch(kind, isSoft) {
    const shape = { ...impostor.defines, CORNERS, BUNDLE, POINTS: kind === "points" };
    const features = {
      HIGH: isHigh,
      PARALLAX: isHigh && kind === "cards",
      SOFT: isSoft,
      SHOW_CARDS: showCards,
    };
    const created = new Batch(source, {
      kind,
      geometry: kind === "cards" ? octagons() : new BufferGeometry(),
      bundle: BUNDLE,
      material: (uniforms) => litMaterial({ ...shape, ...features }, { ...constants, ...uniforms }),
      casters: isSoft
        ? undefined
        : (uniforms) =>
            Array(2).fill(caster({ ...shape, PARALLAX: kind === "cards" }, { ...constants, ...uniforms })),
    });
    // Soft parts go before the scene's own transparent things, and the farthest of them first.
    if (isSoft) created.object.renderOrder = kind === "points" ? -2 : -1;
    return created;
  }

  const solid = [batch("cards", false), batch("points", false)];
  return isHigh ? [...solid, batch("points", true), batch("cards", true)] : solid;
}

function octagons() {
  const octagon = [0, 1, 2, 2, 3, 4, 4, 5, 6, 6, 7, 0, 0, 2, 4, 4, 6, 0];
  const indices = Array.from({ length: BUNDLE }, (_, card) =>
    octagon.map((corner) => CORNERS * card + corner),
  );
  return new InstancedBufferGeometry().setIndex(indices.flat());
}

/** @param {Record<string, boolean | number>} defines @param {Uniforms} uniforms */
function litMaterial(defines, uniforms) {
  const material = defines.HIGH ? new MeshStandardMaterial() : new MeshLambertMaterial();
  material.defines = { ...material.defines, ...defines };
  material.setValues({
    side: DoubleSide,
    forceSinglePass: true,
    transparent: !!defines.SOFT,
    depthWrite: !defines.SOFT,
  });
  material.onBeforeCompile = (shader) => {
    Object.assign(shader.uniforms, uniforms);
    shader.vertexShader = cardVertex;
    shader.fragmentShader = litFragment(shader.fragmentShader);
  };
  return material;
}

/** @param {Record<string, boolean | number>} defines @param {Uniforms} uniforms */
function caster(defines, uniforms) {
  return new ShaderMaterial({
    defines: { ...defines, CASTER: true },
    uniforms,
    vertexShader: cardVertex,
    fragmentShader: casterFragment,
  });
}

/**
 * Copies of the model's meshes and materials, placed by the scatter's tables.
 * @param {BatchSource} source @param {Impostor} impostor @param {Object3D} model
 */
export function nearBatches(source, impostor, model) {
  return partsOf(model).map(({ mesh, modelFromPart }) => {
    const { x, y, z } = impostor.centre;
    // three.js flips the winding only for a mirrored object. The shader undoes the mirroring.
    const mirror = Math.sign(modelFromPart.determinant()) || 1;
    const constants = {
      centredFromPart: { value: new Matrix4().makeTranslation(-x, -y, -z).multiply(modelFromPart) },
      mirror: { value: mirror },
      modelRadius: { value: impostor.radius },
    };
    /** @type {(uniforms: Uniforms) => (material: Material) => Material} */
    const instancing = (uniforms) => (material) => instanced(material, { ...constants, ...uniforms });
    const batch = new Batch(source, {
      kind: "meshes",
      geometry: new InstancedBufferGeometry().copy(/** @type {InstancedBufferGeometry} */ (mesh.geometry)),
      material: (uniforms) =>
        Array.isArray(mesh.material)
          ? mesh.material.map(instancing(uniforms))
          : instancing(uniforms)(mesh.material),
      casters: (uniforms) => [new MeshDepthMaterial(), new MeshDistanceMaterial()].map(instancing(uniforms)),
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
function instanced(original, uniforms) {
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
