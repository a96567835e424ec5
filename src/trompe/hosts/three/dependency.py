"""three.js itself, which is fetched with npm once and kept in the user's cache."""

import shutil
import subprocess
import tarfile
import tempfile
import zlib
from pathlib import Path

from trompe.errors import TrompeError, printable
from trompe.files import cache_folder, write_file

VERSION = "0.186.1"
CDN = f"https://cdn.jsdelivr.net/npm/three@{VERSION}/"
# What the page imports, and what those import.
FILES = (
    "LICENSE",
    "build/three.core.js",
    "build/three.module.js",
    "examples/jsm/controls/OrbitControls.js",
    "examples/jsm/lights/SunLight.js",
    "examples/jsm/lights/SunLightShadow.js",
    "examples/jsm/loaders/GLTFLoader.js",
    "examples/jsm/utils/BufferGeometryUtils.js",
    "examples/jsm/utils/SkeletonUtils.js",
)
NPM_SECONDS = 180


def three_files() -> dict[str, bytes]:
    """The contents of `FILES`."""
    archive = cache_folder() / f"three-{VERSION}.tgz"
    if not archive.is_file():
        write_file(archive, _fetch(archive.name))
    try:
        with tarfile.open(archive) as package:
            return {name: _member(package, name) for name in FILES}
    except (tarfile.TarError, KeyError, OSError, EOFError, zlib.error) as error:
        raise TrompeError(f"{archive}: this copy of three.js is damaged; delete it and try again") from error


def _member(package: tarfile.TarFile, name: str) -> bytes:
    if (file := package.extractfile(f"package/{name}")) is None:
        raise KeyError(name)
    return file.read()


def _fetch(archive_name: str) -> bytes:
    if (npm := shutil.which("npm")) is None:
        raise TrompeError("npm is needed once, to get three.js, and is not on PATH; install it, or add --cdn")
    with tempfile.TemporaryDirectory() as folder:
        command = [npm, "pack", f"three@{VERSION}", "--ignore-scripts", "--loglevel=error"]
        try:
            subprocess.run(
                command, cwd=folder, capture_output=True, text=True, timeout=NPM_SECONDS, check=True
            )
            return Path(folder, archive_name).read_bytes()
        except (subprocess.SubprocessError, OSError) as error:
            said = (
                error.stderr.strip().partition("\n")[0]
                if isinstance(error, subprocess.CalledProcessError)
                else ""
            )
            raise TrompeError(
                printable(f"npm could not get three.js {VERSION} ({said or error}); try again, or add --cdn")
            ) from error
