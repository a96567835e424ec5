import type { Box3, Object3D, WebGLRenderer } from "three";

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
}

export type Quality = "high" | "fast";

export interface ScatterOptions extends Placements {
  near?: Object3D | null;
  quality?: Quality;
  switchSize?: number;
  blend?: boolean;
  showCards?: boolean;
}

/** How many instances the camera last drew in each way. Those in a cross-fade count as both. */
export interface Drawn {
  meshes: number;
  cards: number;
  points: number;
}

/**
 * Copies of an impostor, each standing where a model placed the same way would.
 * `castShadow`, `receiveShadow`, `layers`, `visible` and the transform work as they do on a mesh.
 */
export class Scatter extends Object3D {
  constructor(impostor: Impostor, options?: ScatterOptions);
  readonly impostor: Impostor;
  /** The number of instances. */
  readonly instanceCount: number;
  readonly drawn: Drawn;
  /** The real model, drawn wherever an instance is over `switchSize` pixels across. It is copied when set. */
  near: Object3D | null;
  /** By default, the impostor's own. */
  switchSize: number;
  /** "high", the default, has soft edges, parallax, true depth and highlights. "fast" has none. */
  quality: Quality;
  /** False snaps to the nearest baked view. */
  blend: boolean;
  /** True shows the cards themselves, in pink. */
  showCards: boolean;
  /** Replace every instance. If it throws, the old ones stay. */
  place(placements: Placements): void;
  /** Free all that it made. The impostor and the `near` model are the caller's, and stay. */
  dispose(): void;
}
