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
  float reversal;
};
uniform Species species;

// In view space: the point on the card, and one step along its ray towards the eye.
${way} vec3 vOnCard;
${way} vec3 vStride;
// That ray in the box of each view, which runs from 0 to 1 each way.
${way} vec3 vOrigin0;
${way} vec3 vDirection0;
#ifdef POINTS
  // How the origin and the place in view space change over the point's square.
  flat ${way} mat2 vOriginSteps;
  flat ${way} mat2x3 vOnCardSteps;
#else
  ${way} vec3 vOrigin1;
  ${way} vec3 vDirection1;
  #ifdef PARALLAX
    ${way} vec3 vOrigin2;
    ${way} vec3 vDirection2;
  #endif
#endif
// The corners of the first two views' cells; then of the third's, and the weights of the second and the third.
flat ${way} vec4 vCorners;
flat ${way} vec4 vCornerWeights;
// The mip level before rounding, the seed, and the gain and the offset that firm up coverage.
flat ${way} vec4 vLevelSeedFirming;
flat ${way} vec4 vTintPresence;
flat ${way} mat3 vViewFromNormal;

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
