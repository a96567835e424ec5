// The batches of cards and points. They use three.js's own materials, with the surface read from the atlases.
//
// At "fast" each is one opaque draw, cut out by a dither. At "high" solid parts are drawn first, near to far,
// and soft parts are then blended far to near. Solid parts write depth, so several scatters can overlap.

import {
  BufferGeometry,
  DoubleSide,
  Float32BufferAttribute,
  InstancedBufferGeometry,
  MeshLambertMaterial,
  MeshStandardMaterial,
  ShaderMaterial,
} from "three";
import { Batch } from "./batch.js";
import { adapted, shared } from "./materials.js";
import { overrideStages } from "./shaders/override.js";
import { casterStages, litStages } from "./shaders/surface.js";
import { clipTable } from "./views.js";

/** @import { Drawing } from "./drawing.js" */

const CORNERS = 8;
// Drivers are slow to start each copy of a tiny geometry, so a copy holds many cards.
const BUNDLE = 64;

/** Soft parts are drawn early or late: see transparent.js. @param {Drawing} drawing */
export function cardBatches(drawing) {
  const { impostor, quality, showCards } = drawing.owner;
  const isHigh = quality === "high";
  const { clips, views } = impostor.file;
  const values = { ...impostor.uniforms, viewCount: views, clips: clipTable(clips, (clip) => clip.count) };
  const constants = Object.fromEntries(Object.entries(values).map(([name, value]) => [name, { value }]));

  /** @param {"cards" | "points"} kind @param {"solid" | "early" | "late"} pass */
  function batch(kind, pass) {
    const [isSoft, isCard] = [pass !== "solid", kind === "cards"];
    const shape = { ...impostor.defines, ...drawing.defines, CORNERS, BUNDLE, POINTS: !isCard };
    const defines = { ...shape, HIGH: isHigh, PARALLAX: isHigh && isCard, SOFT: isSoft };
    const lit = new (isHigh ? MeshStandardMaterial : MeshLambertMaterial)({
      side: DoubleSide,
      forceSinglePass: true,
      transparent: isSoft,
      depthWrite: !isSoft,
    });
    const casting = { ...shape, PARALLAX: isCard, CASTER: true };
    return new Batch(drawing, {
      kind,
      geometry: shared(impostor, kind, () => geometryOf(isCard)),
      bundle: BUNDLE,
      uniforms: { ...constants, isLate: { value: pass === "late" } },
      material: (uniforms) => adapted(lit, litStages, { ...defines, SHOW_CARDS: !!showCards }, uniforms),
      casters: (uniforms) =>
        isSoft ? [] : Array(2).fill(adapted(new ShaderMaterial(), casterStages, casting, uniforms)),
      standIn: (uniforms, override) =>
        // Only the varyings of GLSL 1 can be made plain variables.
        isSoft || "isRawShaderMaterial" in override || /** @type {ShaderMaterial} */ (override).glslVersion
          ? null
          : adapted(override, overrideStages, defines, uniforms, override.uuid),
    });
  }

  const solid = [batch("cards", "solid"), batch("points", "solid")];
  solid[0].follower = solid[1];
  /** @param {"early" | "late"} pass */
  const soft = (pass) => (isHigh ? [batch("points", pass), batch("cards", pass)] : []);
  return { solid, early: soft("early"), late: soft("late") };
}

/** @param {boolean} isCard */
function geometryOf(isCard) {
  const octagon = [0, 1, 2, 2, 3, 4, 4, 5, 6, 6, 7, 0, 0, 2, 4, 4, 6, 0];
  const indices = Array.from({ length: BUNDLE }, (_, card) =>
    octagon.map((corner) => CORNERS * card + corner),
  );
  const geometry = isCard ? new InstancedBufferGeometry().setIndex(indices.flat()) : new BufferGeometry();
  // Never read. An override material that first met a geometry without normals would shade the whole scene flat.
  return geometry.setAttribute("normal", new Float32BufferAttribute([0, 0, 1], 3));
}
