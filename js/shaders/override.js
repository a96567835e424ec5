// Cards drawn with any material of a pass's own, such as the depth or normals that post-processing asks for.
//
// A card's surface is known only for each fragment. So the material's vertex code runs there, as if that point
// of the surface were a vertex. Its varyings become plain variables.

import { ShaderChunk } from "three";
import { cardVertex } from "./card.js";
import { MAIN, withMain } from "./common.js";
import { HEAD } from "./surface.js";

const VERTEX = /* glsl */ `
  vec3 position = pointAt(mean.t), normal = normalize(viewNormal(mean));
  vec2 uv = vec2(0.5);
  mat4 modelViewMatrix = mat4(1.0), modelMatrix = inverse(viewMatrix);
  mat3 normalMatrix = mat3(1.0);
  vec4 clipPosition;
  float pointSize;
`;

// Soft parts count where they are at least about half solid.
const FRAGMENT = /* glsl */ `
  MeanSample mean = sampleViews();
  float threshold = ditherAt(gl_FragCoord.xy, vSeed);
  if (mean.coverage <= (IS_HIGH ? mix(0.25, 0.5, threshold) : 0.9999 * threshold)) discard;
  shadeVertex(mean);
#ifdef PARALLAX
  gl_FragDepth = depthAt(pointAt(mean.t));
#endif
`;

const DECLARATION = /\b(?:varying|uniform)\s[^;]*?(\w+)\s*;/g;

/** @type {import("../materials.js").Rewrite} */
export function overrideStages({ vertexShader, fragmentShader }) {
  const [declarations, body] = vertexShader.split(MAIN);
  // The fragment shader has its own copies of the includes, and of most varyings.
  const known = Array.from(expanded(HEAD + fragmentShader).matchAll(DECLARATION), ([, name]) => name);
  const missing = declarations
    .replace(/#include <\w+>/g, "")
    .replace(DECLARATION, (line, name) => (known.includes(name) ? "" : line))
    .replaceAll("attribute ", "");
  const code = expanded(body)
    .replaceAll("gl_Position", "clipPosition")
    .replaceAll("gl_PointSize", "pointSize");
  const shadeVertex = `${missing}\nvoid shadeVertex(MeanSample mean) { ${VERTEX}\n${code}\n`;
  const source = fragmentShader.replace(
    "#include <normal_fragment_begin>",
    "$&\nnormal = normalize(viewNormal(mean));",
  );
  return { vertexShader: cardVertex, fragmentShader: HEAD + withMain(source, shadeVertex, FRAGMENT) };
}

/** @param {string} source */
function expanded(source) {
  return source.replace(
    /#include <(\w+)>/g,
    (_, name) => /** @type {Record<string, string>} */ (ShaderChunk)[name],
  );
}
