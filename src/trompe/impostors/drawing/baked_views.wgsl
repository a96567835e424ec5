// What choosing views and reading them both need: the maths, its switches, and the box that each view shows.

#include "impostors/drawing/maths.wgsl"
#const BLENDED
#const FROM_BELOW
#const PARALLAX

@group(2) @binding(1) var<storage> baked_views: array<BakedView>;
