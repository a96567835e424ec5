// The fragment stage of a card: as depth for a shadow map, or as a surface for three.js to light.

import { cardCommon, cardVertex } from "./card.js";
import { dither, EVEN_SHEEN, model, rewritten, withMain } from "./common.js";

/** @import { Rewrite } from "../materials.js" */

// The texture reads that the generated maths leaves to its callers.
const ATLAS = /* glsl */ `
${cardCommon("in")}
${dither}
${model}
uniform mat4 projectionMatrix;
uniform sampler2D albedoAtlas, normalAtlas, materialAtlas, emissionAtlas;

// How far apart two views may place the same surface, as a t.
float positionError() {
  return 0.02 / max(abs(vDirection0.z), 1e-20);
}

BoxRay firstRay() {
  BoxRay ray = BoxRay(vOrigin0, vDirection0, vCorners.xy);
#ifdef POINTS
  ray.origin.xy += mat2(vOriginSteps.xy, vOriginSteps.zw) * (gl_PointCoord - 0.5);
#endif
  return ray;
}

// In view space.
vec3 pointAt(float t) {
#ifdef POINTS
  return vOnCard + mat2x3(vOnCardAcross, vOnCardDown) * (gl_PointCoord - 0.5) + vStride * t;
#else
  return vOnCard + vStride * t;
#endif
}

#if defined(WITH_OCCLUSION) || defined(BENDS)
// From the model's centre.
vec3 modelPointAt(float t) {
  return (pointAt(t) - vModelFromView.xyz) * vViewFromNormal * vModelFromView.w;
}
#endif

// For the depth buffer.
float depthAt(vec3 inView) {
  vec4 clip = projectionMatrix * vec4(inView, 1.0);
#ifdef USE_REVERSED_DEPTH_BUFFER
  return clamp(clip.z / max(clip.w, 1e-20), 0.0, 1.0);
#else
  return clamp(0.5 + 0.5 * clip.z / max(clip.w, 1e-20), 0.0, 1.0);
#endif
}

MipSelection mipAt(float level) {
  return select_mip(species.cellSize, level, species.coarsestLevel);
}

vec4 readMap(sampler2D map, BoxRay ray, float t, MipSelection mip) {
  return textureLod(map, atlas_point(ray, t, mip) * species.uvPerTexel, mip.level);
}

// From a point of the ray to the depth that the view has there.
float parallaxStep(BoxRay ray, float t, MipSelection mip) {
#ifdef WITH_NORMAL
  return t_at_depth(ray, readMap(normalAtlas, ray, t, mip).a);
#else
  return t;
#endif
}

// Colours are the square roots of linear ones.
ViewTexels readView(BoxRay ray, float t, MipSelection mip) {
  ViewTexels texels = ViewTexels(readMap(albedoAtlas, ray, t, mip), vec3(0.0), t, vec3(0.0));
#ifdef WITH_NORMAL
  vec4 normalAndDepth = readMap(normalAtlas, ray, t, mip);
  texels.normal = decode_normal(normalAndDepth.xyz);
  texels.t = t_at_depth(ray, normalAndDepth.a);
#endif
#ifdef WITH_EMISSION
  texels.emission = readMap(emissionAtlas, ray, t, mip).rgb;
#endif
  return texels;
}

#ifdef BENDS
float riseAt(float t) {
  return rise_at(modelPointAt(t).y, species.base);
}
#endif

// The ray through the upright model that meets what this one meets at t in the bent model.
BoxRay unbent(BoxRay ray, float t) {
#ifdef BENDS
  return unbent_ray(ray, vBendShift, riseAt(t));
#else
  return ray;
#endif
}

MeanSample sampleViews() {
  BoxRay ray = firstRay();
  MipSelection mip = mipAt(vLevel);
  // A first, blurred step gets every view near the surface.
  float start = IS_PARALLAX ? parallaxStep(unbent(ray, 0.0), 0.0, mipAt(max(vLevel, 0.0) + 2.0)) : 0.0;
  vec3 weights = vec3(1.0, 0.0, 0.0);
#if defined(POINTS) || defined(CASTER)
  BoxRay next = ray, last = ray;
  const bool addsNearSide = false;
#else
  BoxRay next = BoxRay(vOrigin1, vDirection1, vCorners.zw), last = BoxRay(vOrigin2, vDirection2, vCorner2);
  bool addsNearSide = !IS_RING && vSide < 0.0;
  // Dithering blends two mip levels, for the price of one.
  if (IS_PARALLAX) mip = mipAt(vLevel + ditherAt(gl_FragCoord.xy, 0.0) - 0.5);
  weights.yz = vec2(vWeight1, addsNearSide ? 0.0 : vWeight2);
  weights.x -= weights.y + weights.z;
#endif
  // Without parallax, the surface is guessed to lie a little in front of the card.
  float surface = IS_PARALLAX ? start : 0.1;
  ray = unbent(ray, surface), next = unbent(next, surface), last = unbent(last, surface);
#if defined(WITH_MATERIAL) && (defined(HIGH) || !defined(EVEN_MATERIAL))
  vec4 material = readMap(materialAtlas, ray, start, material_mip(mip));
#else
  vec4 material = species.material;
#endif

  // Each pass reads one view. The near side is then found in further passes, of no weight. In a branch of
  // their own, those reads would slow every pixel on a software rasterizer.
  const int NEAR_SIDE_PASSES = IS_PARALLAX ? 2 : 4;
  AtlasSample sum = AtlasSample(vec4(0.0), vec3(0.0), 0.0, vec3(0.0), 0.0);
  ViewTexels texels;
  float t;
  for (int nearPass = 0; ; weights = vec3(weights.yz, 0.0)) {
    t = IS_PARALLAX ? parallaxStep(ray, start, mip) : start;
    texels = readView(ray, t, mip);
    sum = accumulate_view(sum, texels, ray, t, mip, weights.x, species.softness, IS_PARALLAX);
    if (weights.y == 0.0) {
      if (!addsNearSide || nearPass == NEAR_SIDE_PASSES) break;
      start = nearPass++ == 0 ? 0.0 : texels.t;
      next = last;
    }
    ray = next, next = last;
  }
  sum.normal *= vSide;
  if (addsNearSide) sum = add_near_side(sum, texels, last, t, mip, vWeight2, species.softness);

  MeanSample mean = resolve_views(sum, material, vec2(vAlphaGain, vAlphaOffset));
#ifdef BENDS
  mean.t += vBendAlong * bend_share(riseAt(surface));
#endif
  if (vPresence > fadeThreshold()) mean.coverage = 0.0;
  return mean;
}
`;

