#!/bin/sh
# Usage: make-venv.sh FOLDER. Makes a virtual environment with $PYTHON, or the first Python that is new enough.
set -eu
. "$(dirname "$0")/apt.sh"

for python in ${PYTHON:-python3.11 python3 python3.12 python3.13 python3.14 python}; do
    "$python" -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null || continue
    # Debian ships the part of venv that installs pip as a package of its own.
    "$python" -c 'import ensurepip' 2>/dev/null ||
        apt_install "$("$python" -c 'import sys; print("python%d.%d-venv" % sys.version_info[:2])')"
    echo "Making $1 with $python"
    exec "$python" -m venv "$1"
done
echo "trompe needs Python 3.11 or later; install it, or name it as in: make PYTHON=/path/to/python3" >&2
exit 1
