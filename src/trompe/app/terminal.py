"""What the commands print. Results go to stdout; errors and progress bars go to stderr."""

import errno
import os
import signal
import sys
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from enum import IntEnum
from threading import Timer
from typing import Any, TextIO, cast

from trompe.errors import printable


class ExitCode(IntEnum):
    """Typer exits with 2 for a wrong command line."""

    OK = 0
    FAILED = 1
    OVER_MAX_ERROR = 3
    INTERRUPTED = 130


def say(line: str) -> None:
    _write(line, sys.stdout)


def say_table(rows: Sequence[Sequence[str]]) -> None:
    """Cells are never cut or wrapped, so that a line can be searched for and a path copied."""
    from rich.cells import cell_len, set_cell_size

    cells = [[printable(cell) for cell in row] for row in rows]
    widths = [max(map(cell_len, column)) for column in zip(*cells, strict=True)]
    for row in cells:
        say("  ".join(map(set_cell_size, row, widths)).rstrip())


def complain(message: object) -> None:
    _write(f"trompe: {message}", sys.stderr)


def warn(message: object, *_: object, **__: object) -> None:
    """It takes the arguments of `warnings.showwarning` too."""
    complain(f"warning: {message}")


@contextmanager
def warnings_as_lines() -> Iterator[None]:
    """Print each warning as one line, without its source code."""
    with warnings.catch_warnings(action="default", category=UserWarning):
        warnings.showwarning = warn
        yield


def metres(size: Iterable[float]) -> str:
    """A model's width, height and depth."""
    return " x ".join(f"{side:,.0f}" if side >= 100 else f"{side:.3g}" for side in size) + " m"


def byte_size(count: float) -> str:
    return f"{count / 1e6:.1f} MB" if count >= 1e6 else f"{count / 1e3:.0f} kB"


@contextmanager
def progress_bar(label: str) -> Iterator[Callable[[int, int], None] | None]:
    """A function of the work done and the work in all; or None where stderr is no terminal."""
    if not sys.stderr.isatty():
        yield None
        return
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn

    columns = (
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        TaskProgressColumn(),
        TimeElapsedColumn(),
    )
    # If stdout is a terminal too, Rich must redirect it, to print its lines above the bar.
    console, shared = Console(stderr=True, soft_wrap=True), sys.stdout.isatty()
    with Progress(*columns, console=console, transient=True, redirect_stdout=shared) as bar:
        task = bar.add_task(printable(label), total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)


def _write(line: str, stream: TextIO) -> None:
    encoding = stream.encoding or "utf-8"
    print(printable(line).encode(encoding, "backslashreplace").decode(encoding), file=stream, flush=True)


class _Stream:
    """A standard stream that keeps a failed write as `failure`, and drops all that comes after it."""

    def __init__(self, stream: TextIO) -> None:
        self._stream = stream
        self.failure: OSError | None = None

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)

    def write(self, text: str) -> int:
        try:
            self._stream.write(text)
            self._stream.flush()
        except OSError as error:
            self.failure = error
            # Python flushes the stream again as it exits.
            with open(os.devnull, "wb") as nowhere:  # noqa: PTH123
                os.dup2(nowhere.fileno(), self._stream.fileno())
        return len(text)


@contextmanager
def surviving_failed_output() -> Iterator[None]:
    """Finish the work even if stdout fails, and then exit with an error. A closed pipe is no error."""
    with open(os.devnull, "w") as nowhere:  # noqa: PTH123
        # A stream that was closed before the program started is None.
        out, err = (_Stream(stream or nowhere) for stream in (sys.stdout, sys.stderr))
        with redirect_stdout(cast(TextIO, out)), redirect_stderr(cast(TextIO, err)):
            try:
                yield
            except SystemExit as stop:
                # Windows reports a closed pipe as EINVAL.
                if out.failure is None or out.failure.errno in (errno.EPIPE, errno.EINVAL):
                    raise
                complain(f"cannot write to stdout: {out.failure.strerror}; only the printed lines are lost")
                sys.exit(stop.code or ExitCode.FAILED)


@contextmanager
def keeping_interrupts() -> Iterator[None]:
    """Python drops a Ctrl-C that lands in a finalizer or a native callback, and wgpu runs many of both."""
    usual = sys.unraisablehook

    def interrupt_again(unraisable: "sys.UnraisableHookArgs") -> None:
        if unraisable.exc_type is KeyboardInterrupt:
            # A moment later, or it would land in this hook.
            Timer(0.01, signal.raise_signal, [signal.SIGINT]).start()
        else:
            usual(unraisable)

    sys.unraisablehook = interrupt_again
    try:
        yield
    finally:
        sys.unraisablehook = usual
