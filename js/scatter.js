// The object that users add to a scene. trompe.d.ts describes its interface.

import { LOD, Matrix3, Matrix4, Object3D, Vector3, Vector4 } from "three";
import { cardBatches } from "./cards.js";
import { TrompeError } from "./errors.js";
import { Impostor } from "./impostor.js";
import { Instances } from "./instances.js";
import { shared } from "./materials.js";
import { nearBatches } from "./near/batches.js";
import { NearModel } from "./near/model.js";
import { occlusionVolume } from "./occlusion.js";
import { requireOption, ticksAt } from "./options.js";
import { castRay } from "./picking.js";
import { CameraView, Selection } from "./selection.js";
import { MAX_TRANSPARENT, transparentThings } from "./transparent.js";
import { Wind } from "./wind.js";

/** @import { Camera, Intersection, Raycaster, WebGLRenderer } from "three" */
/** @import { Ids, Near, Placements, Quality, ScatterOptions } from "trompe" */
/** @import { Batch } from "./batch.js" @import { SelectionSettings } from "./selection.js" */

/** See `SelectionSettings` in selection.js. */
const QUALITY_SETTINGS = {
  high: { pointSize: 14, thinSize: 6, layers: 12, maxGain: 1 },
  fast: { pointSize: 24, thinSize: 18, layers: 3, maxGain: 2 },
};

/**
 * What can be set on a whole scatter: its default, and what it must be.
 * @type {Record<string, [any, string?, ((value: any) => boolean)?]>}
 */
const SETTINGS = {
  quality: ["high", '"high" or "fast"', (value) => Object.hasOwn(QUALITY_SETTINGS, value)],
  switchSize: [0, "0 or more pixels", (value) => typeof value === "number" && value >= 0],
  occlusion: [0, "from 0 to 1", (value) => value !== null && value >= 0 && value <= 1],
  wind: [null, "a Wind, or null", (value) => value === null || value instanceof Wind],
  time: [null, "a number of seconds, or null", (value) => value === null || Number.isFinite(value)],
  setupMaterial: [null, "a function, or null", (value) => value === null || typeof value === "function"],
  blend: [true],
  showCards: [false],
  near: [null],
};

// Before a renderer has said how tall its picture is, it is taken to be no taller than this.
const TALLEST_PICTURE = 4320;

const [viewport, point, reach] = [new Vector4(), new Vector3(), new CameraView()];

export class Scatter extends Object3D {
  /** @override */
  type = "Scatter";

  /** Stands at the instances' origin, and holds the batches. A LOD is told of each camera before it draws. */
  #anchor = Object.assign(new LOD(), { update: (/** @type {Camera} */ camera) => this.#prepare(camera) });
  #selections = { picture: new Selection(), shadow: new Selection() };
  /** @type {Record<"near" | "solid" | "early" | "late", Batch[]>} */
  #batches = { near: [], solid: [], early: [], late: [] };
  /** What the batches were made for. @type {unknown[]} */
  #style = [];
  #values = Object.fromEntries(Object.entries(SETTINGS).map(([name, [value]]) => [name, value]));
  /** @type {import("./materials.js").Uniforms} */
  #uniforms;
  /** A cache, cleared when its inputs change. @type {SelectionSettings | null} */
  #settings = null;
  /** @type {NearModel | null} */
  #nearModel = null;
  #instances;
  #isMade = false;
  #wasDrawn = false;
  #tallestPicture = TALLEST_PICTURE;

  static {
    for (const name in SETTINGS) {
      Object.defineProperty(Scatter.prototype, name, {
        get() {
          return this.#values[name];
        },
        set(value) {
          this.#set(name, value);
        },
      });
    }
  }

