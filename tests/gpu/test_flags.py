"""The declared shader flags, against the source."""

import ast
import re
from pathlib import Path

import trompe
from trompe.gpu.shaders import declared_flags

ROOT = Path(trompe.__file__).parent
# Names that Python makes for every map, though no shader needs to ask.
NEVER_TESTED = {"WITH_ALBEDO"}


def test_shaders_test_exactly_the_declared_flags():
    source = "\n".join(path.read_text("utf-8") for path in ROOT.rglob("*.wgsl"))
    tested = set(
        re.findall(r"\w+", " ".join(re.findall(r"^\s*#(?:if|elif|const) (.*)", source, re.MULTILINE)))
    )
    assert tested == declared_flags() - NEVER_TESTED


def test_python_gives_only_declared_flags_even_on_rare_paths():
    nodes = (node for path in ROOT.rglob("*.py") for node in ast.walk(ast.parse(path.read_text("utf-8"))))
    calls = (node for node in nodes if isinstance(node, ast.Call) and ast.unparse(node.func) == "flags_of")
    assert {keyword.arg for call in calls for keyword in call.keywords if keyword.arg} <= declared_flags()
