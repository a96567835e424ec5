// One draw call of a scatter: its cards, its points, or one part of a level of the real model.
//
// A batch asks which instances to draw just before each camera draws it. The list is uploaded as a texture,
// because three.js has already uploaded the attributes when it says which camera is drawing.

import { Box3, DoubleSide, InstancedBufferGeometry, Mesh, Points, Sphere, Vector2, Vector4 } from "three";
import { copyInto, retire } from "./materials.js";

/** @import { BufferGeometry, Camera, Material, Scene, WebGLRenderer } from "three" */
/** @import { Drawing } from "./drawing.js" @import { Selection } from "./selection.js" */
/** @import { Adapted, Uniforms } from "./materials.js" */

/**
 * @typedef {object} BatchOptions
 * @property {number | "cards" | "points"} kind A number is a level of detail.
 * @property {BufferGeometry} geometry Drawn as points unless it is instanced. Other batches share it.
 * @property {number[]} [range] The start and count of the part of it to draw.
 * @property {number} [bundle] How many of the scatter's instances one copy of the geometry draws.
 * @property {Uniforms} uniforms
 * @property {(uniforms: Uniforms) => Adapted} material
 * @property {(uniforms: Uniforms) => Adapted[]} [casters] For shadow maps, then for those of point lights.
 * @property {(uniforms: Uniforms, override: Material) => Adapted | null} [standIn] For a pass's own material.
 */

export class Batch {
  /** Drawn with this one in passes that override materials, since most of those hide points. @type {Batch | null} */
  follower = null;
  #uniforms;
  #options;
  #drawing;
  #casters;
  /** By the material that each stands in for. @type {Map<Material, {standIn: Adapted | null, version: number}>} */
  #standIns = new Map();

  /** @param {Drawing} drawing @param {BatchOptions} options */
  constructor(drawing, options) {
    this.#options = options;
    this.#drawing = drawing;
    this.#uniforms = /** @type {Uniforms} */ ({
      ...drawing.uniforms,
      ...options.uniforms,
      drawList: { value: null },
      drawRange: { value: [0, 0] },
      eye: { value: new Vector4() },
      lodEye: { value: new Vector4() },
      meshDistances: { value: new Vector2() },
      viewport: { value: new Vector4() },
    });
    const { geometry, kind } = options;
    this.material = options.material(this.#uniforms);
    this.#casters = options.casters?.(this.#uniforms) ?? [];

    const isInstanced = geometry instanceof InstancedBufferGeometry;
    const object = isInstanced ? new Mesh(geometry, this.material) : new Points(geometry, this.material);
    this.object = Object.assign(object, { boundingBox: new Box3(), boundingSphere: new Sphere() });
    object.raycast = () => {};
    [object.customDepthMaterial, object.customDistanceMaterial] = this.#casters;
    const casts = this.#casters.length > 0;
    Object.defineProperties(object, {
      castShadow: { get: () => casts && drawing.owner.castShadow, set() {} },
      receiveShadow: { get: () => drawing.owner.receiveShadow, set() {} },
      layers: { get: () => drawing.owner.layers },
    });
    object.onBeforeRender = (renderer, scene, camera, _geometry, used) => {
      if (used === this.material) return this.#bind(renderer, drawing.select(renderer, camera));
      if (kind !== "points") this.#drawAs(used, renderer, scene, camera);
      if (scene.overrideMaterial && this.follower) this.follower.#drawAs(used, renderer, scene, camera);
      this.#setCount(0);
    };
    object.onBeforeShadow = (renderer, _object, camera, light) => {
      // Variance shadow maps draw receivers too.
      if (casts) this.#bind(renderer, drawing.select(renderer, camera, light));
      else this.#setCount(0);
    };
    object.onAfterRender = object.onAfterShadow = (/** @type {WebGLRenderer} */ renderer) =>
      provoke(renderer, "LAST_VERTEX_CONVENTION_WEBGL");
  }

  dispose() {
    this.object.removeFromParent();
    const standIns = Array.from(this.#standIns.values(), ({ standIn }) => standIn);
    for (const material of new Set([this.material, ...this.#casters, ...standIns]))
      if (material) retire(this.#drawing.owner.impostor, material);
  }

  /**
   * A scene's override material knows nothing of the instances, so a copy that does is drawn in its place.
   * @param {Material} override @param {WebGLRenderer} renderer @param {Scene} scene @param {Camera} camera
   */
  #drawAs(override, renderer, scene, camera) {
    const known = this.#standIns.get(override) ?? {
      standIn: this.#options.standIn?.(this.#uniforms, override) ?? null,
      version: override.version,
    };
    this.#standIns.set(override, known);
    const { standIn } = known;
    if (!standIn) return;
    copyInto(standIn, override);
    if (this.material.side === DoubleSide) standIn.side = DoubleSide;
    standIn.needsUpdate = known.version !== override.version;
    known.version = override.version;

    const { object } = this;
    object.modelViewMatrix.multiplyMatrices(camera.matrixWorldInverse, object.matrixWorld);
    object.normalMatrix.getNormalMatrix(object.modelViewMatrix);
    this.#bind(renderer, this.#drawing.select(renderer, camera));
    renderer.renderBufferDirect(camera, scene, object.geometry, standIn, object, /** @type {any} */ (null));
  }

  /** @param {WebGLRenderer} renderer @param {Selection} selection */
  #bind(renderer, { list, ranges, view, lodView, meshDistances }) {
    const [uniforms, { kind }] = [this.#uniforms, this.#options];
    const level = typeof kind === "number" ? kind : meshDistances.length;
    uniforms.drawList.value = list.table.textureFor(renderer);
    uniforms.drawRange.value = ranges[kind];
    uniforms.eye.value.copy(view.eye);
    uniforms.lodEye.value.copy(lodView.eye);
    uniforms.meshDistances.value.set(meshDistances[level - 1] ?? 0, meshDistances[level] ?? 0);
    renderer.getCurrentViewport(uniforms.viewport.value);
    provoke(renderer, "FIRST_VERTEX_CONVENTION_WEBGL");
    this.#setCount(ranges[kind][1]);
  }

  /** @param {number} count */
  #setCount(count) {
    const { geometry, bundle = 1, range: [start, length] = [0, Infinity] } = this.#options;
    const isInstanced = geometry instanceof InstancedBufferGeometry;
    if (isInstanced) geometry.instanceCount = Math.ceil(count / bundle);
    // A range below zero skips the call.
    geometry.setDrawRange(start, count ? (isInstanced ? length : count) : -1);
  }
}

/**
 * Metal takes `flat` values from a triangle's first vertex. To give them from the last, as WebGL does, the
 * browser would rewrite the indices for every draw. Any vertex will do here.
 * @param {WebGLRenderer} renderer @param {string} convention
 */
function provoke({ extensions }, convention) {
  /** @type {any} */
  const extension = extensions.has("WEBGL_provoking_vertex") && extensions.get("WEBGL_provoking_vertex");
  if (extension) extension.provokingVertexWEBGL(extension[convention]);
}