  /** @param {Impostor} impostor @param {ScatterOptions} options */
  constructor(impostor, options = {}) {
    super();
    if (!(impostor instanceof Impostor))
      throw new TrompeError("impostor must be what `await loadImpostor(url)` gives");
    this.impostor = impostor;
    const entries = Object.entries({ ...options, switchSize: options.switchSize ?? impostor.switchSize });
    const isSetting = (/** @type {[string, unknown]} */ [name]) => Object.hasOwn(SETTINGS, name);
    this.#instances = new Instances(impostor, Object.fromEntries(entries.filter((each) => !isSetting(each))));
    const extent = [...impostor.bounds.getSize(point).divideScalar(2), impostor.radius];
    this.#uniforms = {
      modelExtent: { value: extent },
      instances: { value: null },
      blending: { value: 1 },
      occlusionVolume: { value: null },
      occlusionStrength: { value: 0 },
      transparentBoxes: { value: new Float32Array(16 * MAX_TRANSPARENT) },
      transparentCount: { value: 0 },
      sceneTicks: { value: 0 },
      sceneWind: { value: null },
      worldFromScatter: { value: new Matrix3() },
    };
    super.add(this.#anchor);
    for (const [name, value] of entries.filter(isSetting)) this.#set(name, value ?? SETTINGS[name][0]);
    this.#isMade = true;
    this.#restyle();
  }

  get instanceCount() {
    return this.#instances.count;
  }

  get ids() {
    return this.#instances.ids;
  }

  /** The page's clock stands still within a frame, so every pass gets the same time. @returns {number} */
  get now() {
    return this.#values.time ?? Number(globalThis.document?.timeline.currentTime ?? performance.now()) / 1000;
  }

  get drawn() {
    const { cards, points, ...levels } = this.#wasDrawn ? this.#selections.picture.ranges : {};
    const meshes = Object.values(levels).reduce((sum, [, count]) => sum + count, 0);
    return { meshes, cards: cards?.[1] ?? 0, points: points?.[1] ?? 0 };
  }

  /** @override @param {any[]} given Placements; or positions, and then the rest; or else children. @returns {any} */
  add(...given) {
    const [first, rest] = given;
    if (!given.length || first?.isObject3D) return super.add(...given);
    const isList = typeof first === "object" && first !== null && Symbol.iterator in first;
    return this.#edit(() => this.#instances.add(isList ? { ...rest, positions: first } : first));
  }

  /** @param {Ids | Placements | null} ids @param {Placements} [changes] */
  update(ids, changes) {
    const [chosen, values] = changes ? [ids, changes] : [null, ids];
    if (typeof values !== "object" || values === null || Symbol.iterator in values)
      throw new TrompeError("update needs what to change, as in update(ids, { scale: 2 })");
    this.#edit(() => this.#instances.update(chosen, values));
  }

  /** @override @param {any[]} given Ids, or else children. */
  remove(...given) {
    if (!given.length || given[0]?.isObject3D) return super.remove(...given);
    this.#edit(() => this.#instances.remove(given.length > 1 ? given : (given[0] ?? undefined)));
    return this;
  }

  /** @override */
  clear() {
    this.#edit(() => this.#instances.clear());
    return this;
  }

  /** @param {string} name @param {Ids | null} [ids] */
  get(name, ids = null) {
    return this.#instances.get(name, ids);
  }

