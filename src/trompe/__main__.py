"""The process behind `trompe` and `python -m trompe`."""

import os
import sys
from contextlib import suppress

from trompe.app.cli import main
from trompe.app.terminal import ExitCode


def run() -> None:
    try:
        main()
    except SystemExit as stop:
        if stop.code != ExitCode.INTERRUPTED:
            raise
        # Ctrl-C can leave one of wgpu's locks held, and its finalizers would then wait for ever.
        for stream in filter(None, (sys.stdout, sys.stderr)):
            with suppress(OSError):
                stream.flush()
        os._exit(ExitCode.INTERRUPTED)


if __name__ == "__main__":
    run()
