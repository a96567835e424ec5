import type { AnimationClip, Box3, Material, Object3D, Vector3, Vector3Like, WebGLRenderer } from "three";

/** An error that the user can fix. Its message names the file or argument, the cause and the fix. */
export class TrompeError extends Error {}

/** "bc7" is for desktops and "astc" for phones. Either takes a quarter of the memory of "none". */
export type Compression = "bc7" | "astc" | "none";

export interface LoadOptions {
  /** The one that will draw it. Its textures are then uploaded while it loads, and not in the first frame. */
  renderer?: WebGLRenderer;
  /** By default, the best that the file and the device have. */
  compression?: Compression;
}

/**
 * Download a species' `impostor.glb` that `trompe export` wrote, or a file that `trompe bake` wrote.
 * Other options go to `fetch`. Rejects with a `TrompeError`.
 */
export function loadImpostor(url: string | URL, options?: LoadOptions & RequestInit): Promise<Impostor>;

/** Read a file that `trompe bake` wrote from memory. `label` names it in errors. */
export function parseImpostor(
  data: ArrayBuffer,
  label?: string,
  options?: Pick<LoadOptions, "renderer">,
): Promise<Impostor>;

/** Pictures of a model from many directions. Any number of scatters and renderers can share one. */
export class Impostor {
  private constructor();
  /** The model's name. Treat it as untrusted text. */
  readonly name: string;
  readonly layout: "hemisphere" | "sphere" | "ring";
  readonly sourceTriangles: number;
  /** The model's bounding box, in its own space. */
  readonly bounds: Box3;
  /** Of the bounding sphere, which is centred on that box. */
  readonly radius: number;
  /** It looks like the mesh while that sphere is fewer pixels across than this. */
  readonly switchSize: number;
  /** How its atlases are kept on the GPU. Only an export's are compressed. */
  readonly compression: Compression;
  /** Their size there, with mips. */
  readonly byteLength: number;
  /** Free its textures. */
  dispose(): void;
}

/** One number, a flat list such as a `Float32Array`, one row such as a `Color`, or a list of rows. */
export type Numbers = number | Iterable<number> | Iterable<Iterable<number>>;

/** Each field but `positions` takes one value for all instances, or one for each. */
export interface Placements {
  /** x, y and z. They keep double precision, so map coordinates are fine. */
  positions?: Numbers;
  /** Radians about Y. */
  yaw?: Numbers;
  /** Quaternions, in place of `yaw`. */
  rotation?: Numbers;
  /** One number each, or x, y and z. For exactly three instances, `[1, 2, 3]` is one number each. */
  scale?: Numbers;
  /** Linear red, green and blue from 0 to 1, as a `Color` holds them. They multiply the albedo. */
  tint?: Numbers;
  /** How much the wind bends it, from 0 to 10. By default 1 for a leafy plant, and 0 for anything else. */
  sway?: Numbers;
  /** A clip of an animated impostor, by its name or its index. By default, the first. */
  animation?: string | number | Iterable<string | number>;
  /** How far through its clip it is at the time `start`, from 0 to 1. */
  phase?: Numbers;
  /** 1 plays the clip as it was made, 0 holds it, and a negative speed plays it backwards. */
  speed?: Numbers;
  /** In the scatter's `time`, and by default 0. Give its `now` to play a clip from its beginning. */
  start?: Numbers;
}

/** One instance's id, or a list of them. */
export type Ids = number | Iterable<number>;

export type Quality = "high" | "fast";

/** A model, or a loaded glTF with its animations. */
export type Model = Object3D | { scene: Object3D; animations: AnimationClip[] };

/** A model, which may hold levels of detail; or a list of levels, the finest first. */
export type Near = Model | Model[];

export interface WindOptions {
  /** The mean, in metres a second. By default, 4 along X. Y does not move plants. */
  velocity?: Iterable<number>;
  /** From 0, a steady wind, to 1, where it runs from a calm to twice the mean. By default, 0.7. */
  gustiness?: number;
  /** About how many metres lie between one gust and the next. By default, 30. */
  gustSize?: number;
}

/** Give the same one to every scatter in a scene. To change the wind, make another. */
export class Wind {
  constructor(options?: WindOptions);
  readonly velocity: Readonly<Vector3>;
  readonly gustiness: number;
  readonly gustSize: number;
  /** With its gusts, for moving things of your own. */
  velocityAt(position: Vector3Like, time: number, target?: Vector3): Vector3;
}

/** What can be set on a whole scatter, at any time. */
export interface Settings {
  /** The real model, drawn wherever an instance is over `switchSize` pixels across. It is copied when set. */
  near: Near | null;
  /** By default, the impostor's own. */
  switchSize: number;
  /** "high", the default, has soft edges, parallax, true depth and highlights. "fast" has flat, dithered cards. */
  quality: Quality;
  /** How much the model shades itself from the sky and from ambient light, from 0, the default, to 1. */
  occlusion: number;
  wind: Wind | null;
  /** Seconds, for the wind and for clips. Null, the default, follows the page's clock. */
  time: number | null;
  /** Called with each lit material that the scatter makes, now or later, as CSM's `setupMaterial` must be. */
  setupMaterial: ((material: Material) => void) | null;
  /** False snaps to the nearest baked view. */
  blend: boolean;
  /** True shows the cards themselves, in pink. */
  showCards: boolean;
}

export interface ScatterOptions extends Placements, Partial<Settings> {}

/** How many instances the camera last drew in each way. Those in a cross-fade count twice. */
export interface Drawn {
  meshes: number;
  cards: number;
  points: number;
}

/**
 * Copies of an impostor, each standing where a model placed the same way would.
 * `castShadow`, `receiveShadow`, `layers`, `renderOrder`, `visible` and the transform work as they do on a mesh.
 * A `Raycaster` hits what instances cover, and gives each one's id as `instanceId`.
 * An edit that throws changes nothing.
 */
// biome-ignore lint/suspicious/noUnsafeDeclarationMerging: the runtime defines every setting.
export class Scatter extends Object3D {
  constructor(impostor: Impostor, options?: ScatterOptions);
  readonly impostor: Impostor;
  /** The number of instances. */
  readonly instanceCount: number;
  /** Every instance's id, in the order of adding. The first are 0, 1, 2 and so on. */
  readonly ids: Uint32Array;
  readonly drawn: Drawn;
  /** `time`, or the page's clock if that is null. */
  readonly now: number;
  /**
   * Add instances, and return their ids, which are never used again.
   * An option that is left out takes the constructor's value, if that was one value for all.
   */
  add(placements: Placements & { positions: Numbers }): Uint32Array;
  add(positions: Exclude<Numbers, number>, options?: Placements): Uint32Array;
  add(...children: Object3D[]): this;
  /** Change some options of those instances, or of all in the order of `ids`. */
  update(ids: Ids | null, changes: Placements): void;
  update(changes: Placements): void;
  /** An id that is not there is an error. */
  remove(ids: Ids): this;
  remove(...children: Object3D[]): this;
  /** Remove every instance. */
  clear(): this;
  /** A flat copy of one option's values, for those instances or for all. An `animation` is its index. */
  get(name: keyof Placements, ids?: Ids | null): Float64Array;
  /** How far through its clip each is now, from 0 to 1. */
  progress(ids?: Ids | null): Float64Array;
  /** Replace every instance, with ids from 0 again. Without `positions`, it is `update`. */
  place(placements: Placements): void;
  /** Free all that it made. The impostor and the `near` model are the caller's, and stay. */
  dispose(): void;
}
export interface Scatter extends Settings {}
