"""Running a program that may hang, with a time limit that a busy machine does not use up."""

from contextlib import suppress
from subprocess import DEVNULL, PIPE, CompletedProcess, Popen, TimeoutExpired

import psutil

SECONDS_BETWEEN_CHECKS = 0.25


def run_watched(command: list[str], seconds: float) -> CompletedProcess[bytes]:
    """Raises TimeoutExpired once it has had the processor for `seconds`, or has not used it for as long."""
    with Popen(command, stdin=DEVNULL, stdout=PIPE, stderr=PIPE) as process:
        worked = idled = 0.0
        try:
            while max(worked, idled) < seconds:
                with suppress(TimeoutExpired):
                    out, errors = process.communicate(timeout=SECONDS_BETWEEN_CHECKS)
                    return CompletedProcess(command, process.returncode, out, errors)
                before, worked = worked, _processor_seconds(process.pid)
                idled = 0 if worked > before else idled + SECONDS_BETWEEN_CHECKS
            raise TimeoutExpired(command, seconds)
        finally:
            process.kill()


def _processor_seconds(pid: int) -> float:
    """0 if it has ended, or if a sandbox hides it. The limit is then on the time that passes."""
    with suppress(psutil.Error):
        # On Windows, a virtual environment's python.exe only starts the real one.
        parent = psutil.Process(pid)
        return float(sum(sum(each.cpu_times()[:2]) for each in (parent, *parent.children())))
    return 0.0
