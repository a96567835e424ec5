// What both stages of a card know.

/** @param {"in" | "out"} way */
export const varyings = (way) => /* glsl */ `
struct Species {
  vec2 cellSize;
  // Of the atlas, each way.
  vec2 cellShare;
  float coarsestLevel;
  float radius;
  // The height of its lowest point, from its centre.
  float base;
  float bakedSize;
  vec4 material;
  float emissionScale;
  float edge;
  float softness;
  float leafiness;
  float reversal;
};
uniform Species species;

// In view space: the point on the card, and one step along its ray towards the eye.
${way} vec3 vOnCard, vStride;
// That ray in the box of each view, which runs from 0 to 1 each way.
${way} vec3 vOrigin0, vDirection0;
#ifdef POINTS
  // How the origin and the place in view space change over the point's square.
  flat ${way} vec4 vOriginSteps;
  flat ${way} vec3 vOnCardAcross, vOnCardDown;
#else
  ${way} vec3 vOrigin1, vDirection1;
#endif
#ifdef PARALLAX
  ${way} vec3 vOrigin2, vDirection2;
  flat ${way} vec2 vCorner2;
#endif
// Of the first two views' cells.
flat ${way} vec4 vCorners;
flat ${way} mat3 vViewFromNormal;
flat ${way} vec3 vTint;
// Single numbers pack in beside the vectors, which keeps within the 15 rows that WebGL promises.
flat ${way} float vWeight1, vWeight2, vLevel, vSeed, vPresence, vCoverageGain, vCoverageOffset;

// How cells are read: a mip level, and a cell's size in its texels.
struct Lens {
  float level;
  vec2 texels;
};

Lens lensAt(float level) {
  float whole = clamp(floor(level + 0.5), 0.0, species.coarsestLevel);
  return Lens(whole, species.cellSize * exp2(-whole));
}
`;
