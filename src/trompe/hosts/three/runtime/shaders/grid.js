// Which baked views surround a direction, and how much each counts. grid.wgsl passes the same test vectors.

export const grid = /* glsl */ `
struct Grid {
  int rows;
  int widestRow;
  int widest;
  float low;
  float high;
};

// The heaviest first. The weights add up to 1.
struct ViewBlend {
  ivec3 views;
  vec3 weights;
};

struct Row {
  int firstView;
  // A quarter of its views; 0 at a pole.
  int quarter;
};

int viewsInNarrowerRows(int quarter) {
  return quarter == 0 ? 0 : 1 + 2 * quarter * (quarter - 1);
}

Row rowAt(Grid grid, int row) {
  int widest = grid.widest / 4;
  int quarter = widest - abs(row - grid.widestRow);
  int skipped = viewsInNarrowerRows(widest - grid.widestRow);
  int belowWidest = viewsInNarrowerRows(widest) - viewsInNarrowerRows(quarter + 1);
  int narrowing = viewsInNarrowerRows(widest + 1) + belowWidest;
  return Row((row <= grid.widestRow ? viewsInNarrowerRows(quarter) : narrowing) - skipped, quarter);
}

int viewIn(Row row, int face, int place) {
  int along = face * row.quarter + place;
  return row.firstView + (along >= 4 * row.quarter ? 0 : along);
}

ViewBlend heaviestFirst(ivec3 views, vec3 weights) {
  if (weights.y > weights.x && weights.y >= weights.z) {
    views = views.yzx;
    weights = weights.yzx;
  } else if (weights.z > weights.x) {
    views = views.zxy;
    weights = weights.zxy;
  }
  if (weights.z > weights.y) return ViewBlend(views.xzy, weights.xzy);
  return ViewBlend(views, weights);
}

ViewBlend viewsAround(Grid grid, vec3 direction) {
  bool isVertical = abs(direction.x) + abs(direction.z) < 1e-7;
  float turn = fract(atan(direction.x, isVertical ? 1.0 : direction.z) / radians(360.0));
#ifdef RING
  float along = turn * float(grid.widest);
  ivec3 sides = (int(along) + ivec3(0, 1, 0)) % grid.widest;
  return heaviestFirst(sides, vec3(1.0 - fract(along), fract(along), 0.0));
#else
  float elevation = asin(clamp(direction.y, -1.0, 1.0));
  float rowsDown = clamp((grid.high - elevation) / (grid.high - grid.low), 0.0, 1.0) * float(grid.rows - 1);
  int upper = min(int(rowsDown), grid.rows - 2);
  bool widening = upper < grid.widestRow;
  Row narrow = rowAt(grid, upper + int(!widening));
  Row wide = rowAt(grid, upper + int(widening));
  float toWide = widening ? rowsDown - float(upper) : 1.0 - (rowsDown - float(upper));

  // On a face of the octahedron, the views form a triangular lattice.
  int face = min(int(turn * 4.0), 3);
  float along = (turn * 4.0 - float(face)) * (float(narrow.quarter) + toWide);
  int place = min(int(along), narrow.quarter);
  float past = along - float(place);
  int third = past <= toWide ? viewIn(wide, face, place) : viewIn(narrow, face, place + 1);
  return heaviestFirst(
    ivec3(viewIn(narrow, face, place), viewIn(wide, face, place + 1), third),
    vec3(1.0 - max(toWide, past), min(toWide, past), abs(toWide - past))
  );
#endif
}
`;