  /** @param {Ids | null} [ids] */
  progress(ids = null) {
    requireOption(this.impostor, "phase");
    const [instances, { now }] = [this.#instances, this];
    return Float64Array.from(instances.rowsOf(ids), (row) => instances.progressOf(row, now));
  }

  /** @param {Placements} placements */
  place(placements) {
    if (placements.positions === undefined && Object.keys(placements).length) return this.update(placements);
    this.#take(new Instances(this.impostor, placements));
  }

  /** @override @param {Raycaster} raycaster @param {Intersection[]} intersects */
  raycast(raycaster, intersects) {
    const [instances, { picture }] = [this.#instances, this.#selections];
    const levels = this.impostor.file.clips.length ? [] : (this.#nearModel?.levels ?? []);
    const hits = castRay(raycaster, {
      ...{ impostor: this.impostor, instances, wind: this.#values.wind, time: this.now },
      worldFromLocal: new Matrix4().makeTranslation(instances.origin).premultiply(this.matrixWorld),
      overhang: this.#overhang(),
      partsAt: (sphere) => levels[picture.levelOf(sphere)]?.parts ?? [],
    });
    for (const hit of hits) intersects.push({ ...hit, object: this });
  }

  /** @override @returns {this} */
  clone(recursive = true) {
    return /** @type {this} */ (new Scatter(this.impostor).copy(this, recursive));
  }

  /** @override @param {Scatter} source */
  copy(source, recursive = true) {
    if (source.impostor !== this.impostor)
      throw new TrompeError("a Scatter can copy only one of the same impostor");
    super.copy(source, false);
    for (const child of recursive ? source.children : [])
      if (child !== source.#anchor) super.add(child.clone());
    this.#take(source.#instances.clone(this.impostor));
    [this.#values, this.#nearModel] = [{ ...source.#values }, source.#nearModel];
    this.#restyle();
    return this;
  }

  /** @override */
  dispose() {
    this.#isMade = false;
    this.#replace({ near: [], solid: [], early: [], late: [] });
    this.clear();
    for (const selection of Object.values(this.#selections)) selection.dispose();
    this.#uniforms.instances.value = null;
    super.dispose();
  }

  /** @param {string} name @param {any} value */
  #set(name, value) {
    const [, rule, obeys] = SETTINGS[name];
    if (obeys && !obeys(value)) throw new TrompeError(`${name} must be ${rule}, not ${value}`);
    if (name === "near") this.#nearModel = value === null ? null : this.#read(value);
    else if (value === this.#values[name]) return;
    this.#values[name] = value;
    if (name !== "time" && this.#isMade) this.#restyle();
  }

  /** @param {Near} near */
  #read(near) {
    const { impostor } = this;
    // Each tile may be given a list of its own, of the same levels.
    const uuids = [near].flat().map((/** @type {any} */ each) => each?.uuid ?? each?.scene?.uuid);
    const key = `near ${uuids}`;
    // A model that is set a second time may have been changed. Other scatters may still draw what was read.
    if (near === this.#values.near && this.#nearModel)
      impostor.shared.set(this.#nearModel, this.#nearModel).delete(key);
    return shared(impostor, key, () => new NearModel(impostor, near));
  }

  /** Makes the batches again, if their materials would differ. */
  #restyle() {
    const { quality, showCards, occlusion, wind, setupMaterial } = this.#values;
    const { impostor } = this;
    const style = [quality, Boolean(showCards), occlusion > 0, wind !== null, setupMaterial];
    const isSame = style.every((each, index) => each === this.#style[index]);
    const source = {
      owner: this,
      defines: {
        WITH_OCCLUSION: occlusion > 0,
        WITH_WIND: wind !== null,
        CLIPS: impostor.file.clips.length || false,
      },
      uniforms: this.#uniforms,
      select: this.#select.bind(this),
    };
    if (occlusion > 0)
      this.#uniforms.occlusionVolume.value = shared(impostor, "occlusion", () => occlusionVolume(impostor));
    if (!isSame) this.#replace(cardBatches(source, quality, Boolean(showCards)));
    if (!isSame || this.#nearModel !== this.#style.at(-1))
      this.#replace({ near: this.#nearModel ? nearBatches(source, this.#nearModel, quality) : [] });
    this.#style = [...style, this.#nearModel];
    this.#updateBounds();
  }

  /** @param {Partial<Record<"near" | "solid" | "early" | "late", Batch[]>>} roles */
  #replace(roles) {
    const old = Object.keys(roles).flatMap((role) => this.#batches[/** @type {"near"} */ (role)]);
    for (const batch of old) batch.dispose();
    Object.assign(this.#batches, roles);
    for (const { object, material } of Object.values(roles).flat()) {
      this.#anchor.add(object);
      this.#values.setupMaterial?.(material);
    }
  }

  /** @param {Instances} instances */
  #take(instances) {
    this.#instances.table.dispose();
    this.#instances = instances;
    this.#updateBounds();
  }

  /** @template Result @param {() => Result} change */
  #edit(change) {
    const result = change();
    this.#updateBounds();
    return result;
  }

  #updateBounds() {
    const { origin, tree } = this.#instances;
    const overhang = this.#overhang();
    this.#anchor.position.copy(origin);
    for (const { object } of Object.values(this.#batches).flat()) {
      object.updateMatrix();
      object.boundingBox
        .copy(tree.root.box)
        .applyMatrix4(object.matrix)
        .getBoundingSphere(object.boundingSphere);
      object.boundingSphere.radius += overhang;
    }
    this.#settings = null;
  }

  /** How far the wind may move an instance out of its sphere. */
  #overhang() {
    const { tree, mostSway } = this.#instances;
    const height = 2 * tree.root.largest;
    return (
      height * (this.#values.wind?.mostLean(height * this.matrixWorld.getMaxScaleOnAxis(), mostSway) ?? 0)
    );
  }

  /** The size above which each level of detail is drawn. */
  #meshSizes() {
    const { switchSize } = this.#values;
    // Whoever lowers the switch size wants more detail.
    const scale = Math.min(switchSize / this.impostor.switchSize, 1) || 0;
    const levels = this.#nearModel?.levels ?? [];
    let size = Infinity;
    return levels.map(({ minSize }, level) => {
      size = level === levels.length - 1 ? switchSize : Math.max(Math.min(scale * minSize, size), switchSize);
      return size;
    });
  }

  /** Before three.js lists what to draw: orders the batches, and hides those that can have nothing. @param {Camera} camera */
  #prepare(camera) {
    const { near, solid, early, late } = this.#batches;
    const { renderOrder } = this;
    this.#wasDrawn = false;
    for (const { object } of [...near, ...solid]) object.renderOrder = renderOrder;

    const things = early.length && !renderOrder ? transparentThings(this, camera) : null;
    this.#uniforms.transparentCount.value = things?.count ?? 0;
    if (things) this.#uniforms.transparentBoxes.value = things.boxes;
    // Points are farther than cards, so they go first.
    early.forEach(({ object }, index) => {
      object.renderOrder = renderOrder ? renderOrder + (index - 1) / 1024 : index - 2;
      late[index].object.renderOrder = (things?.lastOrder ?? 0) + (index + 1) / 1024;
      late[index].object.visible = Boolean(things?.count);
    });

    if (!near.length) return;
    const { box, largest } = this.#instances.tree.root;
    reach.aim(camera, this.#anchor.matrixWorld, this.#tallestPicture);
    const isInReach = reach.distanceToBox(box) <= largest * reach.radiiAway(this.#values.switchSize);
    for (const { object } of near) object.visible = isInReach;
    // After the meshes, so that what those hide is never shaded.
    if (isInReach) for (const { object } of solid) object.renderOrder += 1 / 1024;
  }

  /** @param {WebGLRenderer} renderer @param {Camera} camera @param {Camera} [light] */
  #select(renderer, camera, light) {
    if (!("isWebGLRenderer" in renderer))
      throw new TrompeError("a Scatter needs three.js's WebGLRenderer; WebGPURenderer is not supported");
    const { quality, wind, blend, occlusion } = this.#values;
    const [{ matrixWorld }, uniforms] = [this.#anchor, this.#uniforms];
    this.#settings ??= {
      ...QUALITY_SETTINGS[/** @type {Quality} */ (quality)],
      instances: this.#instances,
      areaPerSquare: this.impostor.area / this.impostor.radius ** 2,
      bakedSize: this.impostor.bakedSize,
      meshSizes: this.#meshSizes(),
      overhang: this.#overhang(),
    };
    const selection = this.#selections[light ? "shadow" : "picture"];
    const drawing = { camera: light ?? camera, height: renderer.getCurrentViewport(viewport).height };
    // While a shadow map is drawn, only the canvas can say how large the picture will be.
    const lod = { camera, height: renderer.getViewport(viewport).height * renderer.getPixelRatio() };
    selection.update(this.#settings, matrixWorld, drawing, lod);
    this.#tallestPicture = Math.max(this.#tallestPicture, lod.height);
    this.#wasDrawn ||= !light;

    uniforms.instances.value = this.#instances.table.textureFor(renderer);
    uniforms.blending.value = Number(Boolean(blend));
    uniforms.occlusionStrength.value = Number(occlusion);
    if (wind || this.impostor.file.clips.length) {
      const time = this.now;
      uniforms.sceneTicks.value = ticksAt(time);
      uniforms.sceneWind.value = wind?.record(point.setFromMatrixPosition(matrixWorld), time);
      uniforms.worldFromScatter.value.setFromMatrix4(matrixWorld);
    }
    return selection;
  }
}
