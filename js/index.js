// The three.js runtime. `make generate` bundles it into src/trompe/hosts/three/runtime/, beside its types.

export { TrompeError } from "./errors.js";
export { Impostor } from "./impostor.js";
export { loadImpostor, parseImpostor } from "./load.js";
export { Scatter } from "./scatter.js";
export { Wind } from "./wind.js";
