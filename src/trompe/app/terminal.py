"""What the commands print. Results go to stdout; errors and progress bars go to stderr."""

import signal
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from enum import IntEnum
from threading import Timer
from typing import TextIO

from trompe.errors import printable


class ExitCode(IntEnum):
    OK = 0
    FAILED = 1
    USAGE = 2
    OVER_MAX_ERROR = 3
    INTERRUPTED = 130


def say(line: str) -> None:
    _write(line, sys.stdout)


def say_table(rows: Sequence[tuple[str, str]]) -> None:
    """Two columns, never cut or wrapped, so that a line can be searched for and a path copied."""
    from rich.cells import cell_len

    widths = [cell_len(printable(first)) for first, _ in rows]
    for (first, second), width in zip(rows, widths, strict=True):
        say(f"{first}{' ' * (max(widths) - width)}  {second}")


def complain(message: object) -> None:
    _write(f"trompe: {message}", sys.stderr)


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
    # Lines for the same terminal must go by way of the bar, to come out above it.
    console, shared = Console(stderr=True, soft_wrap=True), sys.stdout.isatty()
    with Progress(*columns, console=console, transient=True, redirect_stdout=shared) as bar:
        task = bar.add_task(printable(label), total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)


def _write(line: str, stream: TextIO) -> None:
    encoding = stream.encoding or "utf-8"
    print(printable(line).encode(encoding, "backslashreplace").decode(encoding), file=stream, flush=True)


@contextmanager
def interrupts_kept() -> Iterator[None]:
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
