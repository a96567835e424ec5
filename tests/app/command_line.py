"""Running `trompe` as a user does, and the small models to run it on."""

import os
import subprocess
import sys
from typing import NamedTuple

import numpy as np

from trompe.models.model import Model

QUICK_BAKE = ("--views", "13", "--resolution", "32x32", "--samples", "1")
TROMPE = (sys.executable, "-m", "trompe")


class Outcome(NamedTuple):
    code: int
    out: str
    err: str

    def assert_refused(self, *words):
        assert self.code == 1, self
        assert self.err.endswith("\n")
        assert self.err[:-1].isprintable(), f"not one plain line: {self.err!r}"
        assert self.err.startswith("trompe: ")
        for word in words:
            assert word in self.err, self.err


def environment(**changes):
    """This process's, less its display."""
    kept = {name: value for name, value in os.environ.items() if not name.endswith("DISPLAY")}
    return kept | changes


def in_new_process(*arguments, **variables):
    done = subprocess.run(
        [*TROMPE, *arguments], env=environment(**variables), capture_output=True, text=True, timeout=300
    )
    return Outcome(done.returncode, done.stdout, done.stderr)


def octahedron(radii=(1, 2, 1), centre=(0, 0, 0), **options):
    corners = np.vstack([np.eye(3), -np.eye(3)]) * radii + centre
    faces = [(0, 1, 2), (2, 1, 3), (3, 1, 5), (5, 1, 0), (2, 4, 0), (3, 4, 2), (5, 4, 3), (0, 4, 5)]
    return Model.from_arrays(corners, faces, **{"color": "red", **options})