const CASTER = /* glsl */ `
${ATLAS}
void main() {
  MeanSample mean = sampleViews();
  // Dithered by texel of the impostor, since the map's own texels move with the camera.
  vec2 texel = cell_point(firstRay(), mean.t) * species.cellSize * exp2(-vLevel);
  if (mean.coverage <= ditherAt(texel, vSeed)) discard;
  // A ring knows depth only from the side. That dapples leaves well enough, but would blot a solid.
  float t = IS_RING ? mean.t * species.leafiness : mean.t;
  gl_FragDepth = depthAt(pointAt(t - positionError()));
  gl_FragColor = vec4(1.0);
}
`;

/** @type {Rewrite} */
export function casterStages() {
  return { vertexShader: cardVertex, fragmentShader: CASTER };
}

// three.js calls RE_Direct for each of the scene's lights, after its shadow.
const DIRECT_LIGHT = /* glsl */ `
#undef RE_Direct
#define RE_Direct addMeanLight
#ifdef HIGH
  #define LitMaterial PhysicalMaterial
#else
  #define LitMaterial LambertMaterial
  vec3 metalColor;
  float cardRoughness, evenSheen;
#endif

void addMeanLight(
  IncidentLight light, vec3 position, vec3 normal, vec3 toEye, vec3 clearcoatNormal, LitMaterial material,
  inout ReflectedLight reflected
) {
  vec3 halfway = normalize(toEye + light.direction + 1e-9);
  Facing facing = mean_facing(normal, species.reversal, toEye, light.direction, halfway);
  float slant = saturate(dot(toEye, halfway));
  vec3 received = light.color * facing.irradiance;
#ifdef HIGH
  vec3 mirrored = light.color * F_Schlick(material.specularColorBlended, 1.0, slant);
  float lobe = mean_highlight(pow2(material.roughness), facing, slant, luminance(mirrored));
  vec3 entering = 1.0 - F_Schlick(material.specularColor, 1.0, slant);
  reflected.directSpecular += mirrored * material.multiScatteringCompensation * lobe;
  reflected.directDiffuse += received * entering * BRDF_Lambert(material.diffuseContribution);
#else
  reflected.directDiffuse += received * BRDF_Lambert(material.diffuseColor + evenSheen);
  // A true highlight is worth its cost only on metal, and where smooth leaves shine against the light.
  if (metalColor != vec3(0.0) || (slant < 0.7 && cardRoughness < 0.9)) {
    vec3 mirrored = light.color * F_Schlick(metalColor + 0.04 * smoothstep(0.0, 0.2, 0.7 - slant), 1.0, slant);
    float width = pow2(max(cardRoughness, 0.0525));
    vec3 bounced = 1.0 + 1.5 * metalColor * pow2(width);
    reflected.directDiffuse += mirrored * bounced * mean_highlight(width, facing, slant, luminance(mirrored));
  }
#endif
}
`;

