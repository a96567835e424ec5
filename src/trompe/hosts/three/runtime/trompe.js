// Draws trompe's impostors in three.js. trompe.d.ts describes the interface.
// SPDX-License-Identifier: MIT

export { TrompeError } from "./errors.js";
export { Impostor, loadImpostor, parseImpostor } from "./impostor.js";
export { Scatter } from "./scatter.js";
