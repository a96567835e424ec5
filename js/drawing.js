// How a scatter is drawn: its batches, their order, and the uniforms that they all read.

import { LOD, Matrix3, Vector3, Vector4 } from "three";
import { cardBatches } from "./cards.js";
import { TrompeError } from "./errors.js";
import { shared } from "./materials.js";
import { nearBatches } from "./near/batches.js";
import { occlusionVolume } from "./occlusion.js";
import { ticksAt } from "./options.js";
import { CameraView, Selection } from "./selection.js";
import { MAX_TRANSPARENT, transparentThings } from "./transparent.js";

/** @import { Camera, WebGLRenderer } from "three" @import { Scatter, Settings } from "trompe" */
/** @import { Batch } from "./batch.js" @import { SelectionSettings } from "./selection.js" */
/** @import { Impostor } from "./impostor.js" @import { Instances } from "./instances.js" */
/** @import { NearModel } from "./near/model.js" @import { Wind } from "./wind.js" */

/** See `SelectionSettings` in selection.js. @type {Record<Settings["quality"], any>} */
const QUALITY_SETTINGS = {
  high: { pointSize: 14, thinSize: 6, layers: 12, maxGain: 1 },
  fast: { pointSize: 24, thinSize: 18, layers: 3, maxGain: 2 },
};
// A step of `renderOrder` that is too small to pass any of the scene's own objects.
const NEXT = 1 / 1024;

const [viewport, point, reach] = [new Vector4(), new Vector3(), new CameraView()];

