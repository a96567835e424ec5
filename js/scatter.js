// The object that users add to a scene. trompe.d.ts describes its interface.

import { Object3D, Vector4 } from "three";
import { cardBatches, nearBatches } from "./batch.js";
import { TrompeError } from "./errors.js";
import { Impostor } from "./impostor.js";
import { Instances } from "./instances.js";
import { Selection } from "./selection.js";

/** @import { Camera, WebGLRenderer } from "three" @import { Batch, BatchSource } from "./batch.js" */
/** @import { Placements, Quality, ScatterOptions } from "trompe" */
/** @import { SelectionSettings } from "./selection.js" */

/** See `SelectionSettings` in selection.js. */
const QUALITY_SETTINGS = {
  high: { pointSize: 14, thinSize: 6, layers: 12, maxGain: 1 },
  fast: { pointSize: 24, thinSize: 18, layers: 3, maxGain: 2 },
};

const viewport = new Vector4();

export class Scatter extends Object3D {
  /** @override */
  type = "Scatter";
  blend = true;

  /** Stands at the instances' origin, and holds the batches. */
  #anchor = new Object3D();
  #selections = { picture: new Selection(), shadow: new Selection() };
  /** @type {Record<"near" | "cards", Batch[]>} */
  #batches = { near: [], cards: [] };
  /** @type {BatchSource} */
  #source = {
    owner: this,
    state: () => ({ instances: this.#instances, blend: this.blend }),
    select: (renderer, camera, light) => this.#select(renderer, camera, light),
  };
  /** A cache, cleared when its inputs change. @type {SelectionSettings | null} */
  #settings = null;
  /** @type {Object3D | null} */
  #near = null;
  /** @type {Quality} */
  #quality = "high";
  #showCards;
  #switchSize = 0;
  #instances;

  /** @param {Impostor} impostor @param {ScatterOptions} options */
  constructor(impostor, options = {}) {
    super();
    if (!(impostor instanceof Impostor))
      throw new TrompeError("impostor must be what `await loadImpostor(url)` gives");
    const { near, quality, switchSize, blend, showCards, ...placements } = options;
    this.impostor = impostor;
    this.#instances = new Instances(impostor, placements);
    this.#showCards = showCards ?? false;
    this.add(this.#anchor);
    this.blend = blend ?? true;
    this.switchSize = switchSize ?? impostor.switchSize;
    this.near = near ?? null;
    this.quality = quality ?? "high";
  }

  get instanceCount() {
    return this.#instances.count;
  }

  get drawn() {
    const { meshes, cards, points } = this.#selections.picture.lists;
    return { meshes: meshes.length, cards: cards.length, points: points.length };
  }

  get near() {
    return this.#near;
  }

  set near(model) {
    this.#replace("near", model === null ? [] : nearBatches(this.#source, this.impostor, model));
    this.#near = model;
  }

  get switchSize() {
    return this.#switchSize;
  }

  set switchSize(pixels) {
    if (!(typeof pixels === "number" && pixels >= 0)) {
      throw new TrompeError(`switchSize must be 0 or more pixels, not ${pixels}`);
    }
    if (pixels !== this.#switchSize) this.#settings = null;
    this.#switchSize = pixels;
  }

  get quality() {
    return this.#quality;
  }

  set quality(quality) {
    if (!Object.hasOwn(QUALITY_SETTINGS, quality))
      throw new TrompeError(`quality must be "high" or "fast", not ${quality}`);
    this.#setStyle(quality, this.#showCards);
  }

  get showCards() {
    return this.#showCards;
  }

  set showCards(isOn) {
    this.#setStyle(this.#quality, Boolean(isOn));
  }

  /** @param {Placements} placements */
  place(placements) {
    const instances = new Instances(this.impostor, placements);
    this.#instances.dispose();
    this.#instances = instances;
    this.#updateBounds();
  }

  /** @override @returns {never} */
  clone() {
    throw new TrompeError("a Scatter cannot be cloned; make another, which can share its impostor");
  }

  /** @override */
  dispose() {
    this.#replace("near", []);
    this.#replace("cards", []);
    for (const each of [this.#instances, ...Object.values(this.#selections)]) each.dispose();
    super.dispose();
  }

  /** @param {Quality} quality @param {boolean} showCards */
  #setStyle(quality, showCards) {
    if (quality === this.#quality && showCards === this.#showCards && this.#batches.cards.length) return;
    [this.#quality, this.#showCards] = [quality, showCards];
    this.#replace("cards", cardBatches(this.#source, this.impostor, quality, showCards));
  }

  /** @param {"near" | "cards"} role @param {Batch[]} batches */
  #replace(role, batches) {
    for (const batch of this.#batches[role]) batch.dispose();
    for (const batch of batches) this.#anchor.add(batch.object);
    this.#batches[role] = batches;
    this.#updateBounds();
  }

  #updateBounds() {
    const { origin, root } = this.#instances;
    this.#anchor.position.copy(origin);
    for (const { object } of Object.values(this.#batches).flat()) {
      object.updateMatrix();
      object.boundingBox.copy(root.box).applyMatrix4(object.matrix).getBoundingSphere(object.boundingSphere);
    }
    this.#settings = null;
  }

  /** @param {WebGLRenderer} renderer @param {Camera} camera @param {Camera} [light] */
  #select(renderer, camera, light) {
    this.#settings ??= {
      ...QUALITY_SETTINGS[this.#quality],
      instances: this.#instances,
      areaPerSquare: this.impostor.area / this.impostor.radius ** 2,
      bakedSize: this.impostor.bakedSize,
      switchSize: this.#near ? this.#switchSize : Infinity,
    };
    const selection = this.#selections[light ? "shadow" : "picture"];
    const drawing = { camera: light ?? camera, height: renderer.getCurrentViewport(viewport).height };
    // While a shadow map is drawn, only the canvas can say how large the picture will be.
    const lod = { camera, height: renderer.getViewport(viewport).height * renderer.getPixelRatio() };
    selection.update(this.#settings, this.#anchor.matrixWorld, drawing, lod);
    return selection;
  }
}