// three.js works these out for each vertex, but a card's surface is known only for each fragment.
// Its varyings become plain variables, which its own vertex code then fills in.
export const HEAD = /* glsl */ `
${ATLAS}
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
const float MOST_SOFT = IS_HIGH ? 0.7 : 0.0;
const vec3 PINK = vec3(1.0, 0.14, 0.45);

// An uneven scale changes the normal's direction, but must not change its length.
vec3 viewNormal(MeanSample mean) {
  return normalize(vViewFromNormal * (mean.normal + 1e-6)) * clamp(length(mean.normal), 1e-3, 1.0);
}
`;

const FIND_SURFACE = /* glsl */ `
  MeanSample mean = sampleViews();
  float opacityHere = mean.coverage;
#ifdef SHOW_CARDS
  opacityHere += 0.5 * (1.0 - mean.coverage);
#endif
  bool isSolid = opacityHere > mix(MOST_SOFT, 0.9999, ditherAt(gl_FragCoord.xy, vSeed));
#ifdef SOFT
  if (isSolid || opacityHere < 0.004) discard;
#else
  if (!isSolid) discard;
#endif

  vec3 albedo = pow2(mean.albedo * vTint);
  vec3 meanNormal = viewNormal(mean), transformedNormal = normalize(meanNormal);

  vec4 mvPosition = vec4(pointAt(mean.t), 1.0);
  // Shadows are looked up a little off the surface, since the light's view places it a little differently.
  vec3 offSurface = mvPosition.xyz + meanNormal * (positionError() * length(vStride));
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
  diffuseColor.rgb *= 0.96 * (1.0 - mean.material.g);
  evenSheen = ${EVEN_SHEEN} * (1.0 - mean.material.g), metalColor = albedo * mean.material.g;
  cardRoughness = mean.material.r;
#endif
`;

const TAKE_NORMAL = /* glsl */ `
  vec3 normal = meanNormal;
  // A constant, or three.js would roughen the surface wherever its normal changes.
  vec3 nonPerturbedNormal = vec3(0.0, 0.0, 1.0);
#ifdef HIGH
  roughnessFactor = mean.material.r;
  metalnessFactor = mean.material.g;
#endif
`;

const OCCLUDE = /* glsl */ `
  float openness = mean.material.b;
#ifdef WITH_OCCLUSION
  openness *= opennessAt(modelPointAt(mean.t));
#endif
#if defined(USE_ENVMAP) && !defined(HIGH)
  // Lambert's material reflects no environment, which would leave metal black.
  reflectedLight.indirectDiffuse += irradiance * BRDF_Lambert(metalColor + evenSheen);
#endif
  reflectedLight.indirectDiffuse *= openness;
  reflectedLight.indirectSpecular *= openness;
`;

const FINISH = /* glsl */ `
  outgoingLight = mix(albedo, outgoingLight, mean.material.a);
#ifdef WITH_EMISSION
  outgoingLight += pow2(mean.emission) * species.emissionScale;
#endif
#ifdef SHOW_CARDS
  outgoingLight = mix(PINK, outgoingLight, mean.coverage / opacityHere);
#endif
  $&
`;

/** For three.js's standard material with HIGH, or else for its Lambert material. @type {Rewrite} */
export function litStages({ fragmentShader }) {
  const body = rewritten(withMain(fragmentShader, DIRECT_LIGHT, FIND_SURFACE), {
    "#include <logdepthbuf_fragment>": WRITE_DEPTH,
    "#include <map_fragment>": TAKE_COLOR,
    "#include <normal_fragment_begin>": TAKE_NORMAL,
    "#include <aomap_fragment>": OCCLUDE,
    "#include <opaque_fragment>": FINISH,
  });
  return { vertexShader: cardVertex, fragmentShader: HEAD + body };
}
