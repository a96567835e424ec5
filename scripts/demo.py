"""Install trompe into .venv, if it is not there yet, and run `trompe demo` with this script's arguments.

It needs only Python, since Windows has neither make nor sh.
"""

import os
import subprocess
import sys
from pathlib import Path

SCRIPTS = Path(__file__).resolve().parent
ROOT = SCRIPTS.parent
VENV = ROOT / os.environ.get("VENV", ".venv")
PROGRAMS = VENV / ("Scripts" if sys.platform == "win32" else "bin")
PYTHON = PROGRAMS / "python"


def run(*command):
    if code := subprocess.call([str(word) for word in command]):
        sys.exit(code)


def make_venv():
    if sys.version_info >= (3, 11) and sys.platform != "linux":
        run(sys.executable, "-m", "venv", VENV)
    elif sys.platform == "win32":
        sys.exit("trompe needs Python 3.11 or later; install it from python.org")
    else:
        # It looks for a newer Python, and installs the part of venv that Debian leaves out.
        os.environ.setdefault("PYTHON", sys.executable if sys.version_info >= (3, 11) else "")
        run("sh", SCRIPTS / "make-venv.sh", VENV)


def install():
    # On Windows, Python 3.11 reads an editable install's path in the local code page, and so misreads it.
    editable = sys.platform != "win32" or str(ROOT).isascii()
    sources = [ROOT / "pyproject.toml", *([] if editable else ROOT.glob("src/**/*"))]
    stamp = VENV / ".installed"
    if not stamp.exists() or stamp.stat().st_mtime < max(path.stat().st_mtime for path in sources):
        print(f"Installing trompe into {VENV.name}", flush=True)
        options = ["--quiet", "--disable-pip-version-check", *(["--editable"] if editable else [])]
        run(PYTHON, "-m", "pip", "install", *options, ROOT)
        stamp.touch()


def main():
    if not any(PROGRAMS.glob("pip*")):
        make_venv()
    install()
    if sys.platform == "linux":
        run("sh", SCRIPTS / "system-packages.sh", "demo", PYTHON)
    run(PYTHON, "-m", "trompe", "demo", *sys.argv[1:])


if __name__ == "__main__":
    try:
        main()
    except KeyboardInterrupt:
        sys.exit(130)
