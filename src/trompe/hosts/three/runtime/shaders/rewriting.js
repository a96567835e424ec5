import { REVISION } from "three";
import { TrompeError } from "../errors.js";

/**
 * One of three.js's shaders, with some lines replaced. `$&` in a replacement stands for the line itself.
 * @param {string} source @param {Record<string, string>} changes
 */
export function rewritten(source, changes) {
  return Object.entries(changes).reduce((text, [line, replacement]) => {
    if (!text.includes(line)) {
      throw new TrompeError(
        `a shader has no "${line}"; use three.js's built-in materials, or a trompe made for r${REVISION}`,
      );
    }
    return text.replace(line, replacement);
  }, source);
}