export class Drawing {
  /** Stands at the instances' origin, and holds the batches. A LOD is told of each camera before it draws. */
  anchor = Object.assign(new LOD(), { update: (/** @type {Camera} */ camera) => this.#prepare(camera) });
  picture = new Selection();
  wasDrawn = false;
  /** @type {import("./materials.js").Uniforms} */
  uniforms = {
    transparentBoxes: { value: new Float32Array(16 * MAX_TRANSPARENT) },
    worldFromScatter: { value: new Matrix3() },
    instances: { value: null },
    blending: { value: 1 },
    occlusionVolume: { value: null },
    occlusionStrength: { value: 0 },
    transparentCount: { value: 0 },
    sceneTicks: { value: 0 },
    sceneWind: { value: null },
  };
  /** @type {import("./materials.js").Defines} */
  defines = {};

  #shadow = new Selection();
  /** @type {Record<string, Batch[]>} */
  #batches = { near: [], solid: [], early: [], late: [] };
  /** What the batches were made for. @type {unknown[]} */
  #style = [];
  /** Before a renderer has said, a picture is taken to be no taller than this. */
  #tallestPicture = 4320;

  /** @param {Scatter & {impostor: Impostor, wind: Wind | null}} owner */
  constructor(owner) {
    this.owner = owner;
    this.settings = /** @type {SelectionSettings} */ ({});
    const { bounds, radius } = owner.impostor;
    this.uniforms.modelExtent = { value: [...bounds.getSize(point).divideScalar(2), radius] };
    Object.defineProperty(this.anchor, "layers", { get: () => owner.layers });
  }

  /** After any change to the scatter. @param {Instances} instances @param {NearModel | null} model */
  refresh(instances, model) {
    const { impostor, quality, showCards, occlusion, wind, setupMaterial, switchSize, matrixWorld } =
      this.owner;
    const style = [quality, Boolean(showCards), occlusion > 0, wind !== null, setupMaterial];
    const isNew = style.some((each, index) => each !== this.#style[index]);
    this.defines = {
      WITH_OCCLUSION: occlusion > 0,
      WITH_WIND: !!wind,
      CLIPS: impostor.file.clips.length || false,
    };
    if (occlusion > 0) this.uniforms.occlusionVolume.value = shared(impostor, "occlusion", occlusionVolume);
    if (isNew) this.#replace(cardBatches(this));
    if (isNew || model !== this.#style.at(-1)) this.#replace({ near: model ? nearBatches(this, model) : [] });
    this.#style = [...style, model];

    const { box, largest } = instances.tree.root;
    const mostLean = wind?.mostLean(2 * largest * matrixWorld.getMaxScaleOnAxis(), instances.mostSway) ?? 0;
    this.settings = {
      ...QUALITY_SETTINGS[quality],
      instances,
      impostor,
      meshSizes: model?.sizesAt(switchSize) ?? [],
      overhang: 2 * largest * mostLean,
    };
    this.anchor.position.copy(instances.origin);
    for (const { object } of Object.values(this.#batches).flat()) {
      object.boundingBox.copy(box).applyMatrix4(object.matrix);
      object.boundingBox.getBoundingSphere(object.boundingSphere).radius += this.settings.overhang;
    }
  }

  /** Brings the uniforms up to date too. @param {WebGLRenderer} renderer @param {Camera} camera @param {Camera} [light] */
  select(renderer, camera, light) {
    if (!("isWebGLRenderer" in renderer))
      throw new TrompeError("a Scatter needs three.js's WebGLRenderer; WebGPURenderer is not supported");
    const { anchor, uniforms, settings, owner } = this;
    const selection = light ? this.#shadow : this.picture;
    const drawing = { camera: light ?? camera, height: renderer.getCurrentViewport(viewport).height };
    // While a shadow map is drawn, only the canvas can say how large the picture will be.
    const lod = { camera, height: renderer.getViewport(viewport).height * renderer.getPixelRatio() };
    selection.update(settings, anchor.matrixWorld, drawing, lod);
    this.#tallestPicture = Math.max(this.#tallestPicture, lod.height);
    this.wasDrawn ||= !light;

    const { now } = owner;
    uniforms.instances.value = settings.instances.table.textureFor(renderer);
    uniforms.blending.value = Number(Boolean(owner.blend));
    uniforms.occlusionStrength.value = Number(owner.occlusion);
    uniforms.sceneTicks.value = ticksAt(now);
    uniforms.sceneWind.value = owner.wind?.record(point.setFromMatrixPosition(anchor.matrixWorld), now);
    uniforms.worldFromScatter.value.setFromMatrix4(anchor.matrixWorld);
    return selection;
  }

  dispose() {
    this.#replace({ near: [], solid: [], early: [], late: [] });
    for (const { list } of [this.picture, this.#shadow]) list.table.dispose();
    // A retired material still has the uniforms.
    this.uniforms.instances.value = null;
  }

  /** @param {Record<string, Batch[]>} roles */
  #replace(roles) {
    for (const batch of Object.keys(roles).flatMap((role) => this.#batches[role])) batch.dispose();
    Object.assign(this.#batches, roles);
    for (const { object, material } of Object.values(roles).flat()) {
      this.anchor.add(object);
      this.owner.setupMaterial?.(material);
    }
  }

  /** Before three.js lists what to draw: orders the batches, and hides those that have nothing. @param {Camera} camera */
  #prepare(camera) {
    const { near, solid, early, late } = this.#batches;
    const { renderOrder, switchSize } = this.owner;
    this.wasDrawn = false;

    const { box, largest } = this.settings.instances.tree.root;
    if (near.length) reach.aim(camera, this.anchor.matrixWorld, this.#tallestPicture);
    const visible = near.length > 0 && reach.distanceToBox(box) <= largest * reach.radiiAway(switchSize);
    // An object's own `visible` is left for passes to set, as OutlinePass does.
    for (const { object, material } of near) [object.renderOrder, material.visible] = [renderOrder, visible];
    // After the meshes, so that what those hide is never shaded.
    for (const { object } of solid) object.renderOrder = renderOrder + (visible ? NEXT : 0);

    const things = early.length && !renderOrder ? transparentThings(this.owner, camera) : null;
    this.uniforms.transparentCount.value = things?.count ?? 0;
    if (things) this.uniforms.transparentBoxes.value = things.boxes;
    // Points are farther than cards, so they go first.
    early.forEach(({ object }, index) => {
      object.renderOrder = renderOrder ? renderOrder + (index - 1) * NEXT : index - 2;
      late[index].object.renderOrder = (things?.lastOrder ?? 0) + (index + 1) * NEXT;
      late[index].material.visible = Boolean(things?.count);
    });
  }
}
