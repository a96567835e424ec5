"""three.js: the runtime that draws impostors there, and a site that shows them."""

from pathlib import Path

# A package that npm can install. Its module is generated from js/ in the repository.
RUNTIME = Path(__file__).parent / "runtime"
