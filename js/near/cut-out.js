// A cut-out material's texture, made again so that its mips hold coverage and the colour of what is covered.
//
// Plain mips mix in the colour of empty texels, and thin out under an alpha test. A mesh drawn with those is
// darker and sparser than its impostor.

import { DataTexture, LinearMipmapNearestFilter, MathUtils } from "three";
import { shared } from "../materials.js";

/** @import { Intersection, MeshStandardMaterial, Texture } from "three" @import { Impostor } from "../impostor.js" */

// Alpha becomes this much steeper round the cutoff. A step would make magnified edges jagged.
const STEEPNESS = 4;

/** A uniform that is read for each draw. @param {() => unknown} get */
const live = (get) => Object.defineProperty({ value: null }, "value", { get });

/**
 * Null for a material that is solid, or evenly transparent. Leaves that were saved as blended are cut out too.
 * @param {Impostor} impostor @param {MeshStandardMaterial} material
 */
export function cutOutOf(impostor, { map, alphaMap, alphaTest, alphaHash, transparent, opacity }) {
  const main = map ?? alphaMap;
  if (!main || !(alphaTest > 0 || alphaHash || (transparent && opacity > 0.99))) return null;
  const cutoff = alphaTest / opacity;
  const key = [main.source.uuid, alphaMap?.source.uuid, main.wrapS, main.wrapT, cutoff].join();
  const coverage = shared(impostor, key, () => new CoverageMap(main, alphaMap, cutoff));
  if (main.matrixAutoUpdate) main.updateMatrix();
  return {
    channel: main.channel,
    isBlended: Boolean(transparent && coverage.texture && coverage.isVeil),
    uniforms: {
      cutOutTransform: { value: main.matrix },
      // A compressed texture cannot be read, so its own alpha has to do.
      cutOutMap: live(() => coverage.texture ?? main),
      cutOutRule: live(() => [coverage.texture ? 0.5 : cutoff || 0.5, +!!coverage.texture, +!cutoff]),
    },
    /** @param {Intersection} hit */
    covers({ uv, uv1 }) {
      const { image, flipY } = coverage.texture ?? {};
      const place = main.channel ? uv1 : uv;
      if (!image?.data || !place) return true;
      const point = main.transformUv(place.clone());
      // `transformUv` obeys an ImageBitmap's flipY, which WebGL ignores.
      const [x, y] = [point.x, flipY === main.flipY ? point.y : 1 - point.y];
      const [column, row] = [x * image.width, y * image.height].map((each) => Math.floor(each * 0.99999));
      return image.data[4 * (row * image.width + column) + 3] > 127;
    },
  };
}

class CoverageMap {
  /** Whether it is mostly neither solid nor empty. */
  isVeil = false;
  /** @type {DataTexture | null} */
  #texture = null;
  #version = 0;
  #inputs;

  /** @param {Texture} main @param {Texture | null} alphaMap @param {number} cutoff 0 if it is blended. */
  constructor(main, alphaMap, cutoff) {
    this.#inputs = { main, alphaMap, cutoff };
  }

  /** It is made when it is first asked for, and again if an image loads later. */
  get texture() {
    const version = this.#inputs.main.source.version + (this.#inputs.alphaMap?.source.version ?? 0);
    if (version !== this.#version) {
      this.dispose();
      [this.#version, this.#texture] = [version, this.#create()];
    }
    return this.#texture;
  }

  dispose() {
    this.#texture?.dispose();
  }

  #create() {
    const { main, alphaMap, cutoff } = this.#inputs;
    const { width, height } = /** @type {ImageBitmap | null} */ (main.image) ?? { width: 0, height: 0 };
    const [texels, mask] = [main, alphaMap].map((each) => each && texelsOf(each.image, width, height));
    if (!texels || (alphaMap && !mask)) return null;
    const gain = Math.max(STEEPNESS, 0.5 / Math.max(Math.min(cutoff, 1 - cutoff), 1e-3));
    let [covered, partly] = [0, 0];
    for (let at = 0; at < texels.length; at += 4) {
      let alpha = (mask ? mask[at + 1] / 255 : 1) * (main === alphaMap ? 1 : texels[at + 3] / 255);
      if (cutoff) alpha = MathUtils.clamp(0.5 + (alpha - cutoff) * gain, 0, 1);
      covered += alpha;
      if (alpha < 0.9) partly += alpha;
      // The GPU decodes sRGB before it filters.
      const weight = alpha % 1 && main.colorSpace === "srgb" ? alpha ** (1 / 2.2) : alpha;
      for (let part = at; part < at + 3; part++)
        texels[part] = (main === alphaMap ? 255 : texels[part]) * weight;
      texels[at + 3] = 255 * alpha;
    }
    this.isVeil = partly > covered / 2;
    const { wrapS, wrapT, magFilter, colorSpace } = main;
    const texture = new DataTexture(new Uint8Array(texels.buffer), width, height);
    Object.assign(texture, { wrapS, wrapT, magFilter, colorSpace, minFilter: LinearMipmapNearestFilter });
    const flipY = main.flipY && !(main.image instanceof ImageBitmap);
    return Object.assign(texture, { flipY, generateMipmaps: true, needsUpdate: true });
  }
}

/** A copy of its RGBA bytes at that size, or null if they cannot be read. @param {any} image @param {number} width @param {number} height */
function texelsOf(image, width, height) {
  if (!width || !image?.width) return null;
  if (image.data) {
    const isPlain = image.data.BYTES_PER_ELEMENT === 1 && image.data.length === 4 * width * height;
    return isPlain ? new Uint8ClampedArray(image.data) : null;
  }
  if (Object.getPrototypeOf(image) === Object.prototype) return null;
  const context = new OffscreenCanvas(width, height).getContext("2d", { willReadFrequently: true });
  context?.drawImage(image, 0, 0, width, height);
  return context?.getImageData(0, 0, width, height).data ?? null;
}
