// Clears the part of a depth map that is within the scissor. A pass's own clear would take all of it.

#include "gpu/screen.wgsl"

@fragment
fn fragment() {}
