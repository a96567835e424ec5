"""A time limit that counts only the time that a program gets."""

import sys
from subprocess import TimeoutExpired

import pytest

from trompe.models.formats.assimp import run_watched

# It gets a tenth of the processor, as on a machine with much else to do.
CROWDED_OUT = """
import time
for _ in range(12):
    until = time.process_time() + 0.02
    while time.process_time() < until:
        pass
    time.sleep(0.18)
print("done")
"""


def python(code):
    return [sys.executable, "-S", "-c", code]


def test_waiting_for_the_processor_does_not_count():
    assert run_watched(python(CROWDED_OUT), 1.5).stdout.strip() == b"done"


@pytest.mark.parametrize("code", ["while True: pass", "import time; time.sleep(600)"])
def test_a_program_that_spins_or_blocks_is_stopped(code):
    with pytest.raises(TimeoutExpired):
        run_watched(python(code), 0.3)
