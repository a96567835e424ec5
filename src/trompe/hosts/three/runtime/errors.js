/** A fault that the user can mend: the file or argument, the cause and the way out. */
export class TrompeError extends Error {
  /** @override */
  name = "TrompeError";
}
