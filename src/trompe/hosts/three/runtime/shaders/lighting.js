// Direct light on a surface whose normal is a mean of many. lighting.wgsl passes the same test vectors.

export const meanLighting = /* glsl */ `
// Cosines between the normal and the eye, the light and the direction halfway between them.
struct Facing {
  float eye;
  float light;
  float halfway;
  // The share of the light's irradiance that is received.
  float irradiance;
  // Added to the squared width of the specular lobe.
  float widening;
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
  return Facing(mixed.x, mixed.y, clamp(mixed.z, 0.0, 1.0), mixed.w, 0.5 * spread);
}

// GGX's distribution times height-correlated Smith visibility.
float specularLobe(float widthSquared, Facing facing) {
  float falloff = facing.halfway * facing.halfway * (widthSquared - 1.0) + 1.0;
  float masking = facing.light * sqrt(mix(facing.eye * facing.eye, 1.0, widthSquared))
    + facing.eye * sqrt(mix(facing.light * facing.light, 1.0, widthSquared));
  return widthSquared / (radians(180.0) * falloff * falloff) * 0.5 / max(masking, 1e-4);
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
  float width = material.roughness * material.roughness;
  // A mirror's glints are clipped to white, so spreading them would add light that the mesh never shows.
  float lobe = specularLobe(min(width * width + facing.widening * saturate(12.0 * width), 1.0), facing);
  float slant = saturate(dot(toEye, halfway));
  vec3 received = light.color * facing.irradiance;
  vec3 mirrored = F_Schlick(material.specularColorBlended, 1.0, slant) * material.multiScatteringCompensation;
  vec3 entering = 1.0 - F_Schlick(material.specularColor, 1.0, slant);
  reflected.directSpecular += received * mirrored * lobe;
  reflected.directDiffuse += received * entering * BRDF_Lambert(material.diffuseContribution);
}
#else
// What a rough highlight adds on average, as if it were albedo.
vec3 evenSheen;

void addMeanLight(
  IncidentLight light, vec3 position, vec3 normal, vec3 toEye, vec3 coat, LambertMaterial material,
  inout ReflectedLight reflected
) {
  float cosine = dot(normal, light.direction);
  float spread = spreadOf(normal);
  float received = (cosine + sqrt(cosine * cosine + spread * spread / 4.0)) / 2.0;
  reflected.directDiffuse += light.color * received * BRDF_Lambert(material.diffuseColor + evenSheen);
}
#endif
`;
