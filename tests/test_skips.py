"""In CI, a test that skips for a missing tool fails."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

TESTS = Path(__file__).parent
SKIPPING = """
import pytest
@pytest.mark.skipif(True, reason="needs Xvfb")
def test_marked(): ...
def test_called(): pytest.importorskip("no_such_package")
def test_corpus(): pytest.skip("no corpus at /nowhere")
"""


def test_only_the_corpus_may_be_missing(tmp_path):
    for name in ("conftest.py", "tint.py"):
        shutil.copy(TESTS / name, tmp_path)
    (tmp_path / "test_some.py").write_text(SKIPPING)
    (tmp_path / "test_all.py").write_text("import pytest; pytest.importorskip('no_such_package')")
    command = [sys.executable, "-m", "pytest", "--quiet", "--continue-on-collection-errors"]
    variables = os.environ | {"TROMPE_REQUIRE_TOOLS": "1"}
    done = subprocess.run(command, cwd=tmp_path, env=variables, capture_output=True, text=True)
    assert "1 failed, 1 skipped, 2 errors" in done.stdout
