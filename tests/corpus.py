"""Other people's models and images, which are kept outside the repository."""

import os
from pathlib import Path

import pytest

CORPUS = Path(os.environ.get("TROMPE_CORPUS", Path(__file__).resolve().parents[2] / "shared"))

needs_corpus = pytest.mark.skipif(
    not (CORPUS / "data" / "expected.json").is_file(),
    reason=f"no corpus at {CORPUS}; set TROMPE_CORPUS to its folder",
)
