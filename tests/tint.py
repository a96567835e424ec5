"""Tint, Chromium's WGSL compiler. It refuses much that wgpu lets through and a driver may miscompile."""

import json
import shutil
import subprocess
from pathlib import Path

TESTS = Path(__file__).parent
HAS_TINT = bool(shutil.which("node")) and (TESTS.parent / "node_modules/webgpu").is_dir()


def complaints_about(shaders):
    """`shaders` maps code to a name. Gives a line for each different error or warning."""
    command = ["node", TESTS / "tint.mjs"]
    done = subprocess.run(command, input=json.dumps([*shaders]), capture_output=True, encoding="utf-8")
    assert done.returncode == 0, done.stderr
    named = zip(shaders.values(), json.loads(done.stdout), strict=True)
    return sorted({f"{name}: {complaint}" for name, complaints in named for complaint in complaints})
