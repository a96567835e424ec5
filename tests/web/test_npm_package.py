"""The runtime as an npm package, from each of the three places that have it."""

import json
import shutil
import subprocess
import tomllib
from pathlib import Path

import pytest
from shapes import baked, toy

from trompe.hosts.species import Species
from trompe.hosts.three import RUNTIME
from trompe.hosts.three.site import export_site

ROOT = Path(__file__).parents[2]
NPM = shutil.which("npm")

PROGRAM = """
import { type Impostor, loadImpostor, Scatter, TrompeError } from "trompe";

export const plant = async (): Promise<Impostor> => new Scatter(await loadImpostor("oak.glb")).impostor;
// @ts-expect-error: the types are really read.
export const wrong = () => loadImpostor("oak/impostor.glb", { compression: "dxt1" });
console.log(new TrompeError().name);
"""


def run(*command, cwd):
    return subprocess.check_output(command, cwd=cwd, text=True).strip()


@pytest.mark.parametrize("source", ["the repository", "the wheel", "a site"])
def test_a_typescript_project_installs_it(source, tmp_path, trompe):
    folder = ROOT if source == "the repository" else trompe("runtime").out.strip()
    if source == "a site":
        export_site([Species("toy", baked(toy(), views=13, resolution=16))], tmp_path / "site", cdn=True)
        folder = tmp_path / "site" / "trompe"
    (packed,) = json.loads(run(NPM, "pack", folder, "--json", "--offline", cwd=tmp_path))
    assert packed["entryCount"] < 8

    (tmp_path / "package.json").write_text('{"type": "module"}')
    options = ["--legacy-peer-deps", "--offline", "--no-audit", "--no-fund"]
    run(NPM, "install", packed["filename"], *options, cwd=tmp_path)
    for name in ("three", "@types"):
        (tmp_path / "node_modules" / name).symlink_to(ROOT / "node_modules" / name)
    (tmp_path / "main.ts").write_text(PROGRAM)
    checks = ["--strict", "--skipLibCheck", "--module", "esnext", "--moduleResolution", "bundler"]
    run(ROOT / "node_modules" / ".bin" / "tsc", "main.ts", *checks, cwd=tmp_path)
    assert run("node", "main.js", cwd=tmp_path) == "TrompeError"


def test_the_repository_and_the_wheel_describe_the_same_package():
    text = (ROOT / "package.json").read_text().replace(f"{RUNTIME.relative_to(ROOT).as_posix()}/", "")
    shipped = json.loads((RUNTIME / "package.json").read_text())
    assert shipped.items() <= json.loads(text).items()
    assert shipped["version"] == tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["version"]
    assert (RUNTIME / "LICENSE").read_bytes() == (ROOT / "LICENSE").read_bytes()
