// What this device's WebGL can hold, and getting textures onto it.

import { RGBA_ASTC_4x4_Format, RGBA_BPTC_Format } from "three";

/** @import { Texture, WebGLRenderer } from "three" @import { Compression } from "trompe" */
/** @typedef {{compressions: Compression[], best: Compression, maxSide: number}} Device */

// In order of preference: desktop drivers that list ASTC may only unpack it, which saves nothing.
export const COMPRESSIONS = {
  bc7: { format: RGBA_BPTC_Format, extension: "EXT_texture_compression_bptc" },
  astc: { format: RGBA_ASTC_4x4_Format, extension: "WEBGL_compressed_texture_astc" },
};
const SOFTWARE = /llvmpipe|softpipe|swiftshader|basic render/i;

/** @type {Device | undefined} */
let probed;

/** Without a renderer to ask, it opens a context of its own, once. @param {WebGLRenderer} [renderer] */
export function deviceOf(renderer) {
  if (renderer) return describe(renderer.getContext());
  if (probed) return probed;
  // Safari before 17 has an OffscreenCanvas, but no WebGL on it.
  const canvas = globalThis.document?.createElement("canvas") ?? new OffscreenCanvas(1, 1);
  const gl = /** @type {WebGL2RenderingContext | null} */ (canvas.getContext("webgl2"));
  probed = describe(gl);
  gl?.getExtension("WEBGL_lose_context")?.loseContext();
  return probed;
}

/** @param {WebGLRenderingContext | WebGL2RenderingContext | null} gl @returns {Device} */
function describe(gl) {
  if (!gl || gl.isContextLost()) return { compressions: ["none"], best: "none", maxSide: Infinity };
  const extensions = gl.getSupportedExtensions() ?? [];
  const supported = Object.entries(COMPRESSIONS).filter(([, each]) => extensions.includes(each.extension));
  const compressions = /** @type {Compression[]} */ ([...supported.map(([name]) => name), "none"]);
  let name = gl.getParameter(gl.RENDERER);
  const unmasking = /^WebKit/.test(name) && gl.getExtension("WEBGL_debug_renderer_info");
  if (unmasking) name = gl.getParameter(unmasking.UNMASKED_RENDERER_WEBGL);
  // A software rasterizer may decode BC7 for every sample, at 50 times the cost. It decodes ASTC only once.
  const best = compressions.find((each) => each !== "bc7" || !SOFTWARE.test(name)) ?? "none";
  return { compressions, best, maxSide: gl.getParameter(gl.MAX_TEXTURE_SIZE) };
}

/**
 * One at a time. An upload blocks the page until the GPU has taken the last, so each first waits for that.
 * @param {Texture[]} textures @param {WebGLRenderer} renderer
 */
export async function upload(textures, renderer) {
  const gl = /** @type {WebGL2RenderingContext} */ (renderer.getContext());
  for (const texture of textures) {
    const fence = gl.fenceSync(gl.SYNC_GPU_COMMANDS_COMPLETE, 0);
    // The context is lost. three.js uploads them when it comes back.
    if (!fence) return;
    gl.flush();
    do await new Promise((resolve) => setTimeout(resolve));
    while (gl.getSyncParameter(fence, gl.SYNC_STATUS) === gl.UNSIGNALED);
    gl.deleteSync(fence);
    renderer.initTexture(texture);
  }
}
