// Copies of three.js's materials with changed shaders, and what an impostor's scatters share.

/** @import { Material, ShaderMaterial, WebGLProgramParametersWithUniforms, WebGLRenderer } from "three" */
/** @import { Impostor } from "./impostor.js" */

/**
 * @typedef {Record<string, {value: any}>} Uniforms
 * @typedef {Record<string, boolean | number | string>} Defines
 * @typedef {(shader: WebGLProgramParametersWithUniforms, renderer: WebGLRenderer) => void} Hook
 * @typedef {(stages: {vertexShader: string, fragmentShader: string}) => object} Rewrite Returns the new stages.
 * @typedef {Material & {hook: Hook, rewrite: Hook, family: string, wasCompiled: boolean}} Adapted
 */

/** @type {Map<Function, any>} */
const subclasses = new Map();
/** Shaders that have been rewritten. A user's hook may call the one that it replaced. */
const rewrittenShaders = new WeakSet();

/**
 * Add-ons such as CSM set `onBeforeCompile`. In this subclass theirs runs first, and the rewrite follows.
 * @param {any} Base
 */
function hookable(Base) {
  if (subclasses.has(Base)) return subclasses.get(Base);
  class Hookable extends Base {
    get onBeforeCompile() {
      const { hook } = /** @type {any} */ (this);
      return /** @type {Hook} */ (shader, renderer) => {
        hook.call(this, shader, renderer);
        if (!rewrittenShaders.has(shader)) this.rewrite(shader, renderer);
        rewrittenShaders.add(shader);
      };
    }

    set onBeforeCompile(hook) {
      this.hook = hook;
    }
  }
  subclasses.set(Base, Hookable);
  return Hookable;
}

/**
 * @param {Material} original @param {Rewrite} rewrite @param {Defines} defines @param {Uniforms} uniforms
 * @param {string} [owner] Tells apart originals whose programs may differ.
 * @returns {Adapted}
 */
export function adapted(original, rewrite, defines, uniforms, owner = "") {
  const material = copyInto(new (hookable(original.constructor))(), original);
  const key = `trompe ${rewrite.name} ${JSON.stringify(defines)}`;
  return Object.assign(material, {
    hook: original.onBeforeCompile,
    /** @type {Hook} */
    rewrite(shader) {
      material.wasCompiled = true;
      Object.assign(shader, rewrite(shader));
      shader.defines = { ...shader.defines, ...defines };
      shader.uniforms = { ...shader.uniforms, ...uniforms };
    },
    family: `${key} ${original.type} ${owner}`,
    customProgramCacheKey: () => `${key} ${original.customProgramCacheKey()} ${material.hook}`,
  });
}

/** The copy shares a ShaderMaterial's uniforms. @param {Adapted} material @param {Material} original */
export function copyInto(material, original) {
  const { uniforms, defines } = /** @type {ShaderMaterial} */ (original);
  material.copy(Object.create(original, { uniforms: { value: {} } }));
  return Object.assign(material, { defines: { ...defines } }, uniforms && { uniforms });
}

/**
 * What all of an impostor's scatters use. It is made once, and freed with the impostor.
 * @template {{dispose(): void}} Shared @param {Impostor} impostor @param {unknown} key @param {(impostor: Impostor) => Shared} make
 */
export function shared(impostor, key, make) {
  if (!impostor.shared.has(key)) impostor.shared.set(key, make(impostor));
  return /** @type {Shared} */ (impostor.shared.get(key));
}

/**
 * Disposes of it. But three.js frees a program with its last material, and a tile that is loaded next would
 * link it again. So the impostor keeps one of each family.
 * @param {Impostor} impostor @param {Adapted} material
 */
export function retire(impostor, material) {
  // An impostor that has been disposed of shares nothing.
  if (!material.wasCompiled || !impostor.shared.size) return material.dispose();
  impostor.shared.get(material.family)?.dispose();
  impostor.shared.set(material.family, material);
}
