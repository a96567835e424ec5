// Reading an impostor along a fragment's ray, as atlas.wgsl does.
//
// Without PARALLAX a view is read where the ray crosses the card. With it, the depth found there moves the
// point along the ray, and the view is read again.

import { dither } from "./pose.js";
import { varyings } from "./varyings.js";

export const atlas = /* glsl */ `
${varyings("in")}
${dither}
uniform mat4 projectionMatrix;
uniform sampler2D albedoAtlas;
uniform sampler2D normalAtlas;
uniform sampler2D materialAtlas;
uniform sampler2D emissionAtlas;

// How far apart two views may have the same surface, in depths of a view's box.
const float DOUBT = 0.02;

// In a view's box. It points at the eye.
struct Ray {
  vec3 origin;
  vec3 direction;
  vec2 corner;
};

// What views have shown, each weighted by its coverage. Colours are the square roots of linear ones.
struct Seen {
  vec4 albedo;
  vec3 normal;
  // How far along the ray.
  float reach;
  vec3 emission;
  // The sum of the weights that the views were given.
  float trust;
  vec4 material;
};

Ray firstRay() {
  Ray ray = Ray(vOrigin0, vDirection0, vCorners.xy);
#ifdef POINTS
  ray.origin.xy += mat2(vOriginSteps.xy, vOriginSteps.zw) * (gl_PointCoord - 0.5);
#endif
  return ray;
}

// In view space.
vec3 pointAt(float reach) {
#ifdef POINTS
  return vOnCard + mat2x3(vOnCardAcross, vOnCardDown) * (gl_PointCoord - 0.5) + vStride * reach;
#else
  return vOnCard + vStride * reach;
#endif
}

// For the depth buffer.
float depthAt(vec3 inView) {
  vec4 clip = projectionMatrix * vec4(inView, 1.0);
#ifdef USE_REVERSED_DEPTH_BUFFER
  return clamp(clip.z / max(clip.w, 1e-20), 0.0, 1.0);
#else
  return clamp(0.5 + 0.5 * clip.z / max(clip.w, 1e-20), 0.0, 1.0);
#endif
}

vec2 inCell(Ray ray, float reach) {
  return ray.origin.xy + ray.direction.xy * reach;
}

// It keeps inside the cell, so that views never bleed into each other.
vec2 atlasUv(Ray ray, float reach, Lens lens) {
  vec2 inset = 0.5 / lens.texels;
  return ray.corner + clamp(inCell(ray, reach), inset, 1.0 - inset) * species.cellShare;
}

// The weight that a sample would have if the cell had an empty border.
float withinCell(Ray ray, float reach, Lens lens) {
  vec2 inside = clamp((0.5 - abs(inCell(ray, reach) - 0.5)) * lens.texels + 0.5, 0.0, 1.0);
  return inside.x * inside.y;
}

// How far along a ray the given baked depth is.
float reachAt(Ray ray, float depth) {
  return (depth - ray.origin.z) / max(ray.direction.z, 1e-20);
}

// One step of parallax: from a point of the ray to the depth that the view has there.
float towardsSurface(Ray ray, float reach, Lens lens) {
#if defined(WITH_NORMAL) && defined(PARALLAX)
  return reachAt(ray, textureLod(normalAtlas, atlasUv(ray, reach, lens), lens.level).a);
#else
  return reach;
#endif
}

// Add up to this weight of what one view shows at a point of the ray.
void look(inout Seen seen, Ray ray, float reach, Lens lens, float weight) {
  vec2 uv = atlasUv(ray, reach, lens);
  float found = reach;
#ifdef WITH_NORMAL
  vec4 normal = textureLod(normalAtlas, uv, lens.level);
  found = reachAt(ray, normal.a);
  #ifdef PARALLAX
    // A view whose surface is not on the ray is showing something else. A veil has no one surface to miss.
    vec2 miss = ray.direction.xy * (found - reach) * lens.texels;
    weight /= 1.0 + 4.0 * dot(miss, miss) * (1.0 - species.softness);
  #endif
#endif
  float share = weight * withinCell(ray, reach, lens);
  vec4 albedo = textureLod(albedoAtlas, uv, lens.level) * share;
  seen.trust += weight;
  seen.albedo += albedo;
  seen.reach += found * albedo.a;
#ifdef WITH_NORMAL
  seen.normal += (normal.xyz * (255.0 / 127.0) - 128.0 / 127.0) * share;
#endif
#ifdef WITH_EMISSION
  seen.emission += textureLod(emissionAtlas, uv, lens.level).rgb * share;
#endif
}

// Materials change slowly, so one view serves for them.
vec4 materialAt(Ray ray, float reach, Lens lens) {
#if defined(WITH_MATERIAL) && (defined(HIGH) || !defined(EVEN_MATERIAL))
  Lens halved = lensAt(max(lens.level, 1.0));
  return textureLod(materialAtlas, atlasUv(ray, reach, halved), halved.level - 1.0);
#else
  return species.material;
#endif
}

Seen lookAtViews() {
  Seen seen = Seen(vec4(0.0), vec3(0.0), 0.0, vec3(0.0), 0.0, vec4(0.0));
  Ray ray = firstRay();
  // A first, blurred step gets every view near the surface.
  float start = towardsSurface(ray, 0.0, lensAt(max(vLevel, 0.0) + 2.0));
#if defined(PARALLAX) && !defined(CASTER)
  // Dithering between two mip levels blends them, for the price of one.
  Lens lens = lensAt(vLevel + ditherAt(gl_FragCoord.xy, 0.0) - 0.5);
  seen.material = materialAt(ray, start, lens);
  vec3 weights = vec3(1.0 - vWeight1 - vWeight2, vWeight1, vWeight2);
  Ray next = Ray(vOrigin1, vDirection1, vCorners.zw);
  for (int view = 0; view < 3 && weights.x > 0.0; view++) {
    look(seen, ray, towardsSurface(ray, start, lens), lens, weights.x);
    ray = next;
    next = Ray(vOrigin2, vDirection2, vCorner2);
    weights = vec3(weights.yz, 0.0);
  }
#else
  #if !defined(POINTS) && !defined(CASTER)
    // Likewise between two views.
    if (fadeThreshold() < vWeight1) ray = Ray(vOrigin1, vDirection1, vCorners.zw);
  #endif
  Lens lens = lensAt(vLevel);
  seen.material = materialAt(ray, start, lens);
  look(seen, ray, towardsSurface(ray, start, lens), lens, 1.0);
#endif
  return seen;
}

float coverageOf(Seen seen) {
  float coverage = clamp(seen.albedo.a / seen.trust * vCoverageGain + vCoverageOffset, 0.0, 1.0);
  return vPresence > fadeThreshold() ? 0.0 : coverage;
}
`;
