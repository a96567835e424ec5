"""Translate the impostor's maths from WGSL to plain GLSL ES 3.00 functions, with naga.

Run `make generate` after each change to maths.wgsl.
"""

import re
import subprocess
from functools import cache
from pathlib import Path

import trompe.impostors.drawing.atlas  # noqa: F401 (it declares the structs that the maths includes)
from trompe.gpu.shaders import assemble

ROOT = Path(__file__).parents[1]
SOURCE = "impostors/drawing/maths.wgsl"
THREE_MODULE = ROOT / "js/shaders/maths.js"
GODOT_INCLUDE = ROOT / "src/trompe/hosts/godot/addon/shaders/maths.gdshaderinc"
NOTICE = f"// Generated from {SOURCE} by scripts/generate_glsl.py. Do not edit."

NAGA = """
import { readFileSync } from "node:fs";
import { translate } from "naga-wasm";
const flags = { includeUnusedItems: true };
const options = { version: "300 es", stage: "fragment", entryPoint: "main", flags };
console.log(translate({ from: "wgsl", to: "glsl", source: readFileSync(0, "utf8"), options }));
"""


def translate(wgsl: str) -> str:
    """Structs, constants and functions only, under their own names, for any GLSL shader to include."""
    whole = subprocess.run(
        ["node", "--input-type=module", "--eval", NAGA],
        input=f"{wgsl}\n@fragment fn main() {{}}",  # naga writes nothing without an entry point.
        stdout=subprocess.PIPE,
        encoding="utf-8",
        cwd=ROOT,
        check=True,
    ).stdout
    glsl = whole[whole.index("struct ") : whole.index("void main()")]
    if renamed := [name for name in re.findall(r"\bfn (\w+)", wgsl) if f" {name}(" not in glsl]:
        raise ValueError(f"naga renamed {renamed}: no variable may have the name of a function")
    # Godot knows square matrices only by their short names. Indents would only add to the download.
    glsl = re.sub(r"\bmat(\d)x\1\b", r"mat\1", glsl)
    return re.sub(r"^\s+", "", glsl, flags=re.MULTILINE)


@cache
def maths() -> str:
    return translate(assemble(SOURCE, frozenset()))


def three_module() -> str:
    return f"{NOTICE}\n\nexport const maths = /* glsl */ `\n{maths()}`;\n"


def godot_include() -> str:
    return f"{NOTICE}\n\n{maths()}"


if __name__ == "__main__":
    THREE_MODULE.write_text(three_module(), "utf-8", newline="\n")
    GODOT_INCLUDE.write_text(godot_include(), "utf-8", newline="\n")
