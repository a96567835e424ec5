// One draw of a scatter: an object that asks which instances to take, just before each camera draws it.
//
// The answer goes up as a texture, since three.js has uploaded the attributes before it says who is drawing.

import { Box3, InstancedBufferGeometry, Mesh, Points, Sphere, Vector4 } from "three";

/** @import { BufferGeometry, Camera, Material, Object3D, WebGLRenderer } from "three" */
/** @import { Selection } from "./selection.js" @import { Instances } from "./instances.js" */

/**
 * @typedef {Record<string, {value: any}>} Uniforms
 *
 * @typedef {object} Source What a batch asks of its scatter.
 * @property {Object3D} owner
 * @property {() => {instances: Instances, blend: boolean}} state
 * @property {(renderer: WebGLRenderer, camera: Camera, light?: Camera) => Selection} select
 *
 * @typedef {object} Recipe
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
    audience: { value: new Vector4() },
    meshReach: { value: 0 },
    viewport: { value: new Vector4() },
    blending: { value: 1 },
  };
  #recipe;
  #source;
  #casters;

  /** @param {Source} source @param {Recipe} recipe */
  constructor(source, recipe) {
    this.#recipe = recipe;
    this.#source = source;
    const { geometry } = recipe;
    const material = recipe.material(this.#uniforms);
    this.materials = [material].flat();
    this.#casters = recipe.casters?.(this.#uniforms) ?? [];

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
      if (this.materials.includes(used)) this.#take(renderer, source.select(renderer, camera));
      else this.#draw(0);
    };
    object.onBeforeShadow = (renderer, _object, camera, light) => {
      // Variance shadow maps draw receivers too.
      if (casts) this.#take(renderer, source.select(renderer, camera, light));
      else this.#draw(0);
    };
  }

  dispose() {
    this.object.removeFromParent();
    for (const made of [this.object.geometry, ...this.materials, ...this.#casters]) made.dispose();
  }

  /** @param {WebGLRenderer} renderer @param {Selection} selection */
  #take(renderer, { lists, viewpoint, audience, meshReach }) {
    const list = lists[this.#recipe.kind];
    const { instances, blend } = this.#source.state();
    const uniforms = this.#uniforms;
    uniforms.instances.value = instances.texture;
    uniforms.drawList.value = list.table.texture;
    uniforms.drawLength.value = list.length;
    uniforms.eye.value.copy(viewpoint.eye);
    uniforms.audience.value.copy(audience.eye);
    uniforms.meshReach.value = meshReach;
    uniforms.blending.value = Number(blend);
    renderer.getCurrentViewport(uniforms.viewport.value);
    this.#draw(list.length);
  }

  /** @param {number} count */
  #draw(count) {
    const { geometry, bundle = 1 } = this.#recipe;
    if (geometry instanceof InstancedBufferGeometry) geometry.instanceCount = Math.ceil(count / bundle);
    // A range below zero skips the call.
    else geometry.setDrawRange(0, count || -1);
  }
}
