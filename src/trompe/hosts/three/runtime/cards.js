// The draws of cards and points, with materials that are three.js's own but for where the surface comes from.
//
// At "fast" each is one opaque draw, cut out by a dither. At "high" solid parts are drawn first, near to far,
// and soft parts are then blended far to near. Solid parts settle depth, so scatters can mingle.

import {
  BufferGeometry,
  DoubleSide,
  InstancedBufferGeometry,
  MeshLambertMaterial,
  MeshStandardMaterial,
  ShaderMaterial,
} from "three";
import { Batch } from "./batch.js";
import { cardVertex } from "./shaders/card.js";
import { casterFragment, litFragment } from "./shaders/surface.js";

/** @import { Source, Uniforms } from "./batch.js" @import { Impostor } from "./impostor.js" */
/** @import { Quality } from "./trompe.js" */

const CORNERS = 8;
// Drivers are slow to start each copy of a tiny geometry, so a copy holds many cards.
const BUNDLE = 64;

/** @param {Source} source @param {Impostor} impostor @param {Quality} quality @param {boolean} showCards */
export function cardBatches(source, impostor, quality, showCards) {
  const isHigh = quality === "high";
  const constants = Object.fromEntries(
    Object.entries(impostor.uniforms).map(([name, value]) => [name, { value }]),
  );

  /** @param {"cards" | "points"} kind @param {boolean} isSoft */
  function batch(kind, isSoft) {
    const shape = { ...impostor.defines, CORNERS, BUNDLE, POINTS: kind === "points" };
    const look = { HIGH: isHigh, PARALLAX: isHigh && kind === "cards", SOFT: isSoft, SHOW_CARDS: showCards };
    const made = new Batch(source, {
      kind,
      geometry: kind === "cards" ? octagons() : new BufferGeometry(),
      bundle: BUNDLE,
      material: (uniforms) => litMaterial({ ...shape, ...look }, { ...constants, ...uniforms }),
      casters: isSoft
        ? undefined
        : (uniforms) =>
            Array(2).fill(caster({ ...shape, PARALLAX: kind === "cards" }, { ...constants, ...uniforms })),
    });
    // Soft parts go before the scene's own transparent things, and the farthest of them first.
    if (isSoft) made.object.renderOrder = kind === "points" ? -2 : -1;
    return made;
  }

  const solid = [batch("cards", false), batch("points", false)];
  return isHigh ? [...solid, batch("points", true), batch("cards", true)] : solid;
}

function octagons() {
  const octagon = [0, 1, 2, 2, 3, 4, 4, 5, 6, 6, 7, 0, 0, 2, 4, 4, 6, 0];
  const indices = Array.from({ length: BUNDLE }, (_, card) =>
    octagon.map((corner) => CORNERS * card + corner),
  );
  return new InstancedBufferGeometry().setIndex(indices.flat());
}

/** @param {Record<string, boolean | number>} defines @param {Uniforms} uniforms */
function litMaterial(defines, uniforms) {
  const material = defines.HIGH ? new MeshStandardMaterial() : new MeshLambertMaterial();
  material.defines = { ...material.defines, ...defines };
  material.setValues({
    side: DoubleSide,
    forceSinglePass: true,
    transparent: !!defines.SOFT,
    depthWrite: !defines.SOFT,
  });
  material.onBeforeCompile = (shader) => {
    Object.assign(shader.uniforms, uniforms);
    shader.vertexShader = cardVertex;
    shader.fragmentShader = litFragment(shader.fragmentShader);
  };
  return material;
}

/** @param {Record<string, boolean | number>} defines @param {Uniforms} uniforms */
function caster(defines, uniforms) {
  return new ShaderMaterial({
    defines: { ...defines, CASTER: true },
    uniforms,
    vertexShader: cardVertex,
    fragmentShader: casterFragment,
  });
}
