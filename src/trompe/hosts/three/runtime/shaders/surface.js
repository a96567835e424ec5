// The fragment stage of a card: as depth for a shadow map, or as a surface for three.js to light.

import { atlas } from "./atlas.js";
import { directLight } from "./lighting.js";
import { rewritten } from "./rewriting.js";

export const casterFragment = /* glsl */ `
${atlas}
void main() {
  Seen seen = lookAtViews();
  float reach = seen.reach / max(seen.albedo.a, 1e-9);
  // Dithered by texel of the impostor, since the map's own texels move with the camera.
  vec2 texel = inCell(firstRay(), reach) * species.cellSize * exp2(-vLevel);
  if (coverageOf(seen) <= ditherAt(texel, vSeed)) discard;
#ifdef RING
  // A ring knows depth only from the side. That dapples leaves well enough, but would blot a solid.
  reach *= species.leafiness;
#endif
  gl_FragDepth = depthAt(pointAt(reach - DOUBT / max(vDirection0.z, 1e-20)));
  gl_FragColor = vec4(1.0);
}
`;

// three.js works these out for each vertex, but a card's surface is known only for each fragment.
// Its varyings become plain variables, which its own vertex code then fills in.
const HEAD = /* glsl */ `
${atlas}
#undef varying
#define varying
#define HAS_NORMAL
#if NUM_SPOT_LIGHT_COORDS > 0
  uniform mat4 spotLightMatrix[NUM_SPOT_LIGHT_COORDS];
#endif
#if NUM_DIR_LIGHT_SHADOWS > 0
  uniform mat4 directionalShadowMatrix[NUM_DIR_LIGHT_SHADOWS];
#endif
#if NUM_POINT_LIGHT_SHADOWS > 0
  uniform mat4 pointShadowMatrix[NUM_POINT_LIGHT_SHADOWS];
#endif

// Up to this coverage a fragment is soft. Above it, a dither makes as many solid as keeps the mean right.
#ifdef HIGH
  const float MOST_SOFT = 0.7;
#else
  const float MOST_SOFT = 0.0;
#endif
const vec3 PINK = vec3(1.0, 0.14, 0.45);
`;

const FIND_SURFACE = /* glsl */ `
  Seen seen = lookAtViews();
  float coverage = coverageOf(seen);
  float opacityHere = coverage;
#ifdef SHOW_CARDS
  opacityHere += 0.5 * (1.0 - coverage);
#endif
  bool isSolid = opacityHere > mix(MOST_SOFT, 0.9999, ditherAt(gl_FragCoord.xy, vSeed));
#ifdef SOFT
  if (isSolid || opacityHere < 0.004) discard;
#else
  if (!isSolid) discard;
#endif

  float perCover = 1.0 / max(seen.albedo.a, 1e-9);
  vec3 albedo = pow2(min(seen.albedo.rgb * perCover, 1.0)) * vTint;
  vec3 transformedNormal = normalize(vViewFromNormal * (seen.normal + 1e-6));
  // An uneven scale turns normals, but must not change how much they agree.
  vec3 meanNormal = transformedNormal * clamp(length(seen.normal) * perCover, 1e-3, 1.0);

  vec4 mvPosition = vec4(pointAt(seen.reach * perCover), 1.0);
  // Shadows are looked up a little off the surface, which the light's view has in not quite the same place.
  vec3 offSurface = mvPosition.xyz + meanNormal * (DOUBT * length(vStride) / max(vDirection0.z, 1e-20));
  vec4 worldPosition = vec4((offSurface - viewMatrix[3].xyz) * mat3(viewMatrix), 1.0);
  vViewPosition = -mvPosition.xyz;
  #include <shadowmap_vertex>
  #include <fog_vertex>
  #include <clipping_planes_vertex>
`;

const WRITE_DEPTH = /* glsl */ `
#if defined(USE_LOGARITHMIC_DEPTH_BUFFER)
  float logDepth = log2(1.0 + max(-mvPosition.z, 0.0)) * logDepthBufFC * 0.5;
  gl_FragDepth = isOrthographic ? depthAt(mvPosition.xyz) : logDepth;
#elif defined(PARALLAX)
  gl_FragDepth = depthAt(mvPosition.xyz);
#endif
`;

const TAKE_COLOR = /* glsl */ `
  diffuseColor = vec4(albedo, min(opacityHere, MOST_SOFT));
#ifndef HIGH
  diffuseColor.rgb *= 0.96 * (1.0 - seen.material.g);
  evenSheen = mix(vec3(0.016), 0.7 * albedo, seen.material.g);
  cardRoughness = seen.material.r;
#endif
`;

const TAKE_NORMAL = /* glsl */ `
  vec3 normal = meanNormal;
  // A constant, or three.js would roughen the surface wherever its normal changes.
  vec3 nonPerturbedNormal = vec3(0.0, 0.0, 1.0);
#ifdef HIGH
  roughnessFactor = seen.material.r;
  metalnessFactor = seen.material.g;
#endif
`;

const OCCLUDE = /* glsl */ `
  reflectedLight.indirectDiffuse *= seen.material.b;
  reflectedLight.indirectSpecular *= seen.material.b;
`;

const FINISH = /* glsl */ `
  outgoingLight = mix(albedo, outgoingLight, seen.material.a);
#ifdef WITH_EMISSION
  outgoingLight += pow2(seen.emission * perCover) * species.emissionScale;
#endif
#ifdef SHOW_CARDS
  outgoingLight = mix(PINK, outgoingLight, coverage / opacityHere);
#endif
  $&
`;

/** @param {string} source Of three.js's standard material with HIGH, or else of its Lambert material. */
export function litFragment(source) {
  const body = rewritten(source, {
    "void main() {": `${directLight} $& ${FIND_SURFACE}`,
    "#include <logdepthbuf_fragment>": WRITE_DEPTH,
    "#include <map_fragment>": TAKE_COLOR,
    "#include <normal_fragment_begin>": TAKE_NORMAL,
    "#include <aomap_fragment>": OCCLUDE,
    "#include <opaque_fragment>": FINISH,
  });
  return HEAD + body;
}
