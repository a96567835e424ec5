// The object that users add to a scene. trompe.d.ts describes its interface.

import { Matrix4, Object3D } from "three";
import { Drawing } from "./drawing.js";
import { TrompeError } from "./errors.js";
import { Impostor } from "./impostor.js";
import { Instances } from "./instances.js";
import { nearModel } from "./near/model.js";
import { isRow, requireOption } from "./options.js";
import { castRay } from "./picking.js";
import { Wind } from "./wind.js";

/** @import { Intersection, Raycaster } from "three" @import { Ids, Placements, ScatterOptions } from "trompe" */

/**
 * What can be set on a whole scatter: its default, and what it must be.
 * @type {Record<string, [any, string?, ((value: any) => boolean)?]>}
 */
const SETTINGS = {
  quality: ["high", '"high" or "fast"', (value) => value === "high" || value === "fast"],
  switchSize: [0, "0 or more pixels", (value) => typeof value === "number" && value >= 0],
  occlusion: [0, "from 0 to 1", (value) => value !== null && value >= 0 && value <= 1],
  wind: [null, "a Wind, or null", (value) => value === null || value instanceof Wind],
  time: [null, "a number of seconds, or null", (value) => value === null || Number.isFinite(value)],
  setupMaterial: [null, "a function, or null", (value) => value === null || typeof value === "function"],
  blend: [true],
  showCards: [false],
  near: [null],
};

export class Scatter extends Object3D {
  /** @override */
  type = "Scatter";

  /** @type {Record<string, any>} */
  #values = {};
  /** @type {import("./near/model.js").NearModel | null} */
  #nearModel = null;
  #instances;
  #drawing;
  #isLive = false;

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
    /** @type {Record<string, any>} */
    const given = { ...options, switchSize: options.switchSize ?? impostor.switchSize };
    for (const [name, [standard]] of Object.entries(SETTINGS)) {
      this.#set(name, given[name] ?? standard);
      delete given[name];
    }
    this.#instances = new Instances(impostor, given);
    this.#drawing = new Drawing(/** @type {any} */ (this));
    super.add(this.#drawing.anchor);
    this.#isLive = true;
    this.#refresh();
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
    const { cards, points, ...levels } = this.#drawing.wasDrawn ? this.#drawing.picture.ranges : {};
    const meshes = Object.values(levels).reduce((sum, [, count]) => sum + count, 0);
    return { meshes, cards: cards?.[1] ?? 0, points: points?.[1] ?? 0 };
  }

  /** @override @param {any[]} given Placements; or positions, and then the rest; or else children. @returns {any} */
  add(...given) {
    const [first, rest] = given;
    if (!given.length || first?.isObject3D) return super.add(...given);
    const ids = this.#instances.add(isRow(first) ? { ...rest, positions: first } : first);
    this.#refresh();
    return ids;
  }

  /** @param {Ids | Placements | null} ids @param {Placements} [changes] */
  update(ids, changes) {
    const [chosen, values] = changes ? [ids, changes] : [null, ids];
    if (typeof values !== "object" || values === null || isRow(values))
      throw new TrompeError("update needs what to change, as in update(ids, { scale: 2 })");
    this.#instances.update(chosen, /** @type {Placements} */ (values));
    this.#refresh();
  }

  /** @override @param {any[]} given Ids, or else children. */
  remove(...given) {
    if (!given.length || given[0]?.isObject3D) return super.remove(...given);
    // Null would mean all.
    this.#instances.remove(given.length > 1 ? given : (given[0] ?? undefined));
    return this.#refresh();
  }

  /** @override */
  clear() {
    this.#instances.clear();
    return this.#refresh();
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
    const { picture, settings } = this.#drawing;
    const levels = this.impostor.file.clips.length ? [] : (this.#nearModel?.levels ?? []);
    const hits = castRay(raycaster, {
      ...{ settings, wind: this.#values.wind, time: this.now },
      worldFromLocal: new Matrix4().makeTranslation(this.#instances.origin).premultiply(this.matrixWorld),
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
      if (child !== source.#drawing.anchor) super.add(child.clone());
    [this.#values, this.#nearModel] = [{ ...source.#values }, source.#nearModel];
    return this.#take(source.#instances.clone());
  }

  /** @override */
  dispose() {
    this.clear();
    this.#isLive = false;
    this.#drawing.dispose();
    super.dispose();
  }

  /** @param {string} name @param {any} value */
  #set(name, value) {
    const [, rule, obeys] = SETTINGS[name];
    if (obeys && !obeys(value)) throw new TrompeError(`${name} must be ${rule}, not ${value}`);
    const isSame = value === this.#values[name];
    if (name === "near") this.#nearModel = value === null ? null : nearModel(this.impostor, value, isSame);
    this.#values[name] = value;
    if (name === "near" || (name !== "time" && !isSame)) this.#refresh();
  }

  /** @param {Instances} instances */
  #take(instances) {
    this.#instances.table.dispose();
    this.#instances = instances;
    return this.#refresh();
  }

  #refresh() {
    if (this.#isLive) this.#drawing.refresh(this.#instances, this.#nearModel);
    return this;
  }
}
