// Direct light on a surface whose normal is a mean of many. lighting.wgsl passes the same test vectors.

export const meanLighting = /* glsl */ `
// Cosines between the normal and the eye, the light and the direction halfway between them.
struct Facing {
  float eye;
  float light;
  float halfway;
  // The share of the light's irradiance that is received.
  float irradiance;
  // How much the normals disagree, from 0 to 1, and the share of that which is from their fanning out.
  float spread;
  float fanning;
};

// 0 where normals agree. Above 0.985, a normal is short only by rounding.
float spreadOf(vec3 normal) {
  return clamp(0.985 - dot(normal, normal), 0.0, 1.0);
}

// Lighting a mean normal is not the mean of the lighting, so the length lost in averaging is accounted for.
// Normals disagree in two ways: they fan out round their mean, or some are the others reversed.
Facing meanFacing(vec3 normal, float reversal, vec3 toEye, vec3 toLight, vec3 halfway) {
  vec3 cosines = normalize(normal) * mat3(toEye, toLight, halfway);
  float spread = spreadOf(normal);
  float agreement = sqrt(1.0 - spread);

  // Fanned out, each cosine is spread evenly over its reach either side of its mean, and then clamped.
  vec2 means = cosines.xy * agreement;
  vec2 reach = sqrt(spread * max(0.5 * (1.0 - cosines.xy * cosines.xy) + spread, 0.0)) + 1e-5;
  vec2 overlap = clamp(means + reach, vec2(0.0), 2.0 * reach);
  vec2 fanned = overlap * overlap / (4.0 * reach) + max(means - reach, 0.0);

  // Reversed, only those on the light's side are lit.
  float litSide = sign(cosines.y);
  float slant = abs(cosines.y);
  vec4 reversed = vec4(max(cosines.x * litSide, 0.0), slant, cosines.z * litSide, (means.y + slant) / 2.0);

  vec4 mixed = mix(vec4(fanned, cosines.z * agreement, fanned.y), reversed, reversal);
  return Facing(mixed.x, mixed.y, clamp(mixed.z, 0.0, 1.0), mixed.w, spread, 1.0 - reversal);
}

// GGX's distribution times height-correlated Smith visibility, times the share of the light received.
// Slant is the cosine between the eye and the halfway direction, and strength the light's after Fresnel.
float highlight(float width, Facing facing, float slant, float strength) {
  float pi = radians(180.0);
  float own = width * width;
  float widening = 0.15 * facing.spread;
  float widened = min(own + widening, 1.0);
  float falloff = facing.halfway * facing.halfway * (widened - 1.0) + 1.0;
  float distribution = widened / (pi * falloff * falloff);
  float masking = facing.light * sqrt(mix(facing.eye * facing.eye, 1.0, widened))
    + facing.eye * sqrt(mix(facing.light * facing.light, 1.0, widened));
  float ofMean = distribution * 0.5 * facing.irradiance / max(masking, 1e-4);

  // In a wide fan some leaves always face halfway, and shine even if their mean faces away from the light.
  float squaredMasking = mix(slant * slant, 1.0, own);
  float sheen = slant * slant * min(5.5 * slant, 1.0) / (2.0 * pi * squaredMasking);
  float leafiness = clamp(5.0 * facing.spread - 2.0, 0.0, 1.0);
  float scattered = min(1.75 * facing.spread * facing.spread, 1.0) * facing.fanning
    * (1.0 - own) * mix(1.0 - slant * slant * slant, 1.0, leafiness);
  // On the mesh each leaf's glint is clipped to white, and spreading it must not bring that light back.
  float unclipped = inversesqrt(max(strength * inversesqrt(squaredMasking) / (4.0 * pi * own), 1.0));
  float kept = mix(1.0, unclipped * (2.0 - unclipped), widening / (0.2 * own + widening));
  return mix(ofMean, sheen, scattered) * kept;
}
`;

// three.js calls RE_Direct for each of the scene's lights, after its shadow.
export const directLight = /* glsl */ `
${meanLighting}
#undef RE_Direct
#define RE_Direct addMeanLight

#ifdef HIGH
void addMeanLight(
  IncidentLight light, vec3 position, vec3 normal, vec3 toEye, vec3 coat, PhysicalMaterial material,
  inout ReflectedLight reflected
) {
  vec3 halfway = normalize(toEye + light.direction + 1e-9);
  Facing facing = meanFacing(normal, species.reversal, toEye, light.direction, halfway);
  float slant = saturate(dot(toEye, halfway));
  vec3 mirrored = light.color * F_Schlick(material.specularColorBlended, 1.0, slant);
  float lobe = highlight(pow2(material.roughness), facing, slant, luminance(mirrored));
  vec3 entering = 1.0 - F_Schlick(material.specularColor, 1.0, slant);
  reflected.directSpecular += mirrored * material.multiScatteringCompensation * lobe;
  reflected.directDiffuse += light.color * facing.irradiance * entering * BRDF_Lambert(material.diffuseContribution);
}
#else
// What a rough highlight adds on average, as if it were albedo.
vec3 evenSheen;
float cardRoughness;

void addMeanLight(
  IncidentLight light, vec3 position, vec3 normal, vec3 toEye, vec3 coat, LambertMaterial material,
  inout ReflectedLight reflected
) {
  float cosine = dot(normal, light.direction);
  float spread = spreadOf(normal);
  float received = (cosine + sqrt(cosine * cosine + spread * spread / 4.0)) / 2.0;
  reflected.directDiffuse += light.color * received * BRDF_Lambert(material.diffuseColor + evenSheen);

  // Against the light, the sheen of smooth leaves outshines their colour. Elsewhere it is not worth its cost.
  vec3 halfway = normalize(toEye + light.direction + 1e-9);
  float slant = saturate(dot(toEye, halfway));
  if (slant < 0.7 && cardRoughness < 0.9) {
    Facing facing = meanFacing(normal, species.reversal, toEye, light.direction, halfway);
    vec3 mirrored = light.color * F_Schlick(0.04 * smoothstep(0.0, 0.2, 0.7 - slant), 1.0, slant);
    float width = pow2(max(cardRoughness, 0.0525));
    float lobe = highlight(width, facing, slant, luminance(mirrored));
    reflected.directDiffuse += mirrored * lobe;
  }
}
#endif
`;
